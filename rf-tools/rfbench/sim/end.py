"""One end of a simulated link: the host that runs a link on a radio, as the daemon does in real time."""

import math
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from mavsec.link import Event, Output
from rfbench.sim.native import Timer
from rfbench.sim.radio import Radio

_MOST_POLLS_AT_ONCE = 10_000


class Polled(Protocol):
    @property
    def data(self) -> bytes: ...
    @property
    def frames(self) -> Sequence[bytes]: ...
    @property
    def events(self) -> Sequence[Event]: ...
    @property
    def deadline(self) -> float: ...


class Carrier(Protocol):
    """Whatever carries frames over a radio the way `mavsec.link.Link` does. A result of False spares it a poll."""

    def send(self, frame: bytes, now: float, /) -> object: ...
    def receive(self, data: bytes, now: float, /) -> object: ...
    def poll(self, now: float, /) -> Polled: ...


C = TypeVar("C", bound=Carrier)


class End(Generic[C]):
    """`boot` makes the link, at the start and after each reboot.

    Frames and events gather in `arrivals` and `events`, with their times, unless `on_frame` or `on_event` is set.
    """

    def __init__(self, radio: Radio, boot: "Callable[[End[C]], C]", uptime: float = 0.0, drift: float = 0.0) -> None:
        self.radio = radio
        self.clock = radio.clock
        self.arrivals: list[tuple[float, bytes]] = []
        self.events: list[tuple[float, Event]] = []
        self.on_frame: Callable[[bytes], object] = lambda frame: self.arrivals.append((self.clock.now, frame))
        self.on_event: Callable[[Event], object] = lambda event: self.events.append((self.clock.now, event))
        self.on_steer: Callable[[], object] = lambda: None
        self.receive_filter: Callable[[bytes], bytes] = bytes
        self.boot = boot
        self.boots = 0
        self._speed = 1 + drift
        self._poll_timer = Timer(self.clock, self._poll)
        self._boot_timer = Timer(self.clock, self._start)
        self._uptime = uptime
        self._last_poll, self._polls_at_once = -math.inf, 0
        radio.on_receive = self._receive
        self._start()

    @property
    def now(self) -> float:
        """This host's own monotonic clock, which starts again at a reboot and may drift."""
        return self._read_clock()

    @property
    def frames(self) -> list[bytes]:
        return [frame for _, frame in self.arrivals]

    def send(self, frame: bytes) -> None:
        if self.running and self.link.send(frame, self._read_clock()) is not False:
            self._poll_timer.set(self.clock.now)

    def wake(self) -> None:
        """Polls the link before time moves on. Call it after using `link` directly."""
        self._poll_timer.set(self.clock.now)

    def reboot(self, downtime: float = 0.0) -> None:
        """Forgets everything, and is deaf for `downtime` seconds. The radio still sends what it was given."""
        self.running = False
        self._uptime = 0.0
        self._poll_timer.cancel()
        self._boot_timer.set(self.clock.now + downtime)

    def _read_clock(self) -> float:
        return self._uptime + (self.clock.now - self._booted) * self._speed

    def _start(self) -> None:
        self._booted = self.clock.now
        self.boots += 1
        self.link: C = self.boot(self)
        self.running = True
        self.wake()

    def _receive(self, data: bytes) -> None:
        if self.running and self.link.receive(self.receive_filter(data), self._read_clock()) is not False:
            self._poll_timer.set(self.clock.now)

    def _poll(self) -> None:
        if not self.running:
            return
        time, now = self.clock.now, self._read_clock()
        if time > self._last_poll + 1e-3:
            self._last_poll, self._polls_at_once = time, 1
        else:
            self._polls_at_once += 1
            if self._polls_at_once > _MOST_POLLS_AT_ONCE:
                raise RuntimeError(f"the {self.radio.name} link keeps asking to be polled at {time:.6f} s")
        out = self.link.poll(now)
        wait, data = out.deadline - now, out.data
        # A nanosecond late, so that rounding never wakes the link before its deadline.
        self._poll_timer.set((time + wait / self._speed if wait > 0.0 else time) + 1e-9)
        if data and self.radio.write(data) < len(data):
            raise RuntimeError(f"the {self.radio.name} link wrote more than its tty holds")
        if isinstance(out, Output) and out.steers:
            self.on_steer()
        for event in out.events:
            self.on_event(event)
        for frame in out.frames:
            self.on_frame(frame)
