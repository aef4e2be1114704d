header:
  version: 19

distro: mavsec-os
# KAS_MACHINE chooses another: raspberrypi0-2w-64, raspberrypi4-64 or raspberrypi5.
machine: raspberrypi3-64
target: mavsec-image

# `make image` sets these: the build's version, and the folder of the key that signs its updates.
env:
  MAVSEC_VERSION: null
  MAVSEC_KEY: null

# Yocto 6.0, wrynose.
repos:
  mavsec:
    layers:
      layers/meta-mavsec:

  bitbake:
    url: https://git.openembedded.org/bitbake
    commit: fae9db3168dbff1b8c76fe9c6726a9687ff97514
    layers:
      .: disabled

  openembedded-core:
    url: https://git.openembedded.org/openembedded-core
    commit: ef022bf82d79015802309d14c28b13373ebe53f5
    layers:
      meta:

  meta-yocto:
    url: https://git.yoctoproject.org/meta-yocto
    commit: 904846ae078ee20de073040ebb77c86e19250f56
    layers:
      meta-poky:

  meta-openembedded:
    url: https://git.openembedded.org/meta-openembedded
    commit: 6bf0d8ad57b33950bab4c7f6c037e1ccb6f6e2eb
    layers:
      meta-oe:
      meta-python:
      meta-networking:

  meta-raspberrypi:
    url: https://github.com/agherzan/meta-raspberrypi
    commit: f62c67921474370829d24a4fa01ef88543f3906b

  meta-rauc:
    url: https://github.com/rauc/meta-rauc
    commit: 38da0e5866a953e664001ba90b5edad68d68cd5d
