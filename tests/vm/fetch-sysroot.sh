#!/bin/sh
# Usage: fetch-sysroot.sh FOLDER PACKAGE...
# Unpacks Debian's arm64 PACKAGEs, what they depend on and the cloud kernel into FOLDER/root.
# apt works on lists of its own there, so the machine's packages stay as they are.
set -eu

if ! grep -qs '^ID=debian' /etc/os-release; then
    echo "$0: the arm64 packages come from this machine's Debian mirror; run this on Debian" >&2
    exit 1
fi

mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial" "$1/root"
folder=$(realpath "$1")
shift
exec 9>"$folder/lock"
flock 9

missing=
for package; do
    grep -qsx "$package" "$folder/packages" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
echo "Fetching arm64 packages into $folder:$missing"

: >"$folder/apt/status"
cat >"$folder/apt/config" <<END
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::State "$folder/apt";
Dir::State::status "$folder/apt/status";
Dir::Cache "$folder/apt";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
arm64_apt() {
    tool=$1
    shift
    "apt-$tool" -c "$folder/apt/config" "$@"
}

arm64_apt get -qq update
arm64_apt get -qq install --download-only "$@"
cd "$folder/apt/archives"
for archive in *.deb; do
    dpkg-deb -x "$archive" "$folder/root"
done

# A link to an absolute path would lead out of the sysroot.
find "$folder/root" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$folder/root$(readlink "$link")" "$link"
done

if [ ! -f "$folder/kernel" ]; then
    kernel=$(arm64_apt cache depends linux-image-cloud-arm64 | sed -n 's/^ *Depends: //p')
    arm64_apt get -qq download "$kernel"
    dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >kernel
    rm linux-image-*.deb
    mv kernel "$folder/kernel"
fi
printf '%s\n' "$@" >>"$folder/packages"
