# shellcheck shell=sh
# What add-libraries.sh and add-mavsec.sh share. PYTHON is the host's, with pip, setuptools and cffi.
umask 022
VERSION=3.13
SITE=usr/local/lib/python$VERSION/dist-packages

# install_wheels ROOT PIP-ARGUMENT...
install_wheels() {
    target=$1/$SITE
    shift
    "$PYTHON" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --no-deps --no-compile \
        --only-binary=:all: --python-version=$VERSION --platform=manylinux2014_aarch64 --platform=linux_aarch64 \
        --target="$target" "$@"
}

# compile_python ROOT PATH...: the root is read-only, so Python could never keep what it compiles.
compile_python() {
    inside=$1
    shift
    if [ "$(uname -m)" = aarch64 ]; then emulator=; else emulator=$(command -v qemu-aarch64-static); fi
    [ -z "$emulator" ] || cp "$emulator" "$inside/emulator"
    for path in "$@"; do echo "/$SITE/$path"; done |
        env -i "$(command -v chroot)" "$inside" ${emulator:+/emulator -cpu cortex-a53} \
            /usr/bin/python3 -m compileall -q -i -
    rm -f "$inside/emulator"
}
