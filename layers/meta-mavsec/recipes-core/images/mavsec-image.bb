SUMMARY = "The mavsec appliance"
DESCRIPTION = "A Raspberry Pi card that is an encrypted MAVLink radio gateway."
LICENSE = "Apache-2.0"

IMAGE_FEATURES = "read-only-rootfs"
IMAGE_FSTYPES = "wic.zst wic.bmap"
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
# The Pi's firmware loads the kernel. The class would build grub-efi and systemd-boot.
WKS_FILE_DEPENDS_BOOTLOADERS:aarch64 = ""
IMAGE_BOOT_FILES:append = " mavsec-boot/*"
do_image_wic[depends] += "mavsec-appliance:do_deploy"

COMPATIBLE_MACHINE = "^rpi$"
