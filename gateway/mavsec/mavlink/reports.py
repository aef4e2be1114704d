"""The frames that a gateway says itself."""

import struct
from typing import NamedTuple

from mavsec.mavlink.checksum import checksum
from mavsec.mavlink.definitions import DEFINITIONS, IDS, RADIO_STATUS, dialect
from mavsec.mavlink.frame import V1, V2

UNKNOWN = 255


class Levels(NamedTuple):
    rssi: int = UNKNOWN
    remote_rssi: int = UNKNOWN
    noise: int = UNKNOWN
    remote_noise: int = UNKNOWN


class Reporter:
    """Numbers its frames, so each listener needs a reporter of its own to see no gaps."""

    def __init__(self, sender: tuple[int, int]) -> None:
        self.sender = sender
        self._sequence = 0

    def radio_status(self, txbuf: int, errors: int, repaired: int, version: int, levels: Levels | None = None) -> bytes:
        rssi, remote_rssi, *noise = levels or Levels()
        payload = struct.pack("<HH5B", errors & 0xFFFF, repaired & 0xFFFF, rssi, remote_rssi, txbuf, *noise)
        return self._frame(RADIO_STATUS, payload, version)

    def status_text(self, text: str, warning: bool, version: int) -> bytes:
        severity = dialect.MAV_SEVERITY_WARNING if warning else dialect.MAV_SEVERITY_NOTICE
        return self._frame(IDS["STATUSTEXT"], struct.pack("<B50s", severity, text.encode("ascii", "replace")), version)

    def _frame(self, message_id: int, payload: bytes, version: int) -> bytes:
        if version == 1:
            header = bytes([V1, len(payload), self._sequence, *self.sender, message_id])
        else:
            payload = payload.rstrip(b"\0")
            header = bytes([V2, len(payload), 0, 0, self._sequence, *self.sender, message_id, 0, 0])
        self._sequence = (self._sequence + 1) % 256
        return header + payload + checksum(header[1:] + payload, DEFINITIONS[message_id].extra)
