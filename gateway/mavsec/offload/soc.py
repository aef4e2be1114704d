"""The SoC, on a serial port. fpga/firmware/server.c is the other end, and draws the messages."""

import secrets
import struct
import time
from contextlib import suppress

from mavsec import slip
from mavsec.ciphers.base import TAG_SIZE
from mavsec.offload.device import FORGED, MAX_BYTES, DeviceError, refusal, silence
from mavsec.system import ports

BAUD = 3_000_000
VERSION = 1
IDENTIFY, LOAD_KEY, SEAL, OPEN, WIPE = range(1, 6)

_HEADER = 4
_LONGEST_FRAME = 2 * (MAX_BYTES + 32)


def record(nonce: bytes, tag: bytes, aad: bytes, text: bytes) -> bytes:
    return struct.pack("<HH", len(text), len(aad)) + nonce + tag + aad + bytes(-len(aad) % 4) + text


class SocDevice:
    def __init__(self, path: str, timeout: float, baud: int = BAUD) -> None:
        if error := ports.obstacle(path):
            raise error
        if not ports.is_port(path):
            raise DeviceError("it is not a serial port")
        self._wire = ports.Wire(path, baud)
        self._timeout = timeout
        self._sequence = secrets.randbelow(256)
        self._unread = b""
        self._in_step = False

    def identity(self) -> bytes:
        return self._require(IDENTIFY)

    def wipe(self) -> None:
        self._require(WIPE)

    def load_key(self, slot: int, key: bytes) -> None:
        self._require(LOAD_KEY, slot, key)

    def seal(self, slot: int, nonce: bytes, aad: bytes, plaintext: bytes) -> bytes:
        body = self._require(SEAL, slot, record(nonce, b"", aad, plaintext))
        return body[TAG_SIZE:] + body[:TAG_SIZE]

    def open(self, slot: int, nonce: bytes, aad: bytes, sealed: bytes) -> bytes | None:
        status, body = self.request(OPEN, slot, record(nonce, sealed[-TAG_SIZE:], aad, sealed[:-TAG_SIZE]))
        if status not in (0, FORGED):
            raise refusal(status)
        return None if status else body

    def close(self) -> None:
        # Closing a port waits for what it has not sent.
        with suppress(Exception):
            self._wire.discard_output()
        self._wire.close()

    def request(self, command: int, slot: int = 0, body: bytes = b"") -> tuple[int, bytes]:
        """The reply's status and body. What is left of earlier requests is passed over."""
        deadline = time.monotonic() + self._timeout
        self._sequence = (self._sequence + 1) % 256
        in_step, self._in_step = self._in_step, False
        ports.write(self._wire, slip.frame(bytes([VERSION, command, slot, self._sequence]) + body), self._timeout)
        while True:
            reply = slip.unframe(self._read_frame(deadline), _HEADER)
            if reply and reply[3] == self._sequence:
                self._in_step = True
                return reply[1], reply[4:]
            if in_step:
                raise DeviceError("its serial line damaged a message")
            if time.monotonic() > deadline:
                raise silence(self._timeout)

    def _require(self, command: int, slot: int = 0, body: bytes = b"") -> bytes:
        status, reply = self.request(command, slot, body)
        if status:
            raise refusal(status)
        return reply

    def _read_frame(self, deadline: float) -> bytes:
        left = 1.0
        while True:
            escaped, ended, rest = self._unread.lstrip(slip.END).partition(slip.END)
            if ended:
                self._unread = rest
                return escaped
            # One read follows the deadline, so that a host which was itself held up does not blame the device.
            if left <= 0:
                raise silence(self._timeout)
            left = deadline - time.monotonic()
            self._unread = escaped[-_LONGEST_FRAME:] + ports.read(self._wire, max(0, left))
