"""The frames that a gateway says to an autopilot, signed if the autopilot signs with the gateway's key."""

from mavsec.mavlink.checksum import checksum
from mavsec.mavlink.definitions import DEFINITIONS, IDS
from mavsec.mavlink.frame import SIGNED, V2
from mavsec.mavlink.signing import Signer

AIR_COMPONENT, GROUND_COMPONENT = 98, 99
"""From the range for private use."""
LOG_STREAMS = frozenset(IDS[name] for name in ("REMOTE_LOG_DATA_BLOCK", "LOGGING_DATA", "LOGGING_DATA_ACKED"))


class Voice:
    """One component, which numbers its frames."""

    def __init__(self, system: int, component: int, signer: Signer | None = None) -> None:
        self.system, self.component = system, component
        self._signer = signer
        self._sequence = 0

    def say(self, message_id: int, payload: bytes) -> bytes:
        signer = self._signer if self._signer and self._signer.wanted else None
        payload = payload.rstrip(b"\0") or b"\0"
        header = bytes([V2, len(payload), SIGNED if signer else 0, 0, self._sequence, self.system, self.component])
        frame = header + message_id.to_bytes(3, "little") + payload
        frame += checksum(frame[1:], DEFINITIONS[message_id].extra)
        self._sequence = (self._sequence + 1) % 256
        return signer.sign(frame) if signer else frame
