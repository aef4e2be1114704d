"""Why a device or a port cannot be used, and what to do about it."""

import errno
import socket
from typing import Literal, NamedTuple

from mavsec.config import Address
from mavsec.system import ports, sockets

Cause = Literal[
    "absent", "permission", "busy", "not_serial", "unresolved", "no_address", "unreachable", "closed", "other"
]


class Fault(NamedTuple):
    cause: Cause
    text: str


def explain(error: OSError, address: Address) -> Fault:
    if address.scheme == "serial":
        return _of_device(error, address.host)
    if isinstance(error, socket.gaierror):
        return Fault("unresolved", f"the name {address.host} is not known; check it, or give an IP address")
    if error.errno == errno.EADDRINUSE:
        return Fault("busy", f"port {address.port} is already in use; stop the other program or choose another port")
    if error.errno in (errno.EACCES, errno.EPERM):
        cure = "choose a port above 1023" if address.listens else "a broadcast address needs udpbcast:"
        return Fault("permission", f"permission denied; {cure}")
    if address.listens and error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
        return Fault(
            "no_address", f"{address.host} is not an address of this machine; bring its network up or change it"
        )
    if isinstance(error, ConnectionResetError | ConnectionAbortedError | BrokenPipeError):
        return Fault("closed", "the connection was closed; connecting again")
    reason = sockets.reason(error.errno).lower() if error.errno else str(error) or "no answer"
    return Fault("other" if address.listens else "unreachable", f"{reason}; check the address and that it is running")


def _of_device(error: OSError, path: str) -> Fault:
    if error.errno in (errno.ENOENT, errno.ENOTDIR):
        return Fault("absent", f"there is no device {path}; plug it in, or look for its name in {ports.WHERE_LISTED}")
    if error.errno in (errno.EIO, errno.ENODEV, errno.ENXIO):
        return Fault("absent", f"{path} does not answer or was unplugged; plug it in again")
    if error.errno in (errno.EACCES, errno.EPERM):
        cure = "add this user to the device's group (sudo usermod -aG dialout $USER) and log in again"
        return Fault("permission", f"no permission to open {path}; {cure}")
    if error.errno == errno.EBUSY:
        return Fault("busy", f"{path} is in use by {ports.holder(path) or 'another program'}; stop that program")
    if error.errno in (errno.ENOTTY, errno.EISDIR):
        return Fault("not_serial", f"{path} is not a serial device; check the path")
    return Fault("other", f"cannot use {path}: {error.strerror or error}; check the device and its baud rate")
