#!/bin/sh
# usage: make-deb.sh BUILD VERSION
# Packs what `make deb` installed under BUILD/deb/debian/callsight.
set -eu
version=$2
maintainer=${DEB_MAINTAINER:-"$(id -un) <$(id -un)@localhost>"}
architecture=$(dpkg --print-architecture)
cd "$1/deb"
root=debian/callsight

strip --strip-unneeded $root/usr/bin/* $root/usr/lib/*.so
gzip -9n $root/usr/share/man/man1/callsight.1
mkdir -p $root/DEBIAN
echo 'Source: callsight' >debian/control
# The bundled ctags is left out of this: it is test-run before use, and is optional.
depends=$(dpkg-shlibdeps -O $root/usr/bin/* $root/usr/lib/*.so | sed 's/^shlibs:Depends=//')

echo 'activate-noawait ldconfig' >$root/DEBIAN/triggers
cat >$root/DEBIAN/control <<END
Package: callsight
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk $root/usr | cut -f1)
Depends: $depends
Recommends: gcc | clang, libc6-dev, make
Suggests: universal-ctags, linux-perf, libmicrohttpd12
Section: devel
Priority: optional
Description: profiler workstation for C and C++ in a terminal
 Counts and times every call of a program, and explores the result in a
 full-screen browser or through commands for scripts.
END
chmod -R u=rwX,go=rX $root
dpkg-deb --root-owner-group --build $root "../callsight_${version}_$architecture.deb"
