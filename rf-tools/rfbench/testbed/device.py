"""A real radio to read and write: a serial port here, or a connection to one on another machine."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mavsec.errors import MavsecError
from mavsec.radios.setup import explain
from mavsec.system import ports

WRITE_TIMEOUT = 30.0
LONGEST_WAIT = 0.5
"""For `select`, which on Windows does not notice Ctrl-C."""


class Device:
    """Serves as a `mavsec.radios.setup.Port` that keeps its baud. Every fault is a MavsecError."""

    def __init__(self, name: str, connection: ports.Connection) -> None:
        self.name, self._connection = name, connection

    def fileno(self) -> int:
        return self._connection.fileno()

    def now(self) -> float:
        return time.monotonic()

    def set_baud(self, baud: int) -> None:
        """Only ever asked for the baud that the port was opened at."""

    def write(self, data: bytes) -> None:
        with self._explained():
            ports.write(self._connection, data, WRITE_TIMEOUT)

    def read(self, timeout: float) -> bytes:
        with self._explained():
            return ports.read(self._connection, timeout)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise MavsecError(f"{self.name} takes no more data; check its flow control") from None
        except OSError as error:
            raise MavsecError(f"{self.name} has gone away ({error.strerror})") from error


@contextmanager
def serial_device(path: str, baud: int) -> Iterator[Device]:
    """Takes the lock that a gateway takes, so a port in use is refused before its settings are touched."""
    try:
        wire = ports.Wire(path, baud)
    except OSError as error:
        cause = f"{path} cannot run at {baud} baud" if error.errno == errno.EINVAL else explain(path, error)
        raise MavsecError(cause) from error
    with wire:
        yield Device(path, wire)
