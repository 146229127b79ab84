#!/bin/bash
# On the offline GPU machine, once all the parts of scripts/pack-for-gpu.sh are in build/pack:
#   scripts/on-gpu.sh TOTAL_MINUTES STEP_SECONDS OUT_FOLDER
# Trains both networks side by side for one step, and copies their best weights to OUT_FOLDER.
# Run it again, with the same total, until that has been spent.
set -euo pipefail
out=$(realpath -m "$3")
cd "$(dirname "$0")/.."
if [ ! -f build/unpacked/done ]; then
    mkdir -p build/unpacked
    cat build/pack/part-* | tar -C build/unpacked -xJf -
    touch build/unpacked/done
fi
# shellcheck source=/dev/null
. build/unpacked/environment
export PYTHONPATH=engine:service:$PYTHONPATH OMP_NUM_THREADS=1
sets=()
for set in build/unpacked/data/*/train; do sets+=(--data "$set"); done

steps=()
for network in detector recognizer; do
    # On SIGTERM a run validates and saves, which takes some seconds more.
    timeout --foreground --preserve-status "$2" "${PYTHON:-python3}" -c 'import quadtext_service.cli as c; c.main()' \
        train $network --out build/run --minutes "$1" --rate 2e-3 --validate-minutes 3 \
        --device "${DEVICE:-cuda}" --fonts build/unpacked/fonts "${sets[@]}" &
    steps+=($!)
done
status=0
for step in "${steps[@]}"; do wait "$step" || status=$?; done
mkdir -p "$out"
cp build/run/*.{safetensors,jsonl} "$out"
exit $status
