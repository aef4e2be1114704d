"""Datagrams: frames that decode alone, against templates that both ends are known to hold.

    datagram   check:16 | frames
    frame      varint(base << 3 | sized << 2 | numbered << 1 | stamped) | [size] | [number step] | [stamp step] | body

Base 0 is none, and the body is the frame. Base 1 is zeros, and 2 + n is template n, or the last frame of this datagram
that used it. The body is then a bit for each byte that differs from the base, and those bytes xor the base's. With a
template, the frame's checksum is left out and computed again. Without a step, the number goes up by one and the stamp
stays. A stamp is when the frame reached the sender, in 32 ms ticks. The check is the low half of the frames' CRC-32.

A template is the first frame of each sender and message that the stream carried. It never changes.
"""

import zlib
from typing import NamedTuple

from mavsec.link.queue import catalogue, kinds
from mavsec.link.queue.lanes import Entry
from mavsec.link.wire import read_varint, read_zigzag, varint, zigzag
from mavsec.mavlink.checksum import checksum, find_extra

TICK = 0.032
MAX_TEMPLATES, MAX_TEMPLATE_BYTES = 255, 32 * 1024

_RAW, _ZEROS, _FIRST_TEMPLATE = 0, 1, 2
_STAMPED, _NUMBERED, _SIZED = 1, 2, 4
_CHECK = 2
_LONGEST_FRAME = 280
_BITS = b"0" + b"1" * 255


class Template(NamedTuple):
    number: int
    base: bytes
    extra: int
    position: int
    """The peer has it once it has the stream up to here."""


class Templates:
    def __init__(self) -> None:
        self.by_key: dict[tuple[bytes, int], Template] = {}
        self.by_index: list[Template] = []
        self._size = 0

    def learn(self, frame: bytes, sender: bytes, message: int, position: int = 0) -> None:
        if (sender, message) in self.by_key or message in catalogue.SECRETS:
            return
        if len(self.by_index) < MAX_TEMPLATES and self._size + len(frame) <= MAX_TEMPLATE_BYTES:
            base, extra = _without_checksum(frame)
            if extra is not None:
                self.by_key[sender, message] = template = Template(len(self.by_index), base, extra, position)
                self.by_index.append(template)
                self._size += len(frame)


def _checksum_at(frame: bytes) -> int:
    return frame[1] + (6 if frame[0] == 0xFE else 10)


def _without_checksum(frame: bytes) -> tuple[bytes, int | None]:
    at = _checksum_at(frame)
    return frame[:at] + frame[at + 2 :], find_extra(frame[1 : at + 2])


def _xor(data: bytes, base: bytes) -> bytes:
    size = len(data)
    return (int.from_bytes(data, "little") ^ int.from_bytes(base[:size], "little")).to_bytes(size, "little")


def _difference(data: bytes, base: bytes) -> bytes:
    changes = _xor(data, base)
    return int(changes.translate(_BITS), 2).to_bytes(-(-len(data) // 8)) + changes.translate(None, b"\0")


class Builder:
    """Makes one datagram."""

    def __init__(self, templates: Templates, acknowledged: int, epoch: float, compress: bool) -> None:
        self._templates, self._acknowledged, self._epoch, self._compress = templates, acknowledged, epoch, compress
        self._out = bytearray()
        self._bases: dict[int, bytes] = {}
        self._number, self._stamp, self._check = -1, 0, 0
        self.entries: list[Entry] = []

    @property
    def size(self) -> int:
        return _CHECK + len(self._out) if self._out else 0

    def add(self, entry: Entry, limit: int) -> int:
        """The bytes that the frame took, or 0 if the datagram would grow past `limit`."""
        code, data, base = self._choose_base(entry)
        body = data if code == _RAW else _difference(data, base)
        if len(body) > len(entry.frame):
            code, data, base, body = _RAW, entry.frame, b"", entry.frame
        stamp = int((entry.at - self._epoch) // TICK)
        flags, steps = 0, b""
        if len(data) != len(base):
            flags, steps = _SIZED, varint(len(data))
        if entry.number != self._number + 1:
            flags, steps = flags | _NUMBERED, steps + zigzag(entry.number - self._number)
        if stamp != self._stamp:
            flags, steps = flags | _STAMPED, steps + zigzag(stamp - self._stamp)
        coded = varint(code << 3 | flags) + steps + body
        if _CHECK + len(self._out) + len(coded) > limit:
            return 0
        self._out += coded
        self._number, self._stamp, self._check = entry.number, stamp, zlib.crc32(entry.frame, self._check)
        self._bases[code] = data
        self.entries.append(entry)
        return len(coded)

    def finish(self) -> bytes:
        return (self._check & 0xFFFF).to_bytes(_CHECK, "little") + self._out if self._out else b""

    def _choose_base(self, entry: Entry) -> tuple[int, bytes, bytes]:
        if not self._compress or entry.message in catalogue.SECRETS:
            return _RAW, entry.frame, b""
        template = self._templates.by_key.get((entry.sender, entry.message))
        if template and template.position <= self._acknowledged:
            data, extra = _without_checksum(entry.frame)
            if extra == template.extra:
                code = _FIRST_TEMPLATE + template.number
                return code, data, self._bases.get(code, template.base)
        return _ZEROS, entry.frame, b""


def decode(datagram: bytes, templates: Templates) -> list[tuple[int, float, bytes]] | None:
    """Each frame's number, its time by the sender's clock, and its bytes, by number. None if anything is amiss."""
    frames: list[tuple[int, float, bytes]] = []
    bases: dict[int, bytes] = {}
    at, number, stamp, check = _CHECK, -1, 0, 0
    try:
        while at < len(datagram):
            head, at = read_varint(datagram, at)
            code = head >> 3
            template = templates.by_index[code - _FIRST_TEMPLATE] if code >= _FIRST_TEMPLATE else None
            base = bases.get(code, template.base) if template else b""
            size, at = read_varint(datagram, at) if head & _SIZED else (len(base), at)
            step, at = read_zigzag(datagram, at) if head & _NUMBERED else (1, at)
            ticks, at = read_zigzag(datagram, at) if head & _STAMPED else (0, at)
            number, stamp = number + step, stamp + ticks
            if size > _LONGEST_FRAME or number < 0:
                return None
            frame, at = (datagram[at : at + size], at + size) if code == _RAW else _apply(datagram, at, size, base)
            if template:
                bases[code], end = frame, _checksum_at(frame)
                frame = frame[:end] + checksum(frame[1:end], template.extra) + frame[end:]
            if not kinds.is_frame(frame):
                return None
            check = zlib.crc32(frame, check)
            frames.append((number, stamp * TICK, frame))
    except IndexError:
        return None
    return sorted(frames) if datagram[:_CHECK] == (check & 0xFFFF).to_bytes(_CHECK, "little") else None


def _apply(datagram: bytes, at: int, size: int, base: bytes) -> tuple[bytes, int]:
    start = at + -(-size // 8)
    mask, changes, at = int.from_bytes(datagram[at:start]), bytearray(size), start
    for place in range(size):
        if mask >> size - 1 - place & 1:
            changes[place] = datagram[at]
            at += 1
    return _xor(bytes(changes), base), at
