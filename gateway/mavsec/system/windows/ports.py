"""COM ports."""

import ctypes
import errno
import queue
import re
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import serial

from mavsec.system.windows import api

assert sys.platform == "win32"

WHERE_LISTED = "Device Manager, under Ports"

_NAME = re.compile(r"(?:.*[\\/])?(COM[1-9]\d{0,3}):?", re.IGNORECASE)
_UART_MAKERS = {0x0403, 0x067B, 0x10C4, 0x1A86}
"""The USB vendor ids of FTDI, Prolific, Silicon Labs and WCH."""
_MOST_QUEUED = 4096


def open_exclusive(
    device: str, baud: int, *, flow_control: bool = False, timeout: float | None = 0, write_timeout: float | None = None
) -> serial.Serial:
    if not _NAME.fullmatch(device):
        raise OSError(errno.ENOENT, "a port is named like COM3")
    with as_os_error():
        return serial.Serial(identity(device), baud, rtscts=flow_control, timeout=timeout, write_timeout=write_timeout)


@contextmanager
def as_os_error() -> Iterator[None]:
    """pyserial keeps only the text of the system's error. Windows denies access to a port that is open."""
    try:
        yield
    except (serial.SerialException, ValueError, OverflowError) as error:
        text = str(error)
        if text.startswith("could not open"):
            number = errno.EBUSY if "PermissionError" in text else errno.ENOENT if "NotFound" in text else errno.EIO
        else:
            number = errno.EIO if " failed " in text else errno.EINVAL
        raise OSError(number, text) from None


class Wire:
    """`select` takes only sockets here, so one thread copies from the port to a socket, and another writes."""

    def __init__(self, device: str, baud: int, flow_control: bool = False) -> None:
        self._port = open_exclusive(device, baud, flow_control=flow_control, timeout=None)
        self._near, self._far = socket.socketpair()
        self._near.setblocking(False)
        self._far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        # Counts of bytes, each written by one thread.
        self._accepted = self._unwanted = self._finished = 0
        self._closing = False
        self._threads = [threading.Thread(target=work, name=device, daemon=True) for work in (self._read, self._write)]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def fileno(self) -> int:
        return self._near.fileno()

    def recv(self, size: int) -> bytes:
        return self._near.recv(size)

    def send(self, data: bytes) -> int:
        if self.queued() >= _MOST_QUEUED:
            raise BlockingIOError(errno.EAGAIN, "the port's queue is full")
        self._accepted += len(data)
        self._outgoing.put(data)
        return len(data)

    def queued(self) -> int:
        return self._accepted - self._finished

    def discard_output(self) -> None:
        self._unwanted = self._accepted
        self._port.cancel_write()

    def set_baud(self, baud: int) -> None:
        with as_os_error():
            self._port.baudrate = baud

    def check(self) -> None:
        """A driver may leave a read waiting for ever when its device is unplugged, so this asks it something."""
        try:
            _ = self._port.in_waiting
        except serial.SerialException:
            raise OSError(errno.ENODEV, "it was unplugged") from None

    def close(self) -> None:
        if self._closing:
            return
        self._closing = True
        self._outgoing.put(None)
        self._near.close()
        for thread in self._threads:
            while thread.is_alive():  # the port's buffers must outlive its transfers
                self._port.cancel_read()
                self.discard_output()
                thread.join(0.05)
        self._far.close()
        self._port.close()

    def _read(self) -> None:
        with self._until_unplugged():
            while not self._closing:
                if first := self._port.read(1):
                    self._far.sendall(first + self._port.read(self._port.in_waiting))

    def _write(self) -> None:
        with self._until_unplugged():
            while (data := self._outgoing.get()) is not None:
                if self._finished >= self._unwanted:
                    with suppress(serial.SerialTimeoutException):  # cancelled
                        self._port.write(data)
                self._finished += len(data)

    @contextmanager
    def _until_unplugged(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            with suppress(OSError):
                self._far.shutdown(socket.SHUT_WR)


def holder(device: str, ignoring: int | None = None) -> str | None:
    """Windows has no documented way to ask."""
    return None


def locate(device: str, folder: Path) -> str:
    """Any other name is left alone, since it may be meant for a Pi's card."""
    return identity(device)


def identity(device: str) -> str:
    return match[1].upper() if (match := _NAME.fullmatch(device)) else device


def stable_name(device: str) -> str:
    return device


def is_port(device: str) -> bool:
    target = ctypes.create_unicode_buffer(1024)
    return bool(_NAME.fullmatch(device) and api.kernel32.QueryDosDeviceW(identity(device), target, len(target)))


def obstacle(device: str) -> OSError | None:
    return None if is_port(device) else OSError(errno.ENOENT, "there is no such port")


def is_usb_cdc(device: str) -> bool:
    """The name does not tell, so every USB port counts but those of the usual makers of UART bridges."""
    from serial.tools import list_ports

    makers = {port.vid for port in list_ports.comports() if port.device == identity(device)}
    return bool(makers - {None, *_UART_MAKERS})
