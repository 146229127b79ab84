#!/bin/bash
# Pack what an offline GPU machine lacks: wheels, fonts, trunk weights and labelled sets.
# It is taken to have PyTorch, OpenCV, NumPy, SciPy, Pillow, rich, typer, httpx, onnx and pytest.
#   scripts/pack-for-gpu.sh DATA_FOLDER [PYTHON_VERSION]
# The parts in build/pack are small enough to send one at a time; scripts/on-gpu.sh takes them.
set -euo pipefail
data=$(realpath "$1")
version=${2:-3.12}
cd "$(dirname "$0")/.."
python=${PYTHON:-.venv/bin/python}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

platforms=()
for name in manylinux_2_{28,27,24,17} manylinux2014; do platforms+=(--platform "${name}_x86_64"); done
install=("$python" -m pip install -q --no-compile --target "$stage/site" --only-binary :all: --python-version "$version" "${platforms[@]}")
"${install[@]}" pydantic-settings structlog wordfreq psutil
"${install[@]}" --no-deps openvino pillow-heif rapidfuzz shapely simplejpeg
find "$stage/site/wordfreq/data" -name '*.gz' -regextype posix-extended \
    ! -regex '.*_(en|fr|de|es|it|pt|nl|sv|da|is|fi|ca)\.msgpack\.gz' -delete
rm -f "$stage"/site/openvino/libs/*{_gpu_,_npu_,_npu.}*

[ -d ~/.cache/quadtext/fonts ] || scripts/fetch-fonts.sh
cp -r ~/.cache/quadtext/fonts "$stage/fonts"
HF_HUB_CACHE=$stage/hub "$python" -c 'from quadtext.models.trunks import MobileNetV4Small as T; T().load_pretrained()'
for set in {ic15,total_text,born_digital,iiit5k}/train ic15/test; do
    mkdir -p "$stage/data/$set"
    cp -rL "$data/$set/." "$stage/data/$set"
done
cat > "$stage/environment" <<'END'
export PYTHONPATH=$PWD/build/unpacked/site HF_HUB_CACHE=$PWD/build/unpacked/hub HF_HUB_OFFLINE=1
export TEST_PHOTOS=$PWD/build/unpacked/data/ic15/test
END

rm -rf build/pack
mkdir -p build/pack
tar -C "$stage" -chf - . | xz -T0 -1 | split -d -b "${PART_SIZE:-36M}" - build/pack/part-
ls -l build/pack
