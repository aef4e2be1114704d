SUMMARY = "The mavsec appliance"
DESCRIPTION = "A Raspberry Pi card that is an encrypted MAVLink radio gateway."
LICENSE = "Apache-2.0"

IMAGE_FEATURES = "read-only-rootfs"
IMAGE_FSTYPES = "ext4 wic.zst wic.bmap"
IMAGE_LINGUAS = ""

inherit core-image

MAVSEC_WIFI_FIRMWARE = "\
    linux-firmware-rpidistro-bcm43430 \
    linux-firmware-rpidistro-bcm43436 \
    linux-firmware-rpidistro-bcm43436s \
    linux-firmware-rpidistro-bcm43455 \
    linux-firmware-rpidistro-bcm43456 \
"

# Without packagegroup-base, which asks for that firmware whether or not its licence is accepted.
IMAGE_INSTALL = "\
    kernel-modules \
    mavsec-appliance \
    packagegroup-core-boot \
    ${@bb.utils.contains('LICENSE_FLAGS_ACCEPTED', 'synaptics-killswitch', d.getVar('MAVSEC_WIFI_FIRMWARE'), '', d)} \
"

WKS_FILE = "mavsec.wks"
# The Pi's firmware loads the kernel. The class that asks for these is read after this file, so "=" would lose.
WKS_FILE_DEPENDS_BOOTLOADERS:remove = "grub-efi systemd-boot"

# It would keep every root that boots. mavsec-trial.service decides that.
BAD_RECOMMENDATIONS += "rauc-mark-good"

# What belongs to one root, as SOURCE;NAME. The root carries these, and the card has them in the folder a/.
# The firmware takes overlays from that folder only if a README is among them.
MAVSEC_KERNEL_FILES = "\
    ${KERNEL_IMAGETYPE};${SDIMG_KERNELIMAGE} \
    ${BOOTFILES_DIR_NAME}/cmdline.txt;cmdline.txt \
    mavsec-overlays.txt;overlays/README \
    ${@' '.join(each if ';' in each else each + ';' + each for each in make_dtb_boot_files(d).split())} \
"
IMAGE_BOOT_FILES = "\
    ${BOOTFILES_DIR_NAME}/*.bin \
    ${BOOTFILES_DIR_NAME}/*.dat \
    ${BOOTFILES_DIR_NAME}/*.elf \
    ${BOOTFILES_DIR_NAME}/config.txt;config.txt \
    mavsec-boot/* \
    ${@d.getVar('MAVSEC_KERNEL_FILES').replace(';', ';a/')} \
"

ROOTFS_POSTPROCESS_COMMAND += "mavsec_prepare_updates"
do_rootfs[depends] += "mavsec-appliance:do_deploy rpi-bootfiles:do_deploy virtual/kernel:do_deploy"
do_rootfs[file-checksums] += "${MAVSEC_SOURCE}/appliance/stamp.sh:True ${@'${MAVSEC_KEY}/cert.pem:True' if d.getVar('MAVSEC_KEY') else ''}"

mavsec_prepare_updates[doc] = "Gives the root its kernel, its version and the certificate of its updates."
mavsec_prepare_updates() {
    pairs="${MAVSEC_KERNEL_FILES}"
    for pair in $pairs; do
        install -D -m 0644 "${DEPLOY_DIR_IMAGE}/$(echo "$pair" | cut -d';' -f1)" \
            "${IMAGE_ROOTFS}${datadir}/mavsec/boot/$(echo "$pair" | cut -d';' -f2)"
    done
    ${MAVSEC_SOURCE}/appliance/stamp.sh ${IMAGE_ROOTFS} ${MAVSEC_COMPATIBLE} ${MAVSEC_VERSION} \
        ${@'${MAVSEC_KEY}/cert.pem' if d.getVar('MAVSEC_KEY') else ''}
}

COMPATIBLE_MACHINE = "^rpi$"
