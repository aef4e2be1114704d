SUMMARY = "The Python client of Prometheus"
DESCRIPTION = "mavsec's web page writes its metrics with it."
HOMEPAGE = "https://github.com/prometheus/client_python"
BUGTRACKER = "https://github.com/prometheus/client_python/issues"
SECTION = "devel/python"
LICENSE = "Apache-2.0 & BSD-2-Clause"
LIC_FILES_CHKSUM = "file://LICENSE;md5=86d3f3a95c324c9479bd8986968f4327"

SRC_URI[sha256sum] = "31d444c2b0ede36066a749b48b81cd7ef7f9243a0b3a8a13834f1dd51ffb78d0"

PYPI_PACKAGE = "prometheus_client"

inherit pypi python_setuptools_build_meta

RDEPENDS:${PN} += "python3-compression python3-core python3-json python3-mmap python3-netclient python3-netserver"
