"""Serial ports: their names, who has them, and opening one for this program alone. Every fault is an OSError."""

import errno
import select
import sys
import time
from typing import Protocol

if sys.platform == "win32":
    from mavsec.system.windows import ports as _own
else:
    from mavsec.system.posix import ports as _own

Wire = _own.Wire
open_exclusive = _own.open_exclusive
as_os_error = _own.as_os_error
holder = _own.holder
locate = _own.locate
identity = _own.identity
stable_name = _own.stable_name
is_port = _own.is_port
obstacle = _own.obstacle
is_usb_cdc = _own.is_usb_cdc
WHERE_LISTED = _own.WHERE_LISTED

_FULL_PAUSE = 0.005


class Connection(Protocol):
    """A `Wire`, or a non-blocking socket."""

    def fileno(self) -> int: ...
    def recv(self, size: int, /) -> bytes: ...
    def send(self, data: bytes, /) -> int: ...


def read(wire: Connection, timeout: float) -> bytes:
    """Whatever has arrived, after waiting up to `timeout` for the first byte."""
    if not select.select([wire], [], [], timeout)[0]:
        return b""
    if data := wire.recv(4096):
        return data
    raise OSError(errno.ENODEV, "it was unplugged or closed")


def write(wire: Connection, data: bytes, timeout: float) -> None:
    """Blocks until the system has taken all of it. Raises TimeoutError if it takes nothing for `timeout`."""
    deadline = time.monotonic() + timeout
    while data:
        try:
            data, deadline = data[wire.send(data) :], time.monotonic() + timeout
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise TimeoutError(errno.ETIMEDOUT, "it takes no more data") from None
            time.sleep(_FULL_PAUSE)
