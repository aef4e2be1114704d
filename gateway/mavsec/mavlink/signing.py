"""MAVLink 2 signatures on the gateway's own frames. All other frames keep their senders'."""

import hashlib
import hmac
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from mavsec.mavlink.frame import Frame

Signing = Literal["unsigned", "signed", "no_key", "wrong_key"]
"""How a vehicle signs. With `no_key` or `wrong_key` it ignores the gateway, except on its USB port."""

_ENTER = "give this gateway the passphrase with `mavsec signing-key`"
SIGNING_ADVICE: dict[Signing, str] = {
    "no_key": f"the autopilot signs its MAVLink, and ignores this gateway's unsigned frames; {_ENTER}",
    "wrong_key": f"the autopilot signs its MAVLink with another key than this gateway has; {_ENTER}",
}

_TAG, _STAMP = 6, 6


class Signer:
    """A Pi has no clock, so timestamps follow those of heartbeats whose signatures hold."""

    def __init__(self) -> None:
        self.key: bytes | None = None
        self.vehicles: dict[int, Signing] = {}
        self._stamp = 0

    def hear(self, heartbeat: "Frame") -> None:
        """Takes an autopilot's."""
        raw, state = heartbeat.raw, self._judge(heartbeat)
        if state == "signed":
            self._stamp = max(self._stamp, int.from_bytes(raw[-_TAG - _STAMP : -_TAG], "little"))
        self.vehicles[heartbeat.system] = state

    def _judge(self, heartbeat: "Frame") -> Signing:
        if not heartbeat.signed:
            return "unsigned"
        if self.key is None:
            return "no_key"
        return "signed" if hmac.compare_digest(self._tag(heartbeat.raw[:-_TAG]), heartbeat.raw[-_TAG:]) else "wrong_key"

    @property
    def wanted(self) -> bool:
        return self.key is not None and "signed" in self.vehicles.values()

    def sign(self, frame: bytes) -> bytes:
        self._stamp += 1
        frame += b"\0" + (self._stamp % (1 << 8 * _STAMP)).to_bytes(_STAMP, "little")
        return frame + self._tag(frame)

    def _tag(self, signed: bytes) -> bytes:
        return hashlib.sha256((self.key or b"") + signed).digest()[:_TAG]
