# The image's recipe writes system.conf and the keyring, with the script that the Debian image uses.
do_install:mavsec-os() {
    install -d ${D}${sysconfdir}/rauc
}
