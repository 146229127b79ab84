#!/bin/bash
# Every check that needs a GPU. It goes on past a failure, and fails at the end.
# TEST_PHOTOS names a labelled set, for accuracy and for the benchmark.
cd "$(dirname "$0")/.." || exit
python=${PYTHON:-python3}
. scripts/unpack.sh
"$python" -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "no GPU here")' || exit
pytest=("$python" -m pytest -q -s -m gpu)
failed=()

"${pytest[@]}" tests/contract tests/gpu/test_kernel.py tests/gpu/test_accuracy.py || failed+=(tests)
# A failed capture leaves its mark on the process, so it has one of its own.
"${pytest[@]}" tests/gpu/test_capture.py || failed+=("the failed capture")
# cuda-bindings asks the driver for functions that it may lack, which memcheck would count as errors.
for tool in "memcheck --report-api-errors no" racecheck; do
    # shellcheck disable=SC2086
    PATH="$PATH:/usr/local/cuda/bin" compute-sanitizer --tool $tool --error-exitcode 1 \
        --kernel-name kns=quad_nms "${pytest[@]}" tests/gpu/test_kernel.py -k 'not full' || failed+=("$tool")
done
backends=(cuda)
"$python" -c 'import tensorrt' 2>/dev/null && backends+=(tensorrt)
for backend in "${backends[@]}"; do
    "$python" -m benchmarks.batching --backend "$backend" --processes 4 --seconds 4 \
        ${TEST_PHOTOS:+--images "$TEST_PHOTOS/images"} || failed+=("the $backend benchmark")
done
[ ${#failed[@]} = 0 ] || { echo "failed: ${failed[*]}"; exit 1; }
