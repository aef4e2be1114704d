#!/bin/sh
# Runs a command. Where the host cannot run arm64 programs, it is lent QEMU for as long as the command runs.
set -eu
! arch-test arm64 >/dev/null || exec "$@"
# A Pi 3's core. QEMU's default has pointer authentication, which is slow to emulate.
export QEMU_CPU=cortex-a53
exec unshare --mount sh -ec '
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    [ -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ] ||
        cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec "$@"' - "$@"
