"""A flight log, coded for the link. Each run of a fetch has one codec, so its parts are decoded once and in order.

    part    number, offset and sizes | zlib( step of each entry's stamp, as zigzag varints ) | the codec's blocks

A part with no `sizes` holds the file's own bytes. That carries sealed logs, and whatever else is no whole entry.
"""

import zlib
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

from mavsec.codec import MAX_FRAMES, CodecError, Decoder, Encoder
from mavsec.management.exchange import MAX_BODY, FarError, Message

_STAMP = 8
_STAMPS = 1 << 8 * _STAMP
_LARGEST_ENTRY = _STAMP + 280
_V1, _V2 = 0xFE, 0xFD


class Sender:
    def __init__(self, read: Callable[[int, int], bytes], offset: int, end: int) -> None:
        """`read` takes an offset and a size."""
        self._read, self._offset, self._end = read, offset, end
        self._encoder, self._number, self._stamp = Encoder(), 0, 0

    def next(self, size: int) -> Message:
        """About `size` bytes of the log. After its end, a part is empty."""
        data = self._read(self._offset, max(min(max(size, _LARGEST_ENTRY), self._end - self._offset), 0))
        fields: dict[str, object] = {"number": self._number, "offset": self._offset}
        taken, pieces = self._code(data)
        if taken:
            fields["sizes"] = [len(piece) for piece in pieces]
        else:
            taken = next((at for at in range(1, len(data)) if _begins_entries(data, at)), len(data))
            pieces = [data[:taken]]
        self._number, self._offset = self._number + 1, self._offset + taken
        return Message(fields, b"".join(pieces))

    def _code(self, data: bytes) -> tuple[int, list[bytes]]:
        at, count, steps, blocks = 0, 0, bytearray(), []
        while end := _entry_end(data, at):
            try:
                self._encoder.add(data[at + _STAMP : end])
            except ValueError:
                break
            stamp = int.from_bytes(data[at : at + _STAMP])
            steps += _varint(stamp - self._stamp)
            at, count, self._stamp = end, count + 1, stamp
            if count % MAX_FRAMES == 0:
                blocks.append(self._encoder.finish())
        if count % MAX_FRAMES:
            blocks.append(self._encoder.finish())
        return at, [zlib.compress(steps, wbits=-zlib.MAX_WBITS), *blocks]


class Receiver:
    """The vehicle may have been captured, so no part is trusted."""

    def __init__(self, offset: int) -> None:
        self._decoder, self._number, self._offset, self._stamp = Decoder(), 0, offset, 0
        self._early: dict[int, Message] = {}

    def take(self, part: Message) -> Iterator[bytes]:
        """The log's bytes in each part whose turn has come. Raises FarError."""
        if (number := part.get("number", int)) < self._number or number in self._early:
            raise FarError("no_answer", "the air end has begun the log again")
        self._early[number] = part
        while self._number in self._early:
            due = self._early.pop(self._number)
            try:
                data = self._decode(due)
            except (CodecError, zlib.error, ValueError, TypeError):
                raise FarError(
                    "invalid", "a part of the log is damaged; install the same mavsec on both ends"
                ) from None
            self._number, self._offset = self._number + 1, self._offset + len(data)
            yield data

    def _decode(self, part: Message) -> bytes:
        if part.get("offset", int) != self._offset:
            raise ValueError
        if "sizes" not in part.fields:
            return part.data
        steps, *blocks = (part.data[start:end] for start, end in pairwise([0, *accumulate(part.get("sizes", list))]))
        frames = (frame for block in blocks for frame in self._decoder.decode(block))
        entries = []
        for step, frame in zip(
            _steps(zlib.decompressobj(-zlib.MAX_WBITS).decompress(steps, MAX_BODY)), frames, strict=True
        ):
            self._stamp = (self._stamp + step) % _STAMPS
            entries += [self._stamp.to_bytes(_STAMP), frame]
        return b"".join(entries)


def _entry_end(data: bytes, at: int) -> int | None:
    head = data[at + _STAMP : at + _STAMP + 3]
    if len(head) < 3 or head[0] not in (_V1, _V2):
        return None
    end = at + _STAMP + head[1] + (8 if head[0] == _V1 else 25 if head[2] & 1 else 12)
    return end if end <= len(data) else None


def _begins_entries(data: bytes, at: int) -> bool:
    """Two in a row, whose stamps begin alike. Chance bytes almost never pass."""
    end = _entry_end(data, at)
    return bool(end and _entry_end(data, end) and data[at : at + 3] == data[end : end + 3])


def _varint(step: int) -> bytes:
    number, coded = 2 * step if step >= 0 else -2 * step - 1, bytearray()
    while number > 0x7F:
        coded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*coded, number])


def _steps(coded: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in coded:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield ~(number >> 1) if number & 1 else number >> 1
            number = shift = 0
        elif shift > 8 * _STAMP:
            raise ValueError
