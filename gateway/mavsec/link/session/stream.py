"""One reliable, ordered byte stream each way. It keeps the codecs in step.

Acknowledgements name stream positions, not records, so lost data can be cut anew when the record size changes.
"""

from collections import deque
from dataclasses import dataclass

from mavsec.link.limits import MAX_RANGES, NEVER
from mavsec.link.path.record import POSITIONS, Ack, Range
from mavsec.link.wire import ProtocolViolation


def _union(ranges: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _without(ranges: list[Range], holes: list[Range]) -> list[Range]:
    """`holes` is sorted."""
    left = []
    for start, end in ranges:
        for hole_start, hole_end in holes:
            if hole_start >= end:
                break
            if hole_start > start:
                left.append((start, hole_start))
            start = max(start, hole_end)
        if start < end:
            left.append((start, end))
    return left


@dataclass(slots=True, eq=False)
class Segment:
    """The data of one record whose fate is not known yet."""

    start: int
    end: int
    size: int = 0
    """Of the whole record, on the line."""
    spread: bool = False
    sealed_at: float = NEVER
    left_at: float = NEVER
    """When its last byte left."""
    doubled: bool = False
    """Another copy is under way, so an acknowledgement does not say which arrived."""


class Outgoing:
    def __init__(self, window: int) -> None:
        self.window = window
        self.acknowledged = 0
        self.flight: list[Segment] = []
        self._buffer = bytearray()  # from `acknowledged` on
        self._sent = 0
        self._lost: list[Range] = []
        self._held: list[Range] = []  # by the peer, as it last said
        self._starts: deque[int] = deque(maxlen=16)  # of the latest new data

    @property
    def written(self) -> int:
        return self.acknowledged + len(self._buffer)

    @property
    def outstanding(self) -> int:
        return len(self._buffer)

    @property
    def unsent(self) -> int:
        return self.written - self._sent

    @property
    def resending(self) -> bool:
        return bool(self._lost)

    @property
    def next_size(self) -> int:
        """Of the run of data that `take` would begin with."""
        return self._lost[0][1] - self._lost[0][0] if self._lost else self.unsent

    @property
    def blocked(self) -> bool:
        """The peer holds data that it cannot use until a gap before it is filled."""
        return len(self._held) > 1

    @property
    def ready(self) -> bool:
        return bool(self._lost) or (self.unsent > 0 and self._sent - self.acknowledged < self.window)

    def write(self, data: bytes) -> None:
        self._buffer += data

    def take(self, limit: int, overlap: int = 0) -> tuple[Segment, bytes]:
        """The next data to send, lost data first. Call only when `ready`.

        As far as there is room, new data brings that of the last `overlap` records with it, and with any
        `overlap` lost data brings what follows it.
        """
        if self._lost:
            start, end = self._lost[0]
            end = min(start + limit, max(end, min(self.written, self.acknowledged + self.window) if overlap else 0))
            self._lost, self._sent = _without(self._lost, [(start, end)]), max(self._sent, end)
        else:
            start = self._sent
            end = self._sent = min(start + min(limit, self.unsent), self.acknowledged + self.window)
            self._starts.append(start)
            start = max(self._starts[max(-1 - overlap, -len(self._starts))], self.acknowledged, end - limit)
        segment = Segment(start, end)
        for other in self.flight:
            if other.start < end and start < other.end:
                other.doubled = segment.doubled = True
        self.flight.append(segment)
        return segment, bytes(self._buffer[start - self.acknowledged : end - self.acknowledged])

    def stalest(self) -> tuple[int, float]:
        """Of the data in flight, the first byte among those that left longest ago, and when that was."""
        edges = {max(edge, self.acknowledged) for each in self.flight for edge in (each.start, each.end)}
        missing = (at for at in edges if not any(start <= at < end for start, end in self._held))
        times = ((max((x.left_at for x in self.flight if x.start <= at < x.end), default=NEVER), at) for at in missing)
        left_at, start = min(times, default=(NEVER, 0))
        return start, left_at

    def repeat_from(self, start: int) -> None:
        if not self._lost:
            self._lost.append((start, start + 1))

    def repeat(self, limit: int) -> None:
        """Send the oldest data in flight again without waiting to hear of it, up to `limit` bytes."""
        if self._lost:
            return
        waiting = _union([(max(segment.start, self.acknowledged), segment.end) for segment in self.flight])
        if len(self.flight) > MAX_RANGES:  # copies that nobody answers must not pile up
            self._lost, self.flight = waiting, []
            return
        for start, end in waiting:
            if limit > 0:
                self._lost.append((start, min(end, start + limit)))
                limit -= end - start

    def acknowledge(self, ack: Ack, settled: float) -> tuple[list[Segment], list[Segment]]:
        """The segments that arrived, and those that were lost. The peer would know of any that left by `settled`."""
        position = self.acknowledged + (ack.position - self.acknowledged) % POSITIONS
        have = [(0, position)] + [(position + start, position + end) for start, end in ack.ranges]
        if have[-1][1] > self._sent:
            raise ProtocolViolation("an acknowledgement names data that was never sent")
        del self._buffer[: position - self.acknowledged]
        self.acknowledged, self._held = position, have

        arrived: list[Segment] = []
        others: list[Segment] = []
        for segment in self.flight:
            whole = any(start <= segment.start and segment.end <= end for start, end in have)
            (arrived if whole else others).append(segment)
        overtaken = max((segment.left_at for segment in arrived if not segment.doubled), default=-NEVER)
        known = have[-1][1] if ack.partial else NEVER
        lost: list[Segment] = []
        self.flight = []
        for segment in others:
            missed = segment.left_at <= max(settled, overtaken) and segment.start < known
            (lost if missed else self.flight).append(segment)
        if lost or self._lost:
            self._lost = _without(_union(self._lost + [(s.start, s.end) for s in lost]), have)
        return arrived, lost


class Incoming:
    def __init__(self, window: int) -> None:
        self.window = window
        self._position = 0
        self._buffer = bytearray()  # from `_position` on
        self._ranges: list[Range] = []  # what it holds, counted from `_position`

    def ack(self, max_ranges: int) -> Ack:
        return Ack(self._position, self._ranges[:max_ranges], len(self._ranges) > max_ranges)

    def add(self, offset: int, data: bytes) -> bytes:
        """The bytes that now follow in order."""
        start = (offset - self._position) % POSITIONS
        if start >= self.window:  # behind us, in whole or in part
            start, data = 0, data[POSITIONS - start :]
        end = start + len(data)
        if end > self.window:
            raise ProtocolViolation("data lies beyond the window")
        if not data or (start and len(self._ranges) >= MAX_RANGES):
            return b""
        self._buffer += bytes(max(0, end - len(self._buffer)))
        self._buffer[start:end] = data
        self._ranges = _union([*self._ranges, (start, end)])
        if self._ranges[0][0]:
            return b""
        size = self._ranges.pop(0)[1]
        out = bytes(self._buffer[:size])
        del self._buffer[:size]
        self._position += size
        self._ranges = [(start - size, end - size) for start, end in self._ranges]
        return out
