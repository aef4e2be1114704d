#!/bin/sh
# Tells the root file system ROOT what it is, and whose updates it takes. Without a CERTIFICATE it takes none.
set -eu
root=$1
compatible=$2
version=$3
certificate=${4:-}

if ! echo "$version" | grep -Eqx '[0-9]+(\.[0-9]+)*\+[0-9]+'; then
    echo "The version must look like 0.2.0+20270105093000, so that devices can tell which is older: $version" >&2
    exit 1
fi
install -d "$root/etc/rauc" "$root/usr/share/mavsec"
echo "$version" >"$root/usr/share/mavsec/version"
rm -f "$root/etc/rauc/keyring.pem"
[ -z "$certificate" ] || install -m 0644 "$certificate" "$root/etc/rauc/keyring.pem"

cat >"$root/etc/rauc/system.conf" <<END
# RAUC checks a bundle and writes the spare root. mavsec-update.service links the devices, and does the switching.
[system]
compatible=$compatible
bootloader=noop
activate-installed=false
bundle-formats=verity
mountprefix=/run/rauc
statusfile=/run/mavsec-system/rauc.status

[keyring]
path=keyring.pem
# A Pi has no clock.
use-bundle-signing-time=true

[slot.rootfs.0]
device=/run/mavsec-system/root-a
type=ext4
bootname=a

[slot.rootfs.1]
device=/run/mavsec-system/root-b
type=ext4
bootname=b
END
chmod 0644 "$root/etc/rauc/system.conf" "$root/usr/share/mavsec/version"
