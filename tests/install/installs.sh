#!/usr/bin/env bash
# Installs the last commit in each way, deletes the checkout, and runs the main job.
set -euo pipefail
source_tree=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset MAKEFLAGS BUILD

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# main_job PREFIX
main_job() {
    PATH=$1/bin:$PATH calrec -q -o run.clt "$work/shares" >/dev/null
    PATH=$1/bin:$PATH calrep fprof --format csv run.clt | sed -n 2p | grep -q solve || fail "fprof in $1"
    PATH=$1/bin:$PATH calrep html -o page.html run.clt
    grep -q '<script' page.html || fail "the page in $1"
    "$1/bin/calrep" advise run.clt | grep 'One function, solve' >/dev/null || fail "the advice in $1"
    "$1/bin/calrec" --version | grep -q '^calrec [0-9]' || fail "--version in $1"
    man -M "$1/share/man" calrep-scgprof | grep -- --callpath-cutoff >/dev/null || fail "manual in $1"
    man -M "$1/share/man" calrec | grep -- --flight-recorder >/dev/null || fail "manual in $1"
    echo "the main job runs from $2"
}

# completes PREFIX WANTED WORD...
completes() {
    local prefix=$1 wanted=$2
    shift 2
    PATH=$prefix/bin:$PATH bash -c 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        "_$1" "$1"; echo "${COMPREPLY[*]}"' "$prefix/share/bash-completion/completions/$1" "$@" |
        grep -qx -- "$wanted" || fail "bash completion of $*"
    PATH=$prefix/bin:$PATH zsh -fc 'zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell "fpath=(${(q)1}/share/zsh/site-functions \$fpath); autoload compinit; compinit -uD"
        zpty -w shell "$3"$'\''\t\001echo \005\nexit'\''
        zpty -r shell' zsh "$prefix" "$wanted" "$*" | grep -- "$wanted" >/dev/null || fail "zsh completion of $*"
}

cc -O2 -g -o shares "$source_tree/samples/shares.c"
git clone -q "file://$source_tree" clone
make -s -C clone -j"$(nproc)" install PREFIX="$work/from clone"
make -s -C clone deb dist >/dev/null
make -s -C clone install uninstall DESTDIR="$work/staged" PREFIX=/opt/x
[ -z "$(find staged -type f)" ] || fail "uninstall leaves files"
mv clone/build/*.deb clone/build/*.tar.gz .
rm -rf clone
main_job "$work/from clone" "a clone"
completes "$work/from clone" scgprof calrep scg
completes "$work/from clone" --callpath-cutoff calrep scgprof --callp
completes "$work/from clone" --flight-recorder calrec --fli

dpkg -x calrec_*.deb packages
[ ! -e packages/usr/bin/calrep ] || fail "calrec's package holds calrep"
dpkg -x calrep_*.deb packages
main_job "$work/packages/usr" "the packages"

tar xf calrec-*.tar.gz
make -s -C calrec-*/ -j"$(nproc)" install DESTDIR="$work/archive" PREFIX=/usr \
    CC=clang CFLAGS='-O1 -frecord-command-line' LDFLAGS=-Wl,-z,now
rm -rf calrec-*/
grep -q 'clang.* -O1' archive/usr/bin/calrec || fail "CC and CFLAGS are not used"
readelf -d archive/usr/bin/calrep | grep BIND_NOW >/dev/null || fail "LDFLAGS is not used"
main_job "$work/archive/usr" "the archive, built with clang"
