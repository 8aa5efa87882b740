#!/usr/bin/env bash
# run.sh PROGRAM FILTER: runs the Criterion tests.
set -euo pipefail

# Many tests spend their time waiting, so two run for each CPU. Criterion names skipped tests only
# when verbose; its lines for the others are dropped. It takes no notice of a leak that a sanitizer
# finds once a test has passed.
"$1" --verbose --jobs $((2 * $(nproc))) --filter "$2" 2>&1 | awk '
    /^\[(RUN |PASS)\]|^\[====\] Running|Test is disabled/ { next }
    /ERROR: LeakSanitizer/ { has_leaked = 1 }
    { print; fflush() }
    END { if (has_leaked) print "A test has leaked memory."; exit has_leaked }'
