"""Where a SiK with `MAVLINK=1` ends a packet. It goes by start bytes and lengths, and checks no checksum."""

import re
from typing import NamedTuple

_STARTS = {False: re.compile(rb"[\xfd\xfe][\0-\xe1]"), True: re.compile(rb"[\xfd\xfe][\0-\x5d]")}
"""Without ECC and with it: a start byte, and a length with which a signed frame would fit a packet."""
_HEARTBEAT = re.compile(rb"\xfe\x09...\0|\xfd[\0-\x09].....\0\0\0", re.DOTALL)


class Cut(NamedTuple):
    size: int
    awaited: int = 0
    """The length of a frame at the front that is not whole within the packet. The radio first waits for it."""
    heartbeat: bool = False


def _length(data: bytes, at: int, starts: re.Pattern[bytes]) -> int:
    """Of what looks like a frame there, or 0."""
    if not starts.match(data, at):
        return 0
    if data[at] == 0xFE:
        return data[at + 1] + 8
    return data[at + 1] + 12 + 13 * (int.from_bytes(data[at + 2 : at + 3]) & 1)


def cut(waiting: bytes, room: int, ecc: bool) -> Cut:
    starts = _STARTS[ecc]
    limit, end, heartbeat = min(len(waiting), room), 0, False
    while (length := _length(waiting, end, starts)) and end + length <= limit:
        heartbeat |= bool(_HEARTBEAT.match(waiting, end))
        end += length
    if end:
        return Cut(end, heartbeat=heartbeat)
    if length:
        return Cut(limit, awaited=length)
    start = starts.search(waiting)
    return Cut(min(start.start(), limit) if start else limit)
