"""One MAVLink frame.

MAVLink 1:  FE length sequence system component id(1)                  payload checksum(2)
MAVLink 2:  FD length incompat compat sequence system component id(3)  payload checksum(2) [signature(13)]
"""

from typing import Any

from mavsec._engine import lib
from mavsec.mavlink.checksum import checksum, find_extra
from mavsec.mavlink.definitions import DEFINITIONS, TABLE, dialect

V1, V2 = 0xFE, 0xFD
SIGNED = 0x01
MAX_SIZE = 280


class Frame:
    """The bytes as they came, and the header's fields. `raw` must be exactly one frame long."""

    __slots__ = ("component", "definition", "end", "message_id", "raw", "sequence", "start", "system")

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        if raw[0] == V2:
            self.sequence, self.system, self.component = raw[4], raw[5], raw[6]
            self.message_id = number = raw[7] + 256 * (raw[8] + 256 * raw[9])
            self.start, self.end = 10, 10 + raw[1]
        else:
            self.sequence, self.system, self.component = raw[2], raw[3], raw[4]
            self.message_id = number = raw[5]
            self.start, self.end = 6, 6 + raw[1]
        self.definition = DEFINITIONS.get(number)

    @property
    def version(self) -> int:
        return 2 if self.raw[0] == V2 else 1

    @property
    def signed(self) -> bool:
        return len(self.raw) > self.end + 2

    @property
    def payload(self) -> bytes:
        return self.raw[self.start : self.end]

    def extra(self) -> int | None:
        """The extra byte that the checksum implies. The frame is intact if it is its message's."""
        return find_extra(self.raw[1 : self.end + 2])

    def target(self) -> tuple[int, int]:
        """The system and component addressed. 0 means all, which is also what a cut trailing zero reads as."""
        definition = self.definition
        if definition is None or definition.target_system is None:
            return 0, 0
        return self._byte(definition.target_system), self._byte(definition.target_component)

    def _byte(self, offset: int | None) -> int:
        return self.raw[self.start + offset] if offset is not None and offset < self.raw[1] else 0

    def renumbered(self, sequence: int) -> bytes:
        """The bytes with another sequence number; unchanged if the frame is signed."""
        if sequence == self.sequence or self.signed:
            return self.raw
        at = 4 if self.raw[0] == V2 else 2
        body = self.raw[:at] + bytes([sequence]) + self.raw[at + 1 : self.end]
        if self.definition:
            return body + checksum(body[1:], self.definition.extra)
        # The CRC is linear, so the change to it is the same whatever the extra byte, and a wrong one stays wrong.
        sums = checksum(body[1:], 0), checksum(self.raw[1 : self.end], 0), self.raw[self.end :]
        return body + bytes(new ^ old ^ own for new, old, own in zip(*sums, strict=True))

    def decode(self) -> Any:
        """pymavlink's message object for an intact frame of a message that it knows. Too slow for every frame."""
        return dialect.MAVLink(None).decode(bytearray(self.raw))


def whole_frame(raw: bytes) -> Frame | None:
    """The frame, if `raw` is exactly one and its checksum is not known to be wrong."""
    rows = TABLE.rows
    return Frame(raw) if lib.mavlink_whole(raw, len(raw), rows, len(rows)) else None
