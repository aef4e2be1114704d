"""What has become of the corrections. No I/O and no clock.

Few receivers tell their corrections' age, so the vehicle's gateway tells the sender what it has passed on. A receipt is
a TUNNEL frame of payload type 0xB5EE:

    version (1) | RTCM messages that came whole, modulo 65,536 (2) | CRC of the newest observations (3)

The sender finds that CRC among what it sent, so the age rests on its own clock, however late a receipt is.
"""

import struct
from collections import deque
from typing import NamedTuple

from mavsec.rtk import rtcm

PAYLOAD_TYPE, VERSION = 0xB5EE, 1
WINDOW = 10.0
"""Seconds over which rates and shares are taken."""
MAX_REMEMBERED = 4096

_TUNNEL = struct.Struct("<HBBBBH3s")
_SIZE = 6


class Receipt(NamedTuple):
    messages: int
    crc: bytes

    def payload(self, to: tuple[int, int]) -> bytes:
        return _TUNNEL.pack(PAYLOAD_TYPE, *to, _SIZE, VERSION, self.messages % 0x10000, self.crc)

    @classmethod
    def read(cls, payload: bytes) -> "Receipt | None":
        kind, _, _, _, version, messages, crc = _TUNNEL.unpack_from(payload.ljust(_TUNNEL.size, b"\0"))
        return cls(messages, crc) if (kind, version) == (PAYLOAD_TYPE, VERSION) else None


class Arrivals:
    """The corrections that pass through this gateway."""

    def __init__(self) -> None:
        self.receipt: Receipt | None = None
        self.heard: float | None = None
        """When the newest observations came."""
        self._framer = rtcm.Framer()
        self._messages = 0

    def hear(self, payload: bytes, now: float) -> None:
        """Takes a GPS_RTCM_DATA's."""
        for message in self._framer.feed(rtcm.carried(payload)):
            self._messages += 1
            if rtcm.is_observation(message):
                self.receipt, self.heard = Receipt(self._messages, message[-3:]), now


class _Sent(NamedTuple):
    at: float
    serial: int
    number: int
    size: int
    crc: bytes


class Ledger:
    """The messages that this gateway has sent, and how far each vehicle has confirmed them."""

    def __init__(self) -> None:
        self.messages = 0
        self.observed: float | None = None
        self.base_heard: float | None = None
        self.began: float | None = None
        self._sent: deque[_Sent] = deque(maxlen=MAX_REMEMBERED)
        self._confirmed: dict[int, deque[tuple[_Sent, int]]] = {}

    def add(self, message: bytes, now: float) -> None:
        if not self._sent or now - self._sent[-1].at > WINDOW:
            self.began = now
        self.messages += 1
        self._sent.append(_Sent(now, self.messages, rtcm.number(message), len(message), message[-3:]))
        if rtcm.is_observation(message):
            self.observed = now
        elif rtcm.number(message) in rtcm.BASE_POSITION:
            self.base_heard = now

    def confirm(self, system: int, receipt: Receipt) -> None:
        sent = next((each for each in reversed(self._sent) if each.crc == receipt.crc), None)
        history = self._confirmed.setdefault(system, deque(maxlen=64))
        if sent is None or (history and sent.serial <= history[-1][0].serial):
            return
        if history and (receipt.messages - history[-1][1]) % 0x10000 > sent.serial - history[-1][0].serial:
            history.clear()  # its gateway has restarted
        history.append((sent, receipt.messages))
        while len(history) > 2 and sent.at - history[1][0].at >= WINDOW:
            history.popleft()

    def age(self, system: int, now: float) -> float | None:
        return now - history[-1][0].at if (history := self._confirmed.get(system)) else None

    def arriving(self, system: int) -> float | None:
        if not (history := self._confirmed.get(system)):
            return None
        (first, before), (last, after) = history[0], history[-1]
        return (after - before) % 0x10000 / (last.serial - first.serial) if last.at - first.at >= WINDOW / 2 else None

    def rates(self, now: float) -> tuple[dict[str, float], float]:
        """Bytes a second by message number, and epochs a second."""
        period = max(min(now - (self.began or now), WINDOW), 1.0)
        sizes: dict[int, list[int]] = {}
        for sent in reversed(self._sent):
            if now - sent.at >= period:
                break
            sizes.setdefault(sent.number, []).append(sent.size)
        epochs = min((len(each) for number, each in sizes.items() if number in rtcm.OBSERVATIONS), default=0)
        return {str(number): sum(each) / period for number, each in sorted(sizes.items())}, epochs / period
