#!/bin/sh
# Writes the sparse file NAME.img from FOLDER/boot and FOLDER/root, in the layout of mavsec.wks, and its root alone as
# NAME.ext4. With the folder KEY, the card takes updates that are signed with it, and NAME.raucb is one.
set -eu
here=$(dirname "$0")
out=$1
name=$2
version=$3
key=${4:-}
image=$name.img
boot_mib=256
root_mib=1024
data_mib=64
boot_at=4
root_at=$((boot_at + boot_mib))
data_at=$((root_at + 2 * root_mib))

mkdir -p "$(dirname "$name")"
rm -f "$image.part" "$name.ext4" "$name.raucb"
"$here/../stamp.sh" "$out/root" mavsec-debian-arm64 "$version" ${key:+"$key/cert.pem"}
# No larger than it must be, since an update writes all of it.
used_mib=$(du --summarize --block-size=1M "$out/root" | cut -f1)
mke2fs -q -t ext4 -b 4096 -m 0 -O ^has_journal,^resize_inode -L mavsec-root -d "$out/root" \
    "$name.ext4" $((used_mib * 105 / 100 + 16))M >/dev/null

truncate --size=$((data_at + data_mib))M "$image.part"
sfdisk --quiet "$image.part" <<END
label: dos
label-id: 0x6d617673
start=${boot_at}MiB, size=${boot_mib}MiB, type=c, bootable
start=${root_at}MiB, size=${root_mib}MiB, type=83
start=$((root_at + root_mib))MiB, size=${root_mib}MiB, type=83
start=${data_at}MiB, size=${data_mib}MiB, type=83
END

rm -f "$out/boot.fat"
mkfs.vfat -C -F 32 -s 4 -n MAVSEC "$out/boot.fat" $((boot_mib * 1024)) >/dev/null
mcopy -s -i "$out/boot.fat" "$out"/boot/* ::
dd if="$out/boot.fat" of="$image.part" bs=1M seek=$boot_at conv=notrunc,sparse status=none
rm "$out/boot.fat"
dd if="$name.ext4" of="$image.part" bs=1M seek=$root_at conv=notrunc,sparse status=none
mke2fs -q -F -t ext4 -T default -b 4096 -L mavsec-data \
    -E offset=$((data_at << 20)),nodiscard "$image.part" ${data_mib}M
[ -z "$key" ] || "$here/../make-bundle.sh" "$name.ext4" "$key" "$name.raucb"
[ -z "${SUDO_UID:-}" ] || chown "$SUDO_UID" "$(dirname "$name")" "$name".*
mv "$image.part" "$image"
