#!/bin/bash
# Usage: make-initramfs.sh OUTPUT SYSROOT PROGRAM...
# The emulated machine's files: BusyBox, the PROGRAMs in /bin, and the libraries that they need.
set -euo pipefail

output=$1 sysroot=$2
shift 2
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
mkdir "$root"/{bin,dev,etc,lib,proc,sys,tmp}

add_library() {
    [ ! -e "$root/lib/$1" ] || return 0
    cp "$(find "$sysroot" -name "$1" -path '*/aarch64-linux-gnu/*' -print -quit)" "$root/lib/$1"
    add_libraries_of "$root/lib/$1"
}

add_libraries_of() {
    local library
    for library in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
        add_library "$library"
    done
}

for program in "$@" "$(find "$sysroot" -path '*/bin/busybox' -print -quit)"; do
    aarch64-linux-gnu-strip --strip-debug -o "$root/bin/${program##*/}" "$program"
    add_libraries_of "$program"
done
# For the programs that tests build, and one that the tools load on demand.
for library in libm.so.6 libgcc_s.so.1 libstdc++.so.6 libpfm.so.4; do
    add_library "$library"
done

cp "$(dirname "$0")/init.sh" "$root/init"
printf '%s\n' 'root:x:0:0::/:/bin/sh' 'user:x:1000:1000::/tmp:/bin/sh' >"$root/etc/passwd"
printf '%s\n' 'root:x:0:' 'user:x:1000:' >"$root/etc/group"
(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$output"
