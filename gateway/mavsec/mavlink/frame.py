"""One MAVLink frame.

MAVLink 1:  FE length sequence system component id(1)                  payload checksum(2)
MAVLink 2:  FD length incompat compat sequence system component id(3)  payload checksum(2) [signature(13)]
"""

from typing import Any

from mavsec.mavlink.checksum import checksum, find_extra
from mavsec.mavlink.definitions import DEFINITIONS, dialect

V1, V2 = 0xFE, 0xFD
SIGNED = 0x01
SIGNATURE_SIZE = 13
MAX_SIZE = 280


class Frame:
    """The bytes as they came, and the header's fields. `raw` must be exactly one frame long."""

    __slots__ = ("component", "definition", "end", "message_id", "raw", "sequence", "start", "system")

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        if raw[0] == V2:
            self.sequence, self.system, self.component = raw[4], raw[5], raw[6]
            self.message_id = raw[7] | raw[8] << 8 | raw[9] << 16
            self.start = 10
        else:
            self.sequence, self.system, self.component = raw[2], raw[3], raw[4]
            self.message_id = raw[5]
            self.start = 6
        self.end = self.start + raw[1]
        self.definition = DEFINITIONS.get(self.message_id)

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


def frame_size(data: bytes, at: int = 0) -> int:
    """The size of the frame whose first three bytes are at `at`, or 0 if none can start so."""
    if data[at] == V1:
        return data[at + 1] + 8
    if data[at] == V2 and data[at + 2] <= SIGNED:  # any other incompatibility flag is unknown
        return data[at + 1] + 12 + SIGNATURE_SIZE * data[at + 2]
    return 0


def whole_frame(raw: bytes) -> Frame | None:
    """The frame, if `raw` is exactly one and its checksum is not known to be wrong."""
    if len(raw) < 8 or frame_size(raw) != len(raw):
        return None
    frame = Frame(raw)
    return frame if frame.definition is None or frame.extra() == frame.definition.extra else None
