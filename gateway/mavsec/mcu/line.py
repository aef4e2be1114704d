"""One request and its reply over the serial port, repeated until it gets through."""

import errno
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from mavsec.errors import MavsecError
from mavsec.system import ports

from .protocol import BAUD, REPLY, Decoder, Message, Status

_POLL = 0.1
_MAX_DAMAGED = 8
_CAUSES = {
    errno.ENOENT: "there is no such device; plug the coprocessor in, or correct its name",
    errno.EACCES: "permission denied; join the device's group, which is usually dialout",
    errno.EBUSY: "another program has it; stop the gateway first",
    errno.ENOTTY: "it is not a serial port; correct its name",
    errno.EISDIR: "it is a folder; name the serial port",
}


class ChipError(MavsecError):
    """The chip cannot be reached, or cannot work."""


class LineError(ChipError):
    """The port, or the way to the chip, has failed."""


class Line:
    """Setting `stop` ends a wait from another thread."""

    def __init__(self, device: str, stop: threading.Event | None = None) -> None:
        self.device = device
        self._stop = stop or threading.Event()
        with self._explained():
            self._port = ports.open_exclusive(device, BAUD, timeout=_POLL, write_timeout=2)

    def close(self) -> None:
        self._port.close()

    def exchange(self, code: int, body: bytes, patience: float, tries: int) -> Message:
        """A repeat has the same id, so the chip gives its last reply again instead of doing the work twice."""
        request = Message(code, 1 + secrets.randbelow(2**32 - 1), body)
        silent = damaged = 0
        with self._explained():
            self._port.reset_input_buffer()
            decoder = Decoder()
            while silent < tries and damaged < _MAX_DAMAGED and not self._stop.is_set():
                self._port.write(bytes(request))
                reply, noise = self._await(request, decoder, patience)
                if reply:
                    return reply
                damaged += noise
                silent += not noise
        if damaged > silent:
            raise LineError(f"the line to {self.device} garbles messages; check its wires, and that this is the chip")
        raise LineError(f"no coprocessor answers on {self.device}; check its power, its wires and its firmware")

    def _await(self, request: Message, decoder: Decoder, patience: float) -> tuple[Message | None, bool]:
        """The reply, and otherwise whether damage is why there is none."""
        deadline = monotonic() + patience
        hurried = False
        while monotonic() < deadline and not self._stop.is_set():
            for message in decoder.feed(self._port.read(self._port.in_waiting or 1)):
                if message and message.code & REPLY and message.id == request.id:
                    return message, False
                if message is None or message.code == REPLY | Status.DAMAGED:
                    # Noise before a good request is reported too, so its reply may still be on the way.
                    hurried, deadline = True, min(deadline, monotonic() + patience / 4)
        return None, hurried

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with ports.as_os_error():
                yield
        except OSError as error:
            cause = _CAUSES.get(error.errno or 0, "the port has failed; check that the coprocessor is plugged in")
            if error.errno == errno.EINVAL:
                cause = f"{error.strerror}; correct its name"
            raise LineError(f"cannot use {self.device}: {cause}") from None
