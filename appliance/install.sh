#!/bin/sh
# Installs the appliance into the root file system ROOT, and its first-boot files into the folder BOOT.
# Both images are made with this script, and add nothing of their own to what it installs.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$1
boot=$2

(cd "$here/rootfs" && find . -type f) | while read -r file; do
    install -D -m 0644 "$here/rootfs/$file" "$root/$file"
done
chmod 0440 "$root/etc/sudoers.d/mavsec"
chmod 0750 "$root/etc/sudoers.d"
install -d "$root/data"
ln -sfn ../data/mavsec "$root/etc/mavsec"

for unit in mavsec mavsec-web; do
    install -d "$root/usr/lib/systemd/system/$unit.service.d"
    ln -sf ../../../../share/mavsec/sandbox.conf "$root/usr/lib/systemd/system/$unit.service.d/sandbox.conf"
done
for unit in mavsec-update rauc; do
    install -d "$root/usr/lib/systemd/system/$unit.service.d"
    ln -sf ../../../../share/mavsec/background.conf "$root/usr/lib/systemd/system/$unit.service.d/background.conf"
done
# So early that a root which stops in the emergency mode is still given up.
install -d "$root/usr/lib/systemd/system/sysinit.target.wants"
ln -sf ../mavsec-trial.service "$root/usr/lib/systemd/system/sysinit.target.wants/mavsec-trial.service"

# Nobody logs in on a console, and systemd opens no SSH socket of its own.
install -d "$root/etc/systemd/system" "$root/etc/systemd/system-generators"
ln -sf /dev/null "$root/etc/systemd/system/getty.target"
ln -sf /dev/null "$root/etc/systemd/system-generators/systemd-ssh-generator"

install -d "$boot"
for file in "$here/boot/mavsec-card.txt" "$here/../gateway/mavsec/appliance/mavsec-setup.txt"; do
    sed 's/$/\r/' "$file" >"$boot/$(basename "$file")"
done
