#!/bin/bash
# Every check that needs a GPU, and the benchmark. It goes on past a failure, and fails at the end.
# TEST_PHOTOS names a labelled set of JPEG photos. Arguments go to the benchmark.
cd "$(dirname "$0")/.." || exit
python=${PYTHON:-python3}
. scripts/unpack.sh
"$python" -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "no GPU here")' || exit
[ -d "$TEST_PHOTOS/labels" ] || { echo "TEST_PHOTOS must name a labelled set of photos"; exit 1; }
export PATH="$PATH:/usr/local/cuda/bin" PYTHONUNBUFFERED=1
pytest=("$python" -m pytest -q -s --tb=short -p no:cacheprovider -m gpu)
backends=(cuda)
# TensorRT first builds its engines, which takes minutes.
limit=120
"$python" -c 'import tensorrt' 2>/dev/null && backends+=(tensorrt) limit=1800

# The checks run side by side. Each has a process of its own, which a failed capture needs.
declare -A checks
check() {
    (
        log=$(timeout -k 10 "$limit" "${@:2}" 2>&1)
        status=$?
        printf '== %s: status %s after %s s\n%s\n' "$1" "$status" "$SECONDS" "$log"
        exit "$status"
    ) &
    checks[$1]=$!
}
check contract "${pytest[@]}" tests/contract tests/gpu/test_kernel.py
check accuracy "${pytest[@]}" tests/gpu/test_accuracy.py
check command "${pytest[@]}" tests/gpu/test_shared_gpu.py -k command
check streams "${pytest[@]}" tests/gpu/test_shared_gpu.py -k 'not command'
check capture "${pytest[@]}" tests/gpu/test_capture.py
sanitized=(--error-exitcode 1)
for kernel in quad_nms lstm move_rows; do sanitized+=(--kernel-name "kns=$kernel"); done
sanitized+=("${pytest[@]}" tests/gpu/test_kernel.py -k 'not full')
# cuda-bindings asks the driver for functions that it may lack, which memcheck would count as errors.
check memcheck compute-sanitizer --tool memcheck --report-api-errors no "${sanitized[@]}"
check racecheck compute-sanitizer --tool racecheck "${sanitized[@]}"

# The benchmark warms its GPU meanwhile, and measures once the checks have ended.
failed=()
for backend in "${backends[@]}"; do
    echo "== the $backend benchmark"
    timeout -k 10 $((limit + 240)) "$python" -m benchmarks.gpu_service "$TEST_PHOTOS" \
        --backend "$backend" --after "${checks[@]}" --profile "$@" || failed+=("$backend benchmark")
done
for name in "${!checks[@]}"; do wait "${checks[$name]}" || failed+=("$name"); done
echo "== done after $SECONDS s"
[ ${#failed[@]} = 0 ] || { echo "failed: ${failed[*]}"; exit 1; }
