#!/bin/sh
# Fetches and installs Debian's arm64 packages: the slow part of the image, which holds nothing of mavsec.
# Writes FOLDER/root.tar, and FOLDER/parts.tar with Python's headers and the Pi's boot firmware.
set -eu
here=$(dirname "$0")
out=$1

debian() {
    mmdebstrap --mode=root --format=tar --architectures=arm64 --components=main,non-free-firmware "$@"
}

mkdir -p "$out"
# shellcheck disable=SC2016  # the hooks expand $1 themselves
debian --variant=essential --include="$(grep '^[a-z]' "$here/packages.txt" | paste -sd,)" \
    --dpkgopt='force-unsafe-io' \
    --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/info/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-include=/usr/share/doc/*/copyright' \
    --setup-hook='mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"' \
    --setup-hook='printf "MODULES=list\nRESUME=none\nFSTYPE=ext4\n" >"$1/etc/initramfs-tools/conf.d/mavsec"' \
    --setup-hook="upload '$here/initramfs-modules.txt' /usr/share/initramfs-tools/modules.d/mavsec" \
    trixie "$out/root.part"
debian --variant=extract --include=libpython3-dev,raspi-firmware trixie "$out/parts.tar"
mv "$out/root.part" "$out/root.tar"
