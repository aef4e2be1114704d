"""ArduPilot's `.bin` files. A message is A3 95, its type, and fields that a FMT message has defined for that type."""

import struct

from mavsec.autopilot_log.format import Format

_MAGIC = b"\xa3\x95"
_FMT, _FMT_SIZE = 128, 89
_FIELDS = 11  # where they begin, after the magic, the type and the time
_IDENTITY = {
    b"FMTU": slice(_FIELDS, _FIELDS + 1),
    b"UNIT": slice(_FIELDS, _FIELDS + 1),
    b"MULT": slice(_FIELDS, _FIELDS + 1),
    b"PARM": slice(_FIELDS, _FIELDS + 16),
    b"CMD": slice(_FIELDS + 2, _FIELDS + 4),
    b"ORGN": slice(_FIELDS, _FIELDS + 1),
    b"VER": slice(0),
    b"MODE": slice(0),
}
"""The messages that a file begins with, and the field that tells one of them from another."""
_BANNER = 8  # the first texts name the firmware, from which tools tell the kind of vehicle
_TEXT_SIZE = _FIELDS + 64
_DROPPED = slice(_FIELDS + 4, _FIELDS + 8)  # in DMS: messages for which the autopilot had no room
_MANY = 20  # within a second. It loses single ones whenever two of its threads log at once.


class DataFlash(Format):
    SUFFIX = ".bin"

    def __init__(self) -> None:
        super().__init__()
        self._sizes = {_FMT: _FMT_SIZE}
        self._names: dict[int, bytes] = {}
        self._in_step = True
        self._texts = 0
        self._time = bytes(8)

    def split(self, data: bytes) -> list[bytes]:
        data, messages, at = self._rest + data, [], 0
        while at + 3 <= len(data):
            size = self._sizes.get(data[at + 2], 0) if data.startswith(_MAGIC, at) else 0
            if at + size + (0 if self._in_step else 2) > len(data):
                break
            if size and (self._in_step or data.startswith(_MAGIC, at + size)):
                messages.append(data[at : at + size])
                self._learn(messages[-1])
                self._in_step = True
            else:
                self.gaps += self._in_step
                self._in_step, size = False, 1
            at += size
        self._rest = data[at:]
        return messages

    def gap(self, seconds: float) -> bytes:
        self.gaps += 1
        self._rest, self._in_step = b"", False
        kind = next((kind for kind, name in self._names.items() if name == b"MSG"), None)
        if kind is None or self._sizes[kind] != _TEXT_SIZE:
            return b""
        return struct.pack("<2sB8s64s", _MAGIC, kind, self._time, b"mavsec: log data is missing here")

    def note(self, message: bytes) -> None:
        name = self._names.get(message[2], b"")
        if message[2] == _FMT:
            self._keep(message[3], message)
        elif name in _IDENTITY:
            self._keep((name, message[_IDENTITY[name]]), message)
        elif name == b"MSG" and self._texts < _BANNER:
            self._texts += 1
            self._keep((name, self._texts), message)

    def _learn(self, message: bytes) -> None:
        name = self._names.get(message[2])
        if message[2] == _FMT:
            if message[3] != _FMT and message[4] >= 3:
                self._sizes[message[3]], self._names[message[3]] = message[4], message[5:9].rstrip(b"\0")
        elif name == b"DMS":
            before, self.skipped = self.skipped, max(self.skipped, int.from_bytes(message[_DROPPED], "little"))
            self.gaps += self.skipped - before >= _MANY
        elif name in (b"ATT", b"IMU", b"PARM"):
            self._time = message[3:_FIELDS]
