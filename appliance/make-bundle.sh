#!/bin/sh
# Signs the ext4 image ROOT with the key in the folder KEY, as the update BUNDLE. The root says what it is.
set -eu
root=$1
key=$2
bundle=$3
work=$(mktemp -d "$bundle.XXXXXX")
trap 'rm -r "$work"' EXIT

inside() {
    PATH=$PATH:/usr/sbin debugfs -R "cat $1" "$root" 2>/dev/null
}

mkdir "$work/content"
cp --sparse=always "$root" "$work/content/root.ext4"
cat >"$work/content/manifest.raucm" <<END
[update]
$(inside /etc/rauc/system.conf | grep '^compatible=')
version=$(inside /usr/share/mavsec/version)

[bundle]
format=verity

[image.rootfs]
filename=root.ext4
END
said=$(rauc bundle --key="$key/key.pem" --cert="$key/cert.pem" \
    --mksquashfs-args="-b 1M -comp zstd -Xcompression-level ${ZSTD_LEVEL:-15}" "$work/content" "$work/bundle" 2>&1) ||
    { echo "$said" >&2; exit 1; }
chmod 0644 "$work/bundle"
mv "$work/bundle" "$bundle"
