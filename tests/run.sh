#!/usr/bin/env bash
# run.sh PROGRAM FILTER: runs the Criterion tests.
set -euo pipefail

# Criterion names skipped tests only when verbose; its lines for the others are dropped.
"$1" --verbose --filter "$2" 2>&1 |
    grep --line-buffered -Ev '^\[(RUN |PASS)\]|^\[====\] Running|Test is disabled'
