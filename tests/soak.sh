#!/usr/bin/env bash
# soak.sh RUNS COMMAND...: repeats the command beside a busy loop, up to its first failure.
set -euo pipefail
runs=$1
shift

while :; do :; done &
trap 'kill $!' EXIT
for ((run = 1; run <= runs; run++)); do
    SECONDS=0
    if ! output=$("$@" 2>&1); then
        printf '%s\nRun %d of %d failed.\n' "$output" "$run" "$runs"
        exit 1
    fi
    echo "Run $run of $runs passed in $SECONDS s: ${output##*Synthesis: }"
done
