# nooelint: oelint.var.mandatoryvar.HOMEPAGE
SUMMARY = "The units, rules and first-boot files of the mavsec appliance"
DESCRIPTION = "Installs the checkout's appliance folder, as the Debian image does."
SECTION = "base"
LICENSE = "Apache-2.0"
LIC_FILES_CHKSUM = "file://LICENSE;md5=3b83ef96387f14655fc854ddc3c6bd57"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${MAVSEC_SOURCE}:"

SRC_URI = "\
    file://LICENSE;subdir=${BP} \
    file://appliance;subdir=${BP} \
    file://gateway/mavsec/appliance/mavsec-setup.txt;subdir=${BP} \
"

inherit deploy features_check systemd useradd

# Without seccomp, systemd would silently run the services with no system-call filter.
REQUIRED_DISTRO_FEATURES = "ipv6 seccomp systemd usrmerge wifi"

PACKAGE_ARCH = "${MACHINE_ARCH}"

SYSTEMD_SERVICE:${PN} = "mavsec.target"

# As in sysusers.d/mavsec.conf. With the hash *, no password matches, and sshd does not take admin for locked.
USERADD_PACKAGES = "${PN}"
GROUPADD_PARAM:${PN} = "--gid 900 mavsec; --gid 901 mavsec-helper; --gid 1000 admin"
USERADD_PARAM:${PN} = "\
    --uid 900 --gid 900 --no-create-home --home-dir /data/mavsec --shell /sbin/nologin mavsec; \
    --uid 1000 --gid 1000 --no-create-home --home-dir / --shell /bin/sh --password '*' admin \
"

do_install() {
    ${S}/appliance/install.sh ${D} ${B}/mavsec-boot
}

do_deploy() {
    install -d ${DEPLOYDIR}/mavsec-boot
    install -m 0644 ${B}/mavsec-boot/* ${DEPLOYDIR}/mavsec-boot
    echo "This file tells the firmware to take overlays from this folder." >${DEPLOYDIR}/mavsec-overlays.txt
}
addtask deploy after do_install before do_build

FILES:${PN} += "\
    /data \
    ${datadir}/mavsec \
    ${nonarch_libdir}/sysctl.d \
    ${nonarch_libdir}/systemd \
    ${nonarch_libdir}/sysusers.d \
    ${nonarch_libdir}/tmpfiles.d \
"

RDEPENDS:${PN} += "\
    ca-certificates \
    dosfstools \
    e2fsprogs-e2fsck \
    e2fsprogs-mke2fs \
    e2fsprogs-resize2fs \
    iproute2-ip \
    iw \
    nftables \
    openssh-keygen \
    openssh-sshd \
    openssl-bin \
    python3-mavsec \
    rauc \
    rauc-service \
    sudo \
    systemd \
    systemd-networkd \
    usb-modeswitch \
    usb-modeswitch-data \
    util-linux-mount \
    util-linux-partx \
    util-linux-sfdisk \
    util-linux-umount \
    wireless-regdb-static \
    wpa-supplicant \
"
