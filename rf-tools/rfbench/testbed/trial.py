"""Playing traffic through a scheme, and finding out what became of each frame."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from rfbench.frames import message_id, sender
from rfbench.logs import Send, Side
from rfbench.sim import RadioPair
from rfbench.testbed.schemes import Scheme

TTY_BUFFER = 4096


@dataclass(slots=True, eq=False)
class Fate:
    time: float
    side: Side
    frame: bytes
    wire: bytes
    """The frame as the scheme sends it."""
    delay: float | None = None
    """None if it never arrived."""


class Trial:
    """Memory is bounded by what is in flight, however long the traffic."""

    def __init__(self, scheme: Scheme, radios: RadioPair) -> None:
        self.on_arrival: Callable[[Fate], object] = lambda fate: None
        self._fates: deque[Fate] = deque()
        self._in_flight: dict[bytes, list[Fate]] = {}
        self._newest: dict[tuple[tuple[int, int], int], float] = {}
        self._wrap = scheme.wrapper() if scheme.wrapper else bytes
        self.pair = scheme.connect(radios, self._in_flight)
        self.pair.air.on_frame = self.pair.ground.on_frame = self._arrived
        self._start = self._last_arrival = self.pair.now
        self._missing = 0
        self._quiet = 2.5 + 600 / radios.profile.rate
        self._horizon = 20 + 2 * TTY_BUFFER / radios.profile.rate

    def play(self, sends: Iterable[Send]) -> Iterator[Fate]:
        """Yields each frame's fate, in the order of sending, once it is sure."""
        clock, fates = self.pair.clock, self._fates
        for time, side, frame in sends:
            if self._start + time > clock.now:
                clock.run_to(self._start + time)
            self._send(time, side, frame)
            while fates[0].time < time - self._horizon:
                yield self._settle(fates.popleft())
        self._last_arrival = clock.now
        while self._missing and clock.now < self._last_arrival + self._quiet:
            clock.run(0.1)
        yield from map(self._settle, fates)

    def send(self, side: Side, frame: bytes) -> Fate:
        """One more frame, now, such as an answer to one that has arrived. `play` yields its fate too."""
        return self._send(self.pair.now - self._start, side, frame)

    def _send(self, time: float, side: Side, frame: bytes) -> Fate:
        fate = Fate(time, side, frame, self._wrap(frame))
        self._fates.append(fate)
        self._in_flight.setdefault(fate.wire, []).append(fate)
        self._missing += 1
        (self.pair.air if side == "air" else self.pair.ground).send(fate.wire)
        return fate

    def _settle(self, fate: Fate) -> Fate:
        if fate.delay is None:
            self._forget(fate)
        return fate

    def _forget(self, fate: Fate) -> None:
        copies = self._in_flight[fate.wire]
        copies.remove(fate)
        self._missing -= 1
        if not copies:
            del self._in_flight[fate.wire]

    def _arrived(self, wire: bytes) -> None:
        """Equal bytes recur when a sequence number wraps. Streams keep their order, which tells the copies apart."""
        if copies := self._in_flight.get(wire):
            stream = sender(wire), message_id(wire)
            newest = self._newest.get(stream, 0.0)
            fate = next((copy for copy in copies if copy.time >= newest), copies[-1])
            self._forget(fate)
            self._newest[stream] = max(newest, fate.time)
            self._last_arrival = self.pair.now
            fate.delay = self._last_arrival - self._start - fate.time
            self.on_arrival(fate)
