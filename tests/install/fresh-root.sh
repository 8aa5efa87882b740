#!/usr/bin/env bash
# Runs `make demo` and `make test` on the last commit, in a new minimal Debian that has only make
# and compilers. Its GCC is too old for the tools, so Clang builds them and GCC the tests' programs.
# Then it installs the packages there with apt. MIRROR names a mirror other than the machine's own.
set -euo pipefail
root=$(mktemp -d /var/tmp/fresh-root.XXXXXX)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

# shellcheck disable=SC1091
suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016
mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' "Release: $suite" | head -1)}
debootstrap --variant=minbase --include=make "$suite" "$root" "$mirror" >/dev/null
# Debian 12 has Clang 22 only among its security updates.
# shellcheck disable=SC2016
apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' "Release: $suite-security" |
    sort -u >>"$root/etc/apt/sources.list"
cp /etc/hosts "$root/etc/"
cp -r /etc/apt/apt.conf.d "$root/etc/apt/"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d" # start no service
mkdir "$root/source"
git archive HEAD | tar -x -C "$root/source"

# The mounts end with the namespace. A new root, unlike a chroot, still allows user namespaces.
# shellcheck disable=SC2016
unshare --mount bash -ec '
    mount --bind "$0" "$0"
    for folder in proc sys dev; do mount --rbind "/$folder" "$0/$folder"; done
    cd "$0" && pivot_root . mnt && cd /source
    exec env -i PATH=/usr/sbin:/usr/bin HOME=/root http_proxy="${http_proxy:-}" CC=clang sh -ec "
        .ci/install-packages clang-22 g++
        make demo
        make test
        make deb
        apt-get -qq install --no-install-recommends ./build/*.deb
        cd / && rm -r /source
        calrec -o run.clt ls /usr && calrep fprof run.clt"' "$root"
