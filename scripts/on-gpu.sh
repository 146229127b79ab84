#!/bin/bash
# On the offline GPU machine, with the "common", "fonts" and "sets" archives in build/pack:
#   scripts/on-gpu.sh TOTAL_MINUTES STEP_SECONDS OUT_FOLDER [OPTIONS OF quadtext train]
# Trains both networks side by side for one step, and copies their best weights to OUT_FOLDER.
# Run it again, with the same total, until that has been spent.
set -euo pipefail
out=$(realpath -m "$3")
cd "$(dirname "$0")/.."
. scripts/unpack.sh
export OMP_NUM_THREADS=1
cores=$(OMP_NUM_THREADS='' nproc)

sets=()
for set in build/unpacked/data/*/train; do sets+=(--data "$set"); done
steps=()
for pair in detector:$(((cores * 6 + 15) / 16)) recognizer:$((cores * 9 / 16)); do
    # On SIGTERM a run validates and saves, which takes some seconds more.
    timeout --foreground --preserve-status "$2" "${PYTHON:-python3}" -c 'import quadtext_service.cli as c; c.main()' \
        train "${pair%:*}" --workers "${pair#*:}" --out build/run --minutes "$1" --rate 2e-3 --decay 0.8 \
        --validate-minutes 6 --device "${DEVICE:-cuda}" --fonts build/unpacked/fonts \
        --texts build/unpacked/texts "${sets[@]}" "${@:4}" &
    steps+=($!)
done
status=0
for step in "${steps[@]}"; do wait "$step" || status=$?; done
mkdir -p "$out"
cp build/run/*.{safetensors,jsonl} "$out"
exit $status
