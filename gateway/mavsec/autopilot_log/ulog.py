"""PX4's `.ulg` files: 16 bytes that end with the time of the start, then messages of size (2), type (1) and content."""

import struct

from mavsec.autopilot_log.format import Format

_MAGIC, _OPENING = b"ULog", 16
_DATA, _DROPOUT, _PARAMETER = b"DOP"
_PASSING = frozenset(b"LCSO")  # texts, marks and dropouts belong to the moment
_TOPIC, _TIME = slice(3, 5), slice(5, 13)


class ULog(Format):
    SUFFIX = ".ulg"

    def __init__(self) -> None:
        super().__init__()
        self._opening = b""
        self._time = b""

    def split(self, data: bytes) -> list[bytes]:
        data, messages, at = self._rest + data, [], 0
        if not self._opening:
            if len(data) < _OPENING or not data.startswith(_MAGIC):
                self._rest = data[:_OPENING]
                return []
            self._opening, at = data[:_OPENING], _OPENING
        while at + 3 <= len(data) and (end := at + 3 + data[at] + 256 * data[at + 1]) <= len(data):
            messages.append(data[at:end])
            self.gaps += data[at + 2] == _DROPOUT
            at = end
        self._rest = data[at:]
        return messages

    def gap(self, seconds: float) -> bytes:
        self.gaps += 1
        self._rest = b""
        return struct.pack("<HBH", 2, _DROPOUT, min(max(round(seconds * 1000), 1), 0xFFFF))

    def note(self, message: bytes) -> None:
        kind = message[2]
        if kind == _DATA:  # a topic that seldom changes would otherwise be missing from a file
            self._keep(message[_TOPIC], message)
            self._time = message[_TIME]
        elif kind == _PARAMETER:
            self._keep((kind, message[4:-4]), message)
        elif kind not in _PASSING:
            self._keep(len(self._kept), message)

    def header(self) -> bytes:
        return self._opening[:8] + (self._time if len(self._time) == 8 else self._opening[8:]) + super().header()
