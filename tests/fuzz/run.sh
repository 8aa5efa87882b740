#!/bin/sh
# run.sh BUILD TARGET SECONDS. The corpus stays in BUILD, so a later run goes on from it.
set -eu
build=$1 target=$2 seconds=$3
here=$(dirname "$0")
corpus=$build/corpus/$target
if [ ! -d "$corpus" ]; then
    mkdir -p "$corpus"
    python3 -B "$here/seeds.py" "$target" "$corpus"
fi
cp "$here/findings/$target"-* "$corpus" 2>/dev/null || true

log=$build/$target.log
if "$build/fuzz_$target" -seed=1 -max_total_time="$seconds" -timeout=20 -max_len=40000 \
    -close_fd_mask=3 -artifact_prefix="$build/$target-" "$corpus" >"$log" 2>&1; then
    echo "fuzz $target: $(tail -1 "$log"), no finding"
else
    tail -60 "$log"
    exit 1
fi
