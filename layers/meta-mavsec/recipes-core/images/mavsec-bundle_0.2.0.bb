# nooelint: oelint.var.mandatoryvar.HOMEPAGE,oelint.var.mandatoryvar.SRC_URI
SUMMARY = "An update for the mavsec appliance"
DESCRIPTION = "The root of mavsec-image, signed with the builder's key."
LICENSE = "Apache-2.0"

inherit bundle

RAUC_BUNDLE_COMPATIBLE = "${MAVSEC_COMPATIBLE}"
RAUC_BUNDLE_VERSION = "${MAVSEC_VERSION}"
RAUC_BUNDLE_FORMAT = "verity"
RAUC_BUNDLE_SLOTS = "rootfs"
RAUC_SLOT_rootfs = "mavsec-image"
RAUC_SLOT_rootfs[fstype] = "ext4"
RAUC_KEY_FILE = "${MAVSEC_KEY}/key.pem"
RAUC_CERT_FILE = "${MAVSEC_KEY}/cert.pem"

COMPATIBLE_MACHINE = "^rpi$"
