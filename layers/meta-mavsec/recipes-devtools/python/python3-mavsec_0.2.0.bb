# nooelint: oelint.var.mandatoryvar.HOMEPAGE
SUMMARY = "An encrypted MAVLink gateway for serial radios"
DESCRIPTION = "The mavsec and rf-bench commands, built from the checkout that this layer lies in."
SECTION = "devel/python"
LICENSE = "Apache-2.0"
LIC_FILES_CHKSUM = "file://LICENSE;md5=3b83ef96387f14655fc854ddc3c6bd57"

DEPENDS += "python3-cffi-native"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext
FILESEXTRAPATHS:prepend := "${MAVSEC_SOURCE}:"

SRC_URI = "\
    file://LICENSE;subdir=${BP} \
    file://MANIFEST.in;subdir=${BP} \
    file://README.md;subdir=${BP} \
    file://core;subdir=${BP} \
    file://docs;subdir=${BP} \
    file://gateway;subdir=${BP} \
    file://pyproject.toml;subdir=${BP} \
    file://rf-tools;subdir=${BP} \
    file://setup.py;subdir=${BP} \
"

inherit python_setuptools_build_meta

# Every library, also those that only another imports: the recipes of Typer and Rich leave some of theirs out.
# python3-modules is the whole standard library.
RDEPENDS:${PN} += "\
    python3-annotated-doc \
    python3-annotated-types \
    python3-anyio \
    python3-cffi \
    python3-click \
    python3-cryptography \
    python3-fastapi \
    python3-h11 \
    python3-idna \
    python3-jinja2 \
    python3-markdown-it-py \
    python3-markupsafe \
    python3-mdurl \
    python3-modules \
    python3-periphery \
    python3-prometheus-client \
    python3-pycparser \
    python3-pycryptodome \
    python3-pydantic \
    python3-pydantic-core \
    python3-pygments \
    python3-pymavlink \
    python3-pynacl \
    python3-pyserial \
    python3-rich \
    python3-shellingham \
    python3-starlette \
    python3-tomlkit \
    python3-typer \
    python3-typing-extensions \
    python3-typing-inspection \
    python3-uvicorn \
"
