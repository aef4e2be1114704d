"""Handshake messages travel in fragments, which add up over repeats.

    fragment    1111 index:2 last index:2 | mark:16 | up to 30 bytes

Whole, a hello would cross a channel that loses a fifth of its packets once in ten tries. The mark, the low half of the
message's CRC-32, only tells messages apart and shows damage. Nothing here is authentic yet.
"""

import zlib

from mavsec.link.limits import MAX_CANDIDATES
from mavsec.link.medium import framing

SLOT = 15

_SIZE = 30
HEAD = 3


def _mark(message: bytes) -> bytes:
    return (zlib.crc32(message) & 0xFFFF).to_bytes(2, "little")


def cut(message: bytes) -> list[bytes]:
    last = (len(message) - 1) // _SIZE
    return [
        bytes([SLOT << 4 | index << 2 | last]) + _mark(message) + message[index * _SIZE :][:_SIZE]
        for index in range(last + 1)
    ]


def frame(message: bytes) -> bytes:
    return b"".join(map(framing.stuff, cut(message)))


class Assembler:
    def __init__(self) -> None:
        self._partial: dict[bytes, dict[int, bytes]] = {}

    def add(self, fragment: bytes) -> bytes | None:
        """The message, once all of it is in. One fragment of a repeat then stands for it."""
        if len(fragment) <= HEAD:
            return None
        index, last, mark = fragment[0] >> 2 & 3, fragment[0] & 3, fragment[1:HEAD]
        parts = self._partial.pop(mark, {}) | {index: fragment[HEAD:]}
        self._partial[mark] = parts
        if len(self._partial) > MAX_CANDIDATES:
            del self._partial[next(iter(self._partial))]
        message = b"".join(parts.get(number, b"") for number in range(last + 1))
        return message if len(parts) > last and _mark(message) == mark else None
