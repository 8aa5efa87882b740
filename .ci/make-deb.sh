#!/bin/sh
# make-deb.sh ROOT TOOL VERSION FOLDER [DEPENDS [RECOMMENDS]]: packs a tree that `make install-TOOL`
# has filled. DEPENDS and RECOMMENDS are for libraries that are loaded by name.
set -eu
root=$(realpath "$1") tool=$2 version=$3 folder=$4 depends=${5:-} recommends=${6:-}

strip "$root/usr/bin/$tool"
gzip -9n "$root"/usr/share/man/man1/*.1
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"

# dpkg-shlibdeps runs only beside a debian/control.
mkdir "$root/debian" "$root/DEBIAN"
: >"$root/debian/control"
linked=$(cd "$root" && dpkg-shlibdeps -O "usr/bin/$tool" | sed 's/^shlibs:Depends=//')
rm -r "$root/debian"

case $tool in
calrec) summary="low-overhead profile recorder for production machines" ;;
*) summary="reports on the traces that calrec records" ;;
esac
cat >"$root/DEBIAN/control" <<END
Package: $tool
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The calrec maintainers}${DEBEMAIL:+ <$DEBEMAIL>}
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: $linked${depends:+, $depends}
${recommends:+Recommends: $recommends
}Description: $summary
 calrec records samples with whole stacks into a small trace that stands alone.
 calrep turns traces into profiles, call graphs, comparisons and advice.
END
dpkg-deb --root-owner-group --build "$root" "$folder"
