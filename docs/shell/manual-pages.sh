#!/bin/sh
# manual-pages.sh BUILD VERSION: writes BUILD/man from the tools' own --help.
set -eu
build=$1 version=$2
mkdir -p "$build/man"

# page NAME SUMMARY SEE_ALSO COMMAND
page() {
    printf '[SEE ALSO]\n%s\n' "$3" >"$build/man/include"
    PATH="$build:$PATH" ARGP_HELP_FMT=no-dup-args-note help2man --no-info --name "$2" \
        --version-string "$1 $version" --source "calrec $version" --include "$build/man/include" \
        --output "$build/man/$1.1" "$4"
    rm "$build/man/include"
}

reports=$("$build/calrep" --help | sed -n 's/^  \([a-z0-9_-]*\)   */\1 /p')
page calrec "record a profile, with whole stacks" "calrep(1)" calrec
page calrep "report on traces that calrec recorded" \
    "calrec(1)$(echo "$reports" | sed 's/^\([a-z0-9_-]*\) .*/, calrep-\1(1)/' | tr -d '\n')" calrep
echo "$reports" | while read -r report summary; do
    page "calrep-$report" "$summary" "calrep(1), calrec(1)" "calrep $report"
done
