"""The serial protocol's frames and numbers, as mcu-firmware/src/protocol.h has them. No I/O."""

import struct
from dataclasses import dataclass
from enum import IntEnum

from mavsec import slip

VERSION = 1
BAUD = 115200
REPLY = 0x80
MAX_BODY = 512

_HEADER = struct.Struct("<BBI")
_MAX_ESCAPED = 2 * (_HEADER.size + MAX_BODY + 4)


class Command(IntEnum):
    INFO = 1
    REQUEST = 2
    ACCEPT = 3
    ERASE = 4
    INITIATE = 5
    FINISH = 6
    RESPOND = 7
    CALCULATE = 8
    PROTECT = 9


class Status(IntEnum):
    OK = 0
    DAMAGED = 1
    VERSION = 2
    COMMAND = 3
    LENGTH = 4
    ORDER = 5
    REFUSED = 6
    STORAGE = 7
    ENTROPY = 8
    FORMAT = 9


class Operation(IntEnum):
    """Of CALCULATE."""

    BASE = 0
    MULTIPLY = 1
    MULTIPLY_CLEARED = 2
    ADD = 3
    AGREE = 4
    RESPOND = 5
    CHECK = 6
    SYMMETRIC = 7


@dataclass(frozen=True, repr=False)
class Message:
    code: int
    id: int
    body: bytes = b""
    version: int = VERSION

    def __bytes__(self) -> bytes:
        return slip.frame(_HEADER.pack(self.version, self.code, self.id) + self.body)


class Decoder:
    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Message | None]:
        """The messages that these bytes complete, with None for each damaged one."""
        *frames, partial = (self._partial + data).split(slip.END)
        self._partial = partial[: _MAX_ESCAPED + 1]
        return [_decode(frame) for frame in frames if frame]


def _decode(frame: bytes) -> Message | None:
    if (data := slip.unframe(frame, _HEADER.size)) is None:
        return None
    version, code, number = _HEADER.unpack_from(data)
    return Message(code, number, data[_HEADER.size :], version)
