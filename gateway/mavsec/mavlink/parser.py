"""Finds MAVLink frames among bytes that may also hold noise and cut frames. core/mavlink/parser.c has the rules."""

from typing import Any

from mavsec._engine import ffi, lib
from mavsec.mavlink.definitions import TABLE
from mavsec.mavlink.frame import Frame

MAX_LEARNED: int = lib.MAVLINK_MAX_LEARNED

_STREAM, _DATAGRAM, _SILENCE = lib.MAVLINK_STREAM, lib.MAVLINK_DATAGRAM, lib.MAVLINK_SILENCE
_scan, _whole = lib.mavlink_scan, lib.mavlink_whole


class Parser:
    """The bytes of one sender. It holds fewer than two frames' worth between calls, and reads no clock."""

    __slots__ = ("_edges", "_kept", "_room", "_state", "held", "skipped")

    def __init__(self) -> None:
        self.skipped = 0
        """Bytes that belonged to no frame."""
        self.held = 0
        """Bytes that wait for more input. If no frame follows in the time that one takes, call `release`."""
        self._kept = b""
        self._state: Any = ffi.new("mavlink_parser *")
        self._edges, self._room = ffi.NULL, 0

    def feed(self, data: bytes, _input: int = _STREAM) -> list[Frame]:
        """The frames that these bytes of a stream complete."""
        data = self._kept + data
        size, state, rows = len(data), self._state, TABLE.rows
        if size > self._room:
            self._edges, self._room = ffi.new("uint32_t[]", 4 * size // lib.MAVLINK_MIN_FRAME), 2 * size
        count = _scan(self._edges, state, _input, data, size, rows, len(rows))
        self.skipped += state.skipped
        if kept := state.kept:
            self._kept, self.held = data[-kept:], state.held
        else:
            self._kept, self.held = b"", 0
        if count < 2:
            return [Frame(data[self._edges[0] : self._edges[1]])] if count else []
        edges = iter(ffi.unpack(self._edges, 2 * count))
        return [Frame(data[start : next(edges)]) for start in edges]

    def feed_datagram(self, data: bytes) -> list[Frame]:
        """The same for a datagram. It usually holds whole frames, but serial bridges cut anywhere."""
        rows = TABLE.rows
        if not self._kept and _whole(data, len(data), rows, len(rows)):  # as nearly always
            frame = Frame(data)
            if frame.definition and len(data) == frame.end + 2:
                return [frame]
        return self.feed(data, _DATAGRAM)

    def release(self) -> list[Frame]:
        """The frames that wait behind a header whose own frame never came. A frame that is only slow stays held."""
        return self.feed(b"", _SILENCE)
