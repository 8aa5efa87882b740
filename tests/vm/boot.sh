#!/bin/bash
# Usage: boot.sh KERNEL INITRAMFS QEMU_OPTION...
# Boots an emulated aarch64 machine that has the current folder as /scratch, and brings back the
# files that it has made there.
set -euo pipefail

kernel=$1 initramfs=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The kernel unpacks one archive after another.
rm -f vm.out vm.err vm.status
cp -a . "$work/scratch"
(cat "$initramfs" && cd "$work" && find scratch | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs"

# With -icount, time and the PMU follow the instructions run, however busy the host is.
qemu-system-aarch64 -M virt -accel tcg -icount shift=0,sleep=off -nic none -m 512 "$@" \
    -display none -monitor none -serial "file:$work/console" -no-reboot \
    -kernel "$kernel" -initrd "$work/initramfs" -append \
    'console=ttyAMA0 quiet panic=-1 nokaslr mitigations=off'

if ! grep -q '^--- end' "$work/console"; then
    echo "the emulated machine did not finish:" >&2
    tail -n 40 "$work/console" >&2
    exit 1
fi
tr -d '\r' <"$work/console" | sed '0,/^--- results/d; /^--- end/,$d' | base64 -d |
    tar -xzm --no-same-owner --no-overwrite-dir
