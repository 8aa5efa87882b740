#!/usr/bin/env bash
# run.sh PROGRAM FILTER: runs the Criterion tests.
#
# Many tests record live programs, and a virtual machine can stand still in the middle of one. So a
# few that fail get a second run, alone; it is announced, and a real fault fails again.
set -uo pipefail
program=$1 filter=$2
most_second_runs=5
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Criterion names skipped tests only when verbose; its lines for the others are dropped.
run() {
    "$program" --verbose --filter "$@" 2>&1 | tee "$log" |
        grep --line-buffered -Ev '^\[(RUN |PASS)\]|^\[====\] Running|Test is disabled'
}

run "$filter" && exit
mapfile -t failed < <(sed -n 's/^\[FAIL\] \([a-z0-9_]*\)::\([a-z0-9_]*\):.*/\1\/\2/p' "$log")
((${#failed[@]} > 0 && ${#failed[@]} <= most_second_runs)) && grep -q 'Crashing: 0' "$log" || exit 1
echo "Running again, alone: ${failed[*]}"
run "@($(IFS='|' && echo "${failed[*]}"))" --jobs 1
