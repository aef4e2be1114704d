"""The last gate for a frame, whichever service or path carried it: at most once, in order, and young."""

from array import array
from collections.abc import Hashable, Sequence
from operator import itemgetter

from mavsec.link.counters import Counters
from mavsec.link.limits import FRAME_WINDOW
from mavsec.link.queue import kinds
from mavsec.link.queue.kinds import AGE_LIMITS, Kind

_REQUESTS = (Kind.COMMAND, Kind.WRITE, Kind.DIALOGUE)
_AUTOPILOT_AND_MODE, _NO_AUTOPILOT, _ARMED = ((5, 7),), 8, 0x80


class Delivery:
    def __init__(self, uplink: bool, version: int) -> None:
        self._uplink, self._version = uplink, version
        self._seen = array("q", [-1]) * FRAME_WINDOW  # each number at its own place
        self._highest = -1
        self._newest: dict[Hashable, int] = {}
        self._armed: set[bytes] = set()
        self._offers: list[tuple[int, bytes, Sequence[float]]] = []

    @property
    def armed(self) -> bool:
        """As the last heartbeat of any of the peer's autopilots said."""
        return bool(self._armed)

    def offer(self, frame: bytes, number: int, ages: Sequence[float]) -> None:
        """`ages` holds the frame's greatest possible age for each Expiry."""
        self._offers.append((number, frame, ages))

    def release(self, counters: Counters) -> tuple[list[bytes], list[tuple[bytes, int]]]:
        """Of one record's offers, the frames that pass, and the requests among them with their message ids."""
        frames: list[bytes] = []
        requests: list[tuple[bytes, int]] = []
        for number, frame, ages in sorted(self._offers, key=itemgetter(0)):
            if passed := self._judge(frame, number, ages, counters):
                frames.append(frame)
                if passed[1] in _REQUESTS:
                    requests.append((frame, passed[0]))
        self._offers.clear()
        return frames, requests

    def _judge(self, frame: bytes, number: int, ages: Sequence[float], counters: Counters) -> tuple[int, Kind] | None:
        """The message id and kind of a frame that passes."""
        if number <= self._highest - FRAME_WINDOW or self._seen[number % FRAME_WINDOW] == number:
            return None
        sender, message, signed = kinds.header(frame)
        meaning = kinds.meaning(frame, message, self._uplink)
        expiry = meaning.expiry if self._version > 1 else meaning.expiry_1
        if ages[expiry] > AGE_LIMITS[expiry]:  # a copy in a datagram, which has a stamp of its own, may still pass
            counters.dropped["stale"] += 1
            return None
        self._seen[number % FRAME_WINDOW], self._highest = number, max(number, self._highest)
        totals = counters.totals
        totals.received_frames += 1
        totals.received_frame_bytes += len(frame)
        if (order := kinds.order_of(frame, sender, message, signed, meaning.kind)) is not None:
            if self._newest.get(order, -1) > number:
                counters.dropped["overtaken"] += 1
                return None
            self._newest[order] = number
            if len(self._newest) > 2 * FRAME_WINDOW:
                self._newest = {key: n for key, n in self._newest.items() if n > self._highest - FRAME_WINDOW}
        if meaning.kind is Kind.HEARTBEAT:
            autopilot, mode = kinds.fields(frame, _AUTOPILOT_AND_MODE)
            (self._armed.add if autopilot != _NO_AUTOPILOT and mode & _ARMED else self._armed.discard)(sender)
        return message, meaning.kind
