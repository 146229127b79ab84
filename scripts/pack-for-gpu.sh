#!/bin/bash
# Pack what an offline GPU machine lacks, as archives in build/pack.
# It is taken to have Python 3.12 with PyTorch, OpenCV, NumPy, SciPy, rich, typer, httpx, aiohttp,
# uvloop, prometheus-client, onnx and pytest.
#   scripts/pack-for-gpu.sh DATA_FOLDER [ARCHIVE...]
# Everything needs "common". Training needs "fonts" and "sets", and "trunk" to start from scratch.
# The tests need "testing". Each comes in parts that are small enough to send one at a time.
set -euo pipefail
data=$(realpath "$1")
archives=${*:2}
fonts=${FONTS:-$HOME/.cache/quadtext/fonts}
texts=${TEXTS:-$HOME/.cache/quadtext/texts}
cd "$(dirname "$0")/.."
python=${PYTHON:-.venv/bin/python}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

platforms=()
for name in manylinux_2_{28,27,24,17} manylinux2014; do platforms+=(--platform "${name}_x86_64"); done
install() {
    "$python" -m pip install -q --no-compile --only-binary :all: --python-version 3.12 \
        "${platforms[@]}" -c constraints.txt --target "$stage/site/$1" "${@:2}"
}
copy_set() {
    mkdir -p "$stage/data/$1"
    cp -rL "$data/$1/." "$stage/data/$1"
}

stage_common() {
    install whole fastapi-offline pydantic-settings python-multipart structlog uvicorn wordfreq
    install bare --no-deps httptools isal pikepdf pillow pillow-heif pypdfium2 pytest-asyncio \
        python-bidi rapidfuzz shapely simplejpeg
    find "$stage/site/whole/wordfreq/data" -name 'large_*' ! -name 'large_en.*' -delete
}
stage_fonts() {
    [ -d "$fonts" ] || scripts/fetch-fonts.sh "$fonts"
    [ -d "$texts" ] || scripts/fetch-texts.sh "$texts"
    cp -r "$texts" "$stage/texts"
    "$python" scripts/trim_fonts.py "$fonts" "$texts" "$stage/fonts"
}
stage_sets() {
    for set in ic15 total_text born_digital iiit5k sroie; do copy_set $set/train; done
}
stage_testing() {
    install openvino --no-deps openvino
    rm -f "$stage"/site/openvino/openvino/libs/*{_gpu_,_npu_,_npu.}*
    copy_set ic15/test
}
stage_trunk() {
    HF_HUB_CACHE=$stage/hub "$python" -c \
        'from quadtext.models.backbones import MobileNetV4Small as T; T().load_pretrained()'
}

mkdir -p build/pack
for name in ${archives:-common fonts sets testing trunk}; do
    rm -rf "${stage:?}"/* "build/pack/$name"-*
    "stage_$name"
    compress=(xz -T0 -2)
    [ "$name" != sets ] || compress=(gzip -1)
    tar -C "$stage" --sort=name -cf - . | "${compress[@]}" |
        split -d -b "${PART_SIZE:-25M}" - "build/pack/$name-"
done
ls -l build/pack
