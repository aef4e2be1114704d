"""Telemetry logs: reading a `.tlog` as it was really saved, and scheduling its frames for a replay.

An entry is a big-endian 64-bit time in microseconds and one MAVLink frame. Memory does not grow with the file.
"""

import os
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from mavsec.errors import MavsecError
from mavsec.files import explained
from rfbench.frames import LONGEST_FRAME, checksum_holds, frame_size, mavlink, message_id, payload, sender

Side = Literal["air", "ground"]

STAMP_SIZE = 8
LONGEST_JUNK = 1 << 20
"""A file whose first frame is further in than this is no log."""
CLOCK_JUMP = 60.0
"""A step forwards by more seconds than this is a changed clock, or a new recording."""
CLOCK_JITTER = 1.0
"""A step back by less than this comes from several writers of one log."""
LONGEST_PAUSE = 0.5
FIRST_STATION = 250
"""System ids from here up are ground stations by convention."""

_CHUNK = 1 << 18
_LOOKAHEAD = 2 * (STAMP_SIZE + LONGEST_FRAME)
_LATEST_STAMP = 1 << 52  # in the year 2112
_MAGIC = re.compile(b"[\xfd\xfe]")
_TARGETS = {"target_system", "target"}
_stamp_at = struct.Struct(">Q").unpack_from
_ONE_HOP = (mavlink.MAVLINK_MSG_ID_RADIO_STATUS, mavlink.MAVLINK_MSG_ID_RADIO)


class Entry(NamedTuple):
    time: float
    """Seconds from the first entry. It never goes back, and clock jumps are taken out."""
    frame: bytes


class Send(NamedTuple):
    time: float
    side: Side
    """The end that sends."""
    frame: bytes


@dataclass(slots=True)
class Tally:
    """What reading a log met."""

    frames: int = 0
    unknown_frames: int = 0
    """Those of `frames` whose message has no definition here."""
    bad_checksums: int = 0
    stray_bytes: int = 0
    cut_bytes: int = 0
    """The start of an entry that the file's end cut off."""
    clock_jumps: int = 0

    def __str__(self) -> str:
        return (
            f"{self.frames:,} frames read, {self.unknown_frames:,} of them unknown messages; skipped "
            f"{self.bad_checksums:,} frames with a bad checksum, {self.stray_bytes:,} stray bytes, "
            f"{self.cut_bytes:,} bytes of a cut end and {self.clock_jumps:,} clock jumps"
        )


def read(path: Path, tally: Tally | None = None) -> Iterator[Entry]:
    """The frames that a router would accept. Raises MavsecError if the file is unreadable or no log."""
    return map(Entry._make, _read(path, Tally() if tally is None else tally))


def read_crossing(path: Path, tally: Tally) -> Iterator[tuple[float, Side, bytes]]:
    """`crossing(read(path))` in plain tuples, which take a fifth less time."""
    return _crossing(_read(path, tally))


def _read(path: Path, tally: Tally) -> Iterator[tuple[float, bytes]]:
    with explained("read", path), open(os.path.expanduser(path), "rb") as file:
        opening = file.peek(LONGEST_FRAME)
        size = frame_size(opening)
        if size and len(opening) >= size and checksum_holds(opening[:size]):
            raise MavsecError(f"{path} holds MAVLink without times, as a .rlog does; give the .tlog")
        yield from _steady(_entries(file, tally), tally)
    if not tally.frames:
        raise MavsecError(f"{path} is not a telemetry log; give a .tlog file, as ground stations record them")


def _entries(file: BinaryIO, tally: Tally) -> Iterator[tuple[int, bytes]]:
    data, at, more = b"", 0, True
    stray = 0  # bytes since the last whole entry
    while tally.frames or stray < LONGEST_JUNK:
        if more and len(data) - at < _LOOKAHEAD:
            chunk = file.read(_CHUNK)
            data, at, more = data[at:] + chunk, 0, bool(chunk)
            continue
        if at >= len(data):
            break
        start = at + STAMP_SIZE
        end = start + frame_size(data, start)
        in_step = tally.frames and not stray
        if start < end <= len(data) and (in_step or _stamp_at(data, at)[0] < _LATEST_STAMP):
            frame = data[start:end]
            holds = checksum_holds(frame)
            if holds or _same_clock_follows(data, at, end) or (in_step and holds is None and end == len(data)):
                if holds is False:
                    tally.bad_checksums += 1
                elif holds or tally.frames:
                    tally.frames += 1
                    tally.unknown_frames += holds is None
                    yield _stamp_at(data, at)[0], frame
                else:
                    stray += end - at  # only a checksum shows that this file is a log at all
                tally.stray_bytes += stray
                at, stray = end, 0
                continue
        magic = _MAGIC.search(data, start + 1)
        skip = (magic.start() - STAMP_SIZE if magic else len(data) - STAMP_SIZE * more) - at
        at, stray = at + skip, stray + skip
    if stray < STAMP_SIZE + LONGEST_FRAME:
        tally.cut_bytes += stray
    else:
        tally.stray_bytes += stray


