#!/bin/sh
# Makes FOLDER/root and FOLDER/boot: Debian from FOLDER/base, with mavsec and the appliance laid over it.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=appliance/debian/common.sh
. "$here/common.sh"
out=$(cd "$1" && pwd)
root=$out/root
boot=$out/boot
work=$out/work

rm -rf "$root" "$boot" "$work"
mkdir "$boot" "$work"
cp -a "$out/base" "$root"

# The C extensions use Python's stable ABI, so the host's setuptools builds them with a cross compiler.
tar -C "$here/../.." -c --exclude='*.so' --exclude=__pycache__ --exclude='*.egg-info' \
    pyproject.toml setup.py MANIFEST.in README.md LICENSE core docs gateway rf-tools | tar -C "$work" -x
headers="-I$out/parts/usr/include/python$VERSION -idirafter $out/parts/usr/include"
CC=aarch64-linux-gnu-gcc LDSHARED='aarch64-linux-gnu-gcc -shared -s -Wl,-z,relro,-z,now' LDFLAGS='' \
    CFLAGS="-O2 -fstack-protector-strong -D_FORTIFY_SOURCE=2 -ffile-prefix-map=$out= $headers" \
    _PYTHON_HOST_PLATFORM=linux-aarch64 \
    "$PYTHON" -m pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
    --config-settings=--build-option=--py-limited-api=cp311 --wheel-dir="$work/wheel" "$work"
install_wheels "$root" --no-index --find-links="$work/wheel" mavsec
for command in "$root/$SITE"/bin/*; do
    sed '0,/^import\|^from/{/^import\|^from/!d}' "$command" | sed '1i #!/usr/bin/python3 -I' >"$work/command"
    install -m 0755 "$work/command" "$root/usr/bin/$(basename "$command")"
done
rm -r "${root:?}/$SITE/bin"
compile_python "$root" mavsec rfbench

"$here/../install.sh" "$root" "$boot"
systemd-sysusers --root="$root" mavsec.conf 2>/dev/null
# sshd refuses a locked account. With * it is not locked, and still no password matches.
sed -i 's/^admin:[^:]*:/admin:*:/' "$root/etc/shadow"
systemctl --quiet --root="$root" enable mavsec.target
systemctl --quiet --root="$root" mask ssh.service ssh.socket sshd-keygen.service wpa_supplicant.service \
    nftables.service apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
    e2scrub_reap.service systemd-firstboot.service systemd-update-done.service ldconfig.service \
    systemd-journal-catalog-update.service systemd-sysusers.service systemd-binfmt.service \
    systemd-logind.service modprobe@.service dev-hugepages.mount sys-kernel-debug.mount \
    sys-kernel-tracing.mount systemd-random-seed.service systemd-networkd-persistent-storage.service
systemctl --quiet --root="$root" set-default multi-user.target
install -m 0644 "$here/fstab" "$root/etc/fstab"

# Nothing that belongs to one device, or to the machine that built it.
rm -rf "$root"/etc/ssh/ssh_host_* "$root/etc/hostname" "$root"/etc/apt/sources.list* "$root"/etc/*- \
    "$root"/var/log/* "$root"/var/cache/* "$root/var/lib/systemd/random-seed" "$root/var/lib/dbus/machine-id"
: >"$root/etc/machine-id"
ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"

# Drivers for what no gateway has. Without them, an update fits on the boot partition.
modules=$(echo "$root"/usr/lib/modules/*)
(cd "$modules/kernel" && grep '^[a-z]' "$here/unused-modules.txt" | xargs rm -rf)
install -D -m 0644 "$out/tryboot.ko" "$modules/extra/tryboot.ko"
if ! modinfo --field=vermagic "$out/tryboot.ko" | grep -qF "$(basename "$modules") "; then
    echo "tryboot.ko is for another kernel; remove $out and build again" >&2
    exit 1
fi
depmod --basedir "$root" "$(basename "$modules")"
echo tryboot >"$root/etc/modules-load.d/mavsec.conf"

cp "$out"/parts/usr/lib/raspi-firmware/*.* "$here/config.txt" "$boot"
cp "$out/parts/usr/share/doc/raspi-firmware/copyright" "$boot/firmware-licence.txt"

# A root carries its own kernel, which an update copies to the root's folder on the boot partition.
kernel=$root/usr/share/mavsec/boot
install -D -m 0644 "$here/cmdline.txt" "$kernel/cmdline.txt"
gzip --no-name <"$(echo "$root"/boot/vmlinuz-*)" >"$kernel/vmlinuz"
mv "$root"/boot/initrd.img-* "$kernel/initrd.img"
rm "$root"/vmlinuz* "$root"/initrd.img* "$root"/boot/vmlinuz-*
dtc --quiet --symbols --out "$work/header-uart.dtbo" "$here/header-uart.dts"
for board in bcm2837-rpi-3-a-plus bcm2837-rpi-3-b bcm2837-rpi-3-b-plus bcm2711-rpi-4-b; do
    fdtoverlay --input "$root"/usr/lib/linux-image-*/broadcom/$board.dtb --output "$kernel/$board.dtb" \
        "$work/header-uart.dtbo"
    # An overlay cannot remove anything. Without these, neither Bluetooth nor a console claims a UART.
    fdtput --remove "$kernel/$board.dtb" /soc/serial@7e201000/bluetooth
    fdtput --delete "$kernel/$board.dtb" /chosen stdout-path
done
cp -r "$kernel" "$boot/a"
rm -r "$root"/usr/lib/linux-image-* "$work"
