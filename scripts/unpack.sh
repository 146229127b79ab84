# shellcheck shell=bash
# Sourced from the repository's root: unpacks the archives of pack-for-gpu.sh that have come since
# the last time, and points Python at them. Without any, it only puts the sources on the path.
for first in build/pack/*-00; do
    name=$(basename "$first" -00)
    if [ -f "$first" ] && [ ! -f "build/unpacked/$name.done" ]; then
        mkdir -p build/unpacked
        cat "build/pack/$name"-* >build/archive
        XZ_OPT=-T0 tar -C build/unpacked -xf build/archive || exit
        touch "build/unpacked/$name.done"
    fi
done
export PYTHONPATH="engine:service:.$(printf ':%s' build/unpacked/site/*)${PYTHONPATH:+:$PYTHONPATH}"
if [ -d build/unpacked/hub ]; then export HF_HUB_CACHE=build/unpacked/hub HF_HUB_OFFLINE=1; fi
if [ -f build/unpacked/testing.done ]; then : "${TEST_PHOTOS:=build/unpacked/data/ic15/test}"; fi
export TEST_PHOTOS
