#!/bin/busybox sh
# shellcheck shell=dash
# The emulated machine's first process. It runs /scratch/vm.script, then sends what is new in
# /scratch over the console, the only way out.
/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
chmod 1777 /tmp /scratch
cd /scratch || poweroff -f
find . -type f -print0 >/inputs

sh -e -o pipefail vm.script </dev/null >vm.out 2>vm.err
echo $? >vm.status

xargs -0 rm -f </inputs
dmesg -n 1
echo '--- results'
tar -cz . | base64
echo '--- end'
poweroff -f
