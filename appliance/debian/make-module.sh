#!/bin/sh
# Builds FOLDER/tryboot.ko for the kernel in FOLDER/root.tar, with the compiler that built that kernel.
set -eu
here=$(dirname "$0")
out=$1
tools=$out/module-tools
kernel=$(tar -tf "$out/root.tar" ./boot | sed -n 's|^./boot/vmlinuz-||p')

rm -rf "$tools"
mmdebstrap --mode=root --variant=extract --architectures=arm64 \
    --include="linux-headers-$kernel,base-files,coreutils,dash,diffutils,findutils,grep,make,mawk,sed" \
    --dpkgopt='path-exclude=/usr/lib/modules/*' trixie "$tools"
ln -sf mawk "$tools/usr/bin/awk"
cp -r "$here/tryboot" "$tools/tryboot"
env -i PATH=/usr/bin ${QEMU_CPU:+"QEMU_CPU=$QEMU_CPU"} "$(command -v chroot)" "$tools" \
    make --silent -C "/usr/src/linux-headers-$kernel" M=/tryboot CONFIG_DEBUG_INFO_BTF_MODULES= modules
cp "$tools/tryboot/tryboot.ko" "$out/tryboot.ko"
rm -rf "$tools"
