#!/bin/bash
# Pack what an offline GPU machine lacks, as four archives in build/pack.
# It is taken to have PyTorch, OpenCV, NumPy, SciPy, Pillow, rich, typer, httpx, onnx and pytest.
#   scripts/pack-for-gpu.sh DATA_FOLDER [PYTHON_VERSION]
# Send "common" and, as needed, "training", "testing" and "trunk" (to train from scratch).
# Each comes in parts that are small enough to send one at a time.
set -euo pipefail
data=$(realpath "$1")
version=${2:-3.12}
fonts=${FONTS:-$HOME/.cache/quadtext/fonts}
texts=${TEXTS:-$HOME/.cache/quadtext/texts}
cd "$(dirname "$0")/.."
python=${PYTHON:-.venv/bin/python}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

platforms=()
for name in manylinux_2_{28,27,24,17} manylinux2014; do platforms+=(--platform "${name}_x86_64"); done
install() {
    "$python" -m pip install -q --no-compile --only-binary :all: --python-version "$version" \
        "${platforms[@]}" --target "$stage/$1/site/$2" "${@:3}"
}
copy_set() {
    mkdir -p "$stage/$1/data/$2"
    cp -rL "$data/$2/." "$stage/$1/data/$2"
}

install common whole pydantic-settings structlog wordfreq
install common bare --no-deps isal pikepdf pillow-heif pypdfium2 python-bidi rapidfuzz shapely simplejpeg
find "$stage/common/site/whole/wordfreq/data" -name 'large_*' ! -name 'large_en.*' -delete

[ -d "$fonts" ] || scripts/fetch-fonts.sh "$fonts"
for set in ic15 total_text born_digital iiit5k sroie; do copy_set training $set/train; done
cp -r "$fonts" "$stage/training/fonts"
[ -d "$texts" ] || scripts/fetch-texts.sh "$texts"
cp -r "$texts" "$stage/training/texts"

install testing openvino --no-deps openvino
rm -f "$stage"/testing/site/openvino/openvino/libs/*{_gpu_,_npu_,_npu.}*
copy_set testing ic15/test

HF_HUB_CACHE=$stage/trunk/hub "$python" -c \
    'from quadtext.models.backbones import MobileNetV4Small as T; T().load_pretrained()'

rm -rf build/pack
mkdir -p build/pack
for name in common training testing trunk; do
    tar -C "$stage/$name" -cf - . | xz -T0 -2 | split -d -b "${PART_SIZE:-30M}" - "build/pack/$name-"
done
ls -l build/pack
