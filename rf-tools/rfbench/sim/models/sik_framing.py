"""Where a SiK with `MAVLINK=1` ends a packet. It goes by start bytes and lengths, and checks no checksum."""

import re

_STARTS = {False: re.compile(rb"[\xfd\xfe][\0-\xe1]"), True: re.compile(rb"[\xfd\xfe][\0-\x5d]")}
"""Without ECC and with it: a start byte, and a length with which a signed frame would fit a packet."""
_HEARTBEAT = re.compile(rb"\xfe\x09...\0|\xfd[\0-\x09].....\0\0\0", re.DOTALL)
_HEARTBEAT_SIZE = 9


def cut(waiting: bytes, room: int, ecc: bool) -> tuple[int, int, bool]:
    """The packet's size, the length of a frame that the radio first waits for, and whether a heartbeat is in it.

    It waits for a frame at the front that is not whole within the packet.
    """
    starts, held = _STARTS[ecc], len(waiting)
    limit, end, heartbeat = held if held < room else room, 0, False
    while end < limit and starts.match(waiting, end):
        length = waiting[end + 1] + 8
        if waiting[end] == 0xFD:
            length += 17 if end + 2 < held and waiting[end + 2] & 1 else 4
        if end + length > limit:
            return (end, 0, heartbeat) if end else (limit, length, False)
        if waiting[end + 1] <= _HEARTBEAT_SIZE and _HEARTBEAT.match(waiting, end):
            heartbeat = True
        end += length
    if end:
        return end, 0, heartbeat
    start = starts.search(waiting, 0, limit + 1)
    return start.start() if start else limit, 0, False
