"""The ways of putting MAVLink on a radio that the experiments compare."""

import hashlib
import math
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

from pymavlink.generator.mavcrc import x25crc

from mavsec.errors import MavsecError
from mavsec.link import Output, Settings
from rfbench.frames import V1, V2, checksum, frame_size, mavlink, message_id, payload, sender
from rfbench.sim import End, Pair, RadioPair, SecurePair

_MARKS = bytes.maketrans(bytes([V1]), bytes([V2]))  # so that one search finds either start byte
_BACKLOG, _CTS_PERIOD = 0.8, 0.004
_URGENT = (mavlink.MAVLINK_MSG_ID_HEARTBEAT, mavlink.MAVLINK_MSG_ID_COMMAND_LONG, mavlink.MAVLINK_MSG_ID_COMMAND_ACK)


class Wire:
    """Frames go straight into the tty, or are dropped when it is full.

    The receiver knows what was sent and so misses no intact frame, which is more than a real parser can do.
    Nothing waits for a poll.
    """

    def __init__(self, end: "End[Wire]", known: Container[bytes]) -> None:
        self._end, self._radio, self._known = end, end.radio, known
        self._heard = b""

    def send(self, frame: bytes, now: float) -> bool:
        if len(frame) <= self._radio.room:
            self._radio.write(frame)
        return False

    def receive(self, data: bytes, now: float) -> bool:
        heard = self._heard + data
        size, marks, self._heard = len(heard), heard.translate(_MARKS), b""
        at = marks.find(V2)
        while at >= 0:
            end = at + (frame_size(heard, at) or 3)
            if end > size:
                self._heard = self._heard or heard[at:]
            elif (frame := heard[at:end]) in self._known:
                self._end.on_frame(frame)
                self._heard, at = b"", end - 1
            at = marks.find(V2, at + 1)
        return False

    def poll(self, now: float) -> Output:
        return Output(b"", [], [], math.inf)


class PacedWire(Wire):
    """With RTS and CTS, so that the radio never overflows.

    Like an autopilot, the sender skips telemetry while most of a second's worth waits, and still sends what is urgent.
    """

    def __init__(self, end: "End[Wire]", known: Container[bytes]) -> None:
        super().__init__(end, known)
        self._queued = b""

    def send(self, frame: bytes, now: float) -> bool:
        waiting = len(self._queued) + self._radio.held
        if waiting < self._radio.profile.rate * _BACKLOG or message_id(frame) in _URGENT:
            self._queued += frame
        return True

    def receive(self, data: bytes, now: float) -> bool:
        super().receive(data, now)
        return True

    def poll(self, now: float) -> Output:
        room = max(min(self._radio.profile.buffer - self._radio.held, self._radio.room), 0)
        data, self._queued = self._queued[:room], self._queued[room:]
        return Output(data, [], [], now + _CTS_PERIOD if self._queued else math.inf)


class Signer:
    """MAVLink 2 signing, under a fixed key. A MAVLink 1 frame becomes MAVLink 2 first, as it must."""

    def __init__(self) -> None:
        self._stamp = 0

    def __call__(self, frame: bytes) -> bytes:
        if frame[0] == V2 and frame[2]:
            return frame
        body = payload(frame).rstrip(b"\0") or b"\0"
        sequence = frame[4] if frame[0] == V2 else frame[2]
        head = bytes([V2, len(body), 1, 0, sequence, *sender(frame)]) + message_id(frame).to_bytes(3, "little")
        self._stamp += 1
        check = checksum(head + body) or x25crc(head[1:] + body).crc.to_bytes(2, "little")
        signed = head + body + check + b"\0" + self._stamp.to_bytes(6, "little")
        return signed + hashlib.sha256(bytes(32) + signed).digest()[:6]


@dataclass(frozen=True)
class Scheme:
    """mavsec if `link` holds its settings, and otherwise bare frames, each passed through what `wrapper` makes."""

    title: str
    link: dict[str, Any] | None = None
    wrapper: Callable[[], Callable[[bytes], bytes]] | None = None
    wire: type[Wire] = Wire

    def connect(self, radios: RadioPair, known: Container[bytes]) -> Pair[Any]:
        """A mavsec link is brought up first, and may fail to come up under heavy loss."""
        if self.link is None:
            return Pair(radios, lambda end: self.wire(end, known), lambda end: self.wire(end, known))
        try:
            pair = SecurePair(radios, Settings(radios.profile, padding=radios.model.padding, **self.link))
        except ValueError as error:
            raise MavsecError(str(error)) from error
        pair.connect(max(30.0, 10_000 / radios.profile.rate))
        return pair


SCHEMES = {
    "plain": Scheme("plain"),
    "signed": Scheme("signed", wrapper=Signer),
    "uncompressed": Scheme("mavsec, uncompressed", {"compression": False}),
    "mavsec": Scheme("mavsec", {}),
}
