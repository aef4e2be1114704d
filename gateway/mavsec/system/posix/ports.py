"""Terminal devices."""

import errno
import fcntl
import os
import re
import struct
import subprocess
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import serial

assert sys.platform != "win32"

WHERE_LISTED = "/dev/serial/by-id" if sys.platform == "linux" else "/dev, where it starts with cu."

_STABLE_NAMES = Path("/dev/serial/by-id")
_PORT = re.compile(r"/dev/(tty\D|pts/|rfcomm|cu\.).+")
_PSEUDO = re.compile(r"/dev/(pts/|ttys)\d+")
_PTY_MASTERS = {"/dev/ptmx", "/dev/pts/ptmx"}
_USB_CDC = re.compile(r"ttyACM\d+|(cu|tty)\.usbmodem.*")


class _Exclusive(serial.Serial):
    """pyserial's lock is advisory, and a ground station ignores it. TIOCEXCL stops all but root."""

    def open(self) -> None:
        super().open()
        # A pty keeps the flag while its master lives, so a killed gateway could open it again only as root.
        if os.geteuid() == 0 or not _PSEUDO.fullmatch(identity(self.portstr or "")):
            with suppress(OSError):
                fcntl.ioctl(self.fileno(), termios.TIOCEXCL)

    def close(self) -> None:
        if self.is_open:
            with suppress(OSError):
                fcntl.ioctl(self.fileno(), termios.TIOCNXCL)
        super().close()


def open_exclusive(
    device: str, baud: int, *, flow_control: bool = False, timeout: float | None = 0, write_timeout: float | None = None
) -> serial.Serial:
    """No other program can open it meanwhile. If one has claimed it, raises EBUSY before touching its settings."""
    with as_os_error():
        return _Exclusive(
            device, baud, rtscts=flow_control, timeout=timeout, write_timeout=write_timeout, exclusive=True
        )


@contextmanager
def as_os_error() -> Iterator[None]:
    """Gives each of pyserial's faults an errno, which it often hides."""
    try:
        yield
    except (serial.SerialException, termios.error, ValueError, OverflowError) as error:
        numbers = [each.args[0] for each in (error, error.__context__) if each and each.args]
        number = next((number for number in numbers if isinstance(number, int)), errno.EINVAL)
        raise OSError(errno.EBUSY if number == errno.EAGAIN else number, str(error)) from None


class Wire:
    """An exclusively open port that acts as a non-blocking socket does, and can be watched with `select`.

    Opening and closing it can sleep in a USB driver.
    """

    def __init__(self, device: str, baud: int, flow_control: bool = False) -> None:
        self._device = device
        self._port = open_exclusive(device, baud, flow_control=flow_control)
        self._descriptor = self._port.fileno()
        if sys.platform == "linux":
            with suppress(ValueError):
                self._port.set_low_latency_mode(True)  # an FTDI adapter otherwise keeps bytes for 16 ms

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def fileno(self) -> int:
        return self._descriptor

    def recv(self, size: int) -> bytes:
        """Call it once `select` says so. Nothing means that the device has gone."""
        return os.read(self._descriptor, size)

    def send(self, data: bytes) -> int:
        return os.write(self._descriptor, data)

    def queued(self) -> int:
        """Bytes that were sent, and that the system still holds."""
        return int(struct.unpack("I", fcntl.ioctl(self._descriptor, termios.TIOCOUTQ, bytes(4)))[0])

    def discard_output(self) -> None:
        with suppress(termios.error):
            termios.tcflush(self._descriptor, termios.TCOFLUSH)

    def set_baud(self, baud: int) -> None:
        """Raises EINVAL for one that the port does not have."""
        with as_os_error():
            self._port.baudrate = baud

    def check(self) -> None:
        """Raises OSError if its name no longer means this device."""
        if not os.path.samestat(os.stat(self._device), os.fstat(self._descriptor)):
            raise OSError(errno.ENODEV, "the path now leads to another device")

    def close(self) -> None:
        """May wait 30 s for queued output, unless that was discarded."""
        self._port.close()


def holder(device: str, ignoring: int | None = None) -> str | None:
    """Another process that has it open, as "NAME (process PID)", if the system tells this user.

    `ignoring` is a process to pass over. It may take a second, so keep it off an event loop.
    """
    others = ((pid, name) for pid, name in _holders(identity(device)) if pid not in (os.getpid(), ignoring))
    for pid, name in others:
        return f"{''.join(filter(str.isprintable, name))} (process {pid})"
    return None


def _holders(path: str) -> Iterator[tuple[int, str]]:
    if sys.platform == "linux":
        for process in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                opened = set(_open_files(process))
                if path in opened and not (_PSEUDO.fullmatch(path) and opened & _PTY_MASTERS):  # that is the device
                    yield int(process), Path("/proc", process, "comm").read_text(errors="replace")
    else:
        with suppress(OSError, subprocess.TimeoutExpired):
            command = ["/usr/sbin/lsof", "+c0", "-Fpc", "--", path]
            found = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=3).stdout
            yield from ((int(pid), name) for pid, name in re.findall(r"(?m)^p(\d+)\nc(.*)", found))


def _open_files(process: str) -> Iterator[str]:
    for descriptor in os.listdir(f"/proc/{process}/fd"):
        with suppress(OSError):  # closed meanwhile
            yield os.readlink(f"/proc/{process}/fd/{descriptor}")


def locate(device: str, folder: Path) -> str:
    """What a port's name means in a configuration file in `folder`."""
    return str(folder / device)


def identity(device: str) -> str:
    """The same for every name of one port."""
    return os.path.realpath(device)


def stable_name(device: str) -> str:
    """The name that survives a replug, if it has one."""
    return next((str(link) for link in sorted(_STABLE_NAMES.glob("*")) if identity(str(link)) == device), device)


def is_port(device: str) -> bool:
    """Whether it is a serial port, and plugged in. Merely opening some devices, such as a watchdog, sets them off."""
    return device.isprintable() and bool(_PORT.fullmatch(identity(device))) and os.path.exists(device)


def obstacle(device: str) -> OSError | None:
    """What would stop this user from opening it, as far as can be told without trying."""
    if os.access(device, os.R_OK | os.W_OK):
        return None
    number = errno.EACCES if os.path.exists(device) else errno.ENOENT
    return OSError(number, os.strerror(number))


def is_usb_cdc(device: str) -> bool:
    """Whether firmware, and not a UART, gets its baud. Many boards take 1200 as an order to enter their bootloader."""
    return bool(_USB_CDC.fullmatch(os.path.basename(identity(device))))
