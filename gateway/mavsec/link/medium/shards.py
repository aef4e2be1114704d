"""Under heavy loss, a record is spread over shards of one radio packet each, with parity, so that it survives some.

    shard        COBS( 1110 group:2 count-1:5 number:5 | part ) | 00
    wide shard   COBS( group:3 count-1:6 number:7 | part ) | 00, with 80 added to its first byte

The parts of the first `count` shards are the record, a byte 01, and zeros. A shard needs no delimiter before it, since
packets are lost whole. Shards go from the highest number down, so each tells how many follow. The record is
authenticated like any other; until then, shards change nothing else.
"""

import math
from functools import lru_cache

from mavsec.link.medium import erasure, framing
from mavsec.link.medium.framing import Arrival, Shards

SLOT = 14
OVERHEAD = 4
MAX_NARROW, MAX_WIDE, MAX_COUNT = 32, 128, 64
MAX_PACKET = 48


def needed(record_size: int, packet_size: int) -> int:
    return record_size // (packet_size - OVERHEAD) + 1


@lru_cache(maxsize=1024)
def survival(count: int, total: int, percent_lost: int) -> float:
    kept = 1 - percent_lost / 100
    return 1 - sum(math.comb(total, got) * kept**got * (1 - kept) ** (total - got) for got in range(count))


@lru_cache(maxsize=4096)
def with_parity(count: int, percent_lost: int) -> int:
    """How many shards give `count` nearly always. The last few percent cost too much under heavy loss."""
    enough = 0.99 if percent_lost <= 30 else 0.96
    total = count * 100 // (100 - percent_lost)
    while total <= MAX_WIDE and survival(count, total, percent_lost) < enough:
        total += 1
    return total


def spread(record: bytes, group: int, packet_size: int, total: int) -> bytes:
    size, count = packet_size - OVERHEAD, needed(len(record), packet_size)
    padded = (record + b"\1").ljust(count * size, b"\0")
    data = [padded[at : at + size] for at in range(0, len(padded), size)]
    wide = total > MAX_NARROW
    head = group % 8 << 13 | (count - 1) << 7 if wide else SLOT << 12 | group % 4 << 10 | (count - 1) << 5
    out = bytearray()
    for number in reversed(range(total)):
        part = data[number] if number < count else erasure.parity(data, number)
        out += framing.stuff((head | number).to_bytes(2) + part)[1:]
        out[-packet_size] += framing.WIDE * wide
    return bytes(out)


class Collector:
    def __init__(self) -> None:
        self._group: tuple[int, int, bool] | None = None
        self._parts: dict[int, bytes] = {}
        self._last = 0

    def add(self, arrival: Arrival) -> Arrival | None:
        """The record that this shard completes. Any other arrival passes through."""
        shard, wide = arrival.unit, arrival.wide
        if not shard or len(shard) < 3 or not (wide or shard[0] >> 4 == SLOT):
            return arrival
        rest, number = divmod(int.from_bytes(shard[:2]), MAX_WIDE if wide else MAX_NARROW)
        group, count = (rest, len(shard), wide), rest % (MAX_COUNT if wide else MAX_NARROW) + 1
        if group != self._group or number >= self._last:
            self._group, self._parts = group, {}
        self._last = number
        self._parts[number] = shard[2:]
        if len(self._parts) != count:
            return None
        padded = b"".join(erasure.recover(self._parts, count)).rstrip(b"\0")
        span = max(self._parts) - number
        shards = Shards(lost=span + 1 - count, of=span, to_come=number)
        return Arrival(padded[:-1] if padded.endswith(b"\1") else None, arrival.at, shards=shards)
