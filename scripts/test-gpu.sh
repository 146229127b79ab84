#!/bin/bash
# Every check that needs a GPU, and the benchmark. It goes on past a failure, and fails at the end.
# TEST_PHOTOS names a labelled set of JPEG photos. Arguments go to the benchmark.
cd "$(dirname "$0")/.." || exit
python=${PYTHON:-python3}
. scripts/unpack.sh
"$python" -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "no GPU here")' || exit
[ -d "$TEST_PHOTOS/labels" ] || { echo "TEST_PHOTOS must name a labelled set of photos"; exit 1; }
export PATH="$PATH:/usr/local/cuda/bin" PYTHONUNBUFFERED=1
pytest=("$python" -m pytest -q -rP --tb=short -p no:cacheprovider -m gpu)
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
backends=(cuda)
# TensorRT first builds its engines, which takes minutes.
limit=150
"$python" -c 'import tensorrt' 2>/dev/null && backends+=(tensorrt) limit=1800

# The checks run side by side. Each has a process of its own, which a failed capture needs.
declare -A checks
check() {
    timeout -k 10 "$limit" "${@:2}" >"$logs/$1" 2>&1 &
    checks[$1]=$!
}
check contract "${pytest[@]}" tests/contract tests/gpu/test_kernel.py
check accuracy "${pytest[@]}" tests/gpu/test_accuracy.py
check sharing "${pytest[@]}" tests/gpu/test_shared_gpu.py
check capture "${pytest[@]}" tests/gpu/test_capture.py
sanitized=(--error-exitcode 1)
for kernel in quad_nms lstm move_rows; do sanitized+=(--kernel-name "kns=$kernel"); done
sanitized+=("${pytest[@]}" tests/gpu/test_kernel.py -k 'not full')
# cuda-bindings asks the driver for functions that it may lack, which memcheck would count as errors.
check memcheck compute-sanitizer --tool memcheck --report-api-errors no "${sanitized[@]}"
check racecheck compute-sanitizer --tool racecheck "${sanitized[@]}"

failed=()
for name in "${!checks[@]}"; do
    wait "${checks[$name]}" || failed+=("$name")
    echo "== $name, by $SECONDS s"
    grep -v '^_* test_.* _*$' "$logs/$name"
done
for backend in "${backends[@]}"; do
    echo "== the $backend benchmark, from $SECONDS s"
    timeout -k 10 $((limit + 120)) "$python" -m benchmarks.gpu_service "$TEST_PHOTOS" \
        --backend "$backend" --profile "$@" || failed+=("the $backend benchmark")
done
echo "== done after $SECONDS s"
[ ${#failed[@]} = 0 ] || { echo "failed: ${failed[*]}"; exit 1; }