def _same_clock_follows(data: bytes, at: int, end: int) -> bool:
    """Whether an entry of about the same time starts at `end`, which fixes the bounds of one without a checksum."""
    if not frame_size(data, end + STAMP_SIZE):
        return False
    (first,), (second,) = _stamp_at(data, at), _stamp_at(data, end)
    return bool(abs(second - first) < CLOCK_JUMP * 1e6)


def _steady(entries: Iterable[tuple[int, bytes]], tally: Tally) -> Iterator[tuple[float, bytes]]:
    elapsed, newest = 0, None
    least, most = round(-CLOCK_JITTER * 1e6), round(CLOCK_JUMP * 1e6)
    for stamp, frame in entries:
        step = 0 if newest is None else stamp - newest
        if not least <= step <= most:
            tally.clock_jumps += 1
            step = 0
        if step >= 0:
            elapsed, newest = elapsed + step, stamp
        yield elapsed / 1e6, frame


def _target_offsets() -> dict[int, int]:
    """Where in each addressed message's payload its target system is."""
    sizes = {"8": 1, "16": 2, "32": 4, "64": 8, "char": 1, "float": 4, "double": 8}
    offsets = {}
    for number, kind in mavlink.mavlink_map.items():
        if _TARGETS.isdisjoint(kind.fieldnames):
            continue
        types = dict(zip(kind.fieldnames, kind.fieldtypes, strict=True))
        offset = 0
        for name, length in zip(kind.ordered_fieldnames, kind.array_lengths, strict=True):
            if name in _TARGETS:
                offsets[number] = offset
                break
            offset += sizes[re.sub(r"u?int|_t.*", "", types[name])] * max(length, 1)
    return offsets


_TARGET_OFFSETS = _target_offsets()


def crossing(entries: Iterable[Entry]) -> Iterator[Send]:
    """The frames that cross the radio, each with the side that sends it.

    A system's heartbeat tells its side, and until then its id does. A radio's own reports, and
    frames addressed to a system on the sender's side, stay where they are.
    """
    return map(Send._make, _crossing(entries))


def _crossing(entries: Iterable[tuple[float, bytes]]) -> Iterator[tuple[float, Side, bytes]]:
    sides: dict[int, Side] = {}
    vehicles: set[int] = set()
    for time, frame in entries:
        number, system = message_id(frame), sender(frame)[0]
        if number in _ONE_HOP:
            continue
        if system not in sides:
            sides[system] = "ground" if system >= FIRST_STATION else "air"
        if number == mavlink.MAVLINK_MSG_ID_HEARTBEAT and system not in vehicles:
            kind, autopilot = payload(frame).ljust(6, b"\0")[4:6]
            if kind == mavlink.MAV_TYPE_GCS:
                sides[system] = "ground"
            elif autopilot != mavlink.MAV_AUTOPILOT_INVALID:
                sides[system] = "air"
                vehicles.add(system)
        if number in _TARGET_OFFSETS:
            target = payload(frame)[_TARGET_OFFSETS[number] :][:1]
            if any(target) and sides.get(target[0]) == sides[system]:
                continue
        yield time, sides[system], frame


def looped(path: Path, skip: int = 0) -> Iterator[Send]:
    """A log's crossing frames, after the first `skip`, and then again from the top for ever. Long pauses are cut."""
    clock = 0.0
    while True:
        previous, before = None, clock
        for time, side, frame in islice(crossing(read(path)), skip, None):
            clock += 0.0 if previous is None else min(time - previous, LONGEST_PAUSE)
            previous = time
            yield Send(clock, side, frame)
        if clock == before and not skip:
            raise MavsecError(f"{path} spans no time, so it cannot be replayed; give a longer log")
        skip = 0


def scaled(sends: Iterable[Send], seconds: float, rate: float) -> list[Send]:
    """The first frames of endless traffic, faster or slower so that they offer `rate` bytes a second for so long."""
    taken: list[Send] = []
    size = 0
    for send in sends:
        if size >= rate * seconds and send.time:
            return [Send(time * seconds / send.time, side, frame) for time, side, frame in taken]
        taken.append(send)
        size += len(send.frame)
    raise ValueError("the traffic ran out")


def schedule(path: Path, seconds: float, rate: float | None = None, start: float = 0.0) -> list[Send]:
    """A stretch of a log to replay, from `start` (a share of its frames) on, and again from the top if it runs out.

    With a `rate`, the log is played faster or slower so that both sides together offer that many bytes a second.
    """
    sends = looped(path, int(start * sum(1 for _ in crossing(read(path)))) if start else 0)
    return list(takewhile(lambda send: send.time < seconds, sends)) if rate is None else scaled(sends, seconds, rate)
