#!/bin/sh
# run.sh BUILD TARGET SECONDS. The corpus stays in BUILD/fuzz/TARGET, so a later run goes on from it.
set -eu
build=$(realpath "$1") target=$2 seconds=$3
here=$(realpath "$(dirname "$0")")
mkdir -p "$build/fuzz/$target/corpus"
cd "$build/fuzz/$target"
if [ ! -e seeded ]; then
    PATH=$build:$PATH python3 -B "$here/seeds.py" "$target"
    touch seeded
fi
unset DEBUGINFOD_URLS
cp "$here/findings/$target"-* corpus 2>/dev/null || true

if "../fuzz_$target" -seed=1 -max_total_time="$seconds" -timeout=20 -close_fd_mask=3 \
    -entropic=0 corpus >log 2>&1; then
    echo "fuzz $target: no finding; $(grep DONE log | tr -s '\t ' ' ')"
else
    tail -60 log
    echo "fuzz $target: the input is in $PWD"
    exit 1
fi
