"""The serial port, as far as talking to a radio needs it."""

import errno
import time
from typing import Protocol, Self

from mavsec.system import ports

_WRITE_TIMEOUT = 2.0
_FIRST_BAUD = 9600
_CAUSES = {
    errno.ENOENT: "there is no such device; plug the radio in, or find it with `mavsec radio scan`",
    errno.EACCES: "permission denied; join the device's group (`sudo usermod -aG dialout $USER`) and log in again",
    errno.EBUSY: "it is in use; stop the gateway, or whichever program has it open",
}


class Port(Protocol):
    """Every method may raise OSError."""

    name: str

    def now(self) -> float: ...
    def set_baud(self, baud: int) -> None: ...
    def write(self, data: bytes) -> None: ...
    def read(self, timeout: float) -> bytes:
        """Whatever has arrived, after waiting up to `timeout` for the first byte."""


class SerialPort:
    """Takes the same lock as a gateway, so a port that one is using cannot be opened, nor is its baud touched."""

    def __init__(self, device: str) -> None:
        self.name = device
        self._wire = ports.Wire(device, _FIRST_BAUD)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._wire.close()

    def now(self) -> float:
        return time.monotonic()

    def set_baud(self, baud: int) -> None:
        self._wire.set_baud(baud)

    def write(self, data: bytes) -> None:
        ports.write(self._wire, data, _WRITE_TIMEOUT)

    def read(self, timeout: float) -> bytes:
        return ports.read(self._wire, timeout)


def explain(device: str, error: OSError) -> str:
    """One line for a port's error, with the cure."""
    if error.errno == errno.EBUSY and (program := ports.holder(device)):
        return f"cannot use {device}: it is in use by {program}; stop that program"
    return f"cannot use {device}: " + _CAUSES.get(error.errno or 0, f"{error}; check that it is a serial port")
