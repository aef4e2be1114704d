"""Any number of transparent packet radios on one channel: a ground, and vehicles that may not hear each other."""

import math
from collections.abc import Callable, Sequence

from mavsec.link.profile import Profile
from mavsec.radios import MODELS
from rfbench.sim.clock import Clock
from rfbench.sim.faults import Faults
from rfbench.sim.radio import Packet, Radio


class NetRadio(Radio):
    """A packet is lost to each listener that is sending itself, or that hears another packet at the same time."""

    def __init__(self, name: str, clock: Clock, profile: Profile, faults: Faults, seed: int) -> None:
        super().__init__(name, clock, profile, faults, seed)
        self.neighbours: list[NetRadio] = []
        """Those within range. The first is the one by which `counters` and taps judge a packet."""
        self._jammed: set[NetRadio] = set()  # listeners at which the packet on the air has collided
        self._away_until = -math.inf

    def leave(self, seconds: float) -> None:
        """Out of everyone's range for so long."""
        self._away_until = max(self._away_until, self.clock.now + seconds)

    @property
    def _audible(self) -> bool:
        packet = self._on_air
        return packet is not None and packet.end > self.clock.now and packet.start >= self._away_until

    def _transmit(self, data: bytes) -> None:
        now, counters, duration = self.clock.now, self.counters, self._air_time(len(data))
        self._on_air, self._jammed = Packet(self.name, now, now + duration, data), set()
        for listener in self.neighbours if self._audible and self.faults.collisions else ():
            if listener._audible:
                self._jammed.add(listener)
                listener._jammed.add(self)
            for other in listener.neighbours:
                if other is not self and other._audible:
                    self._jammed.add(listener)
                    other._jammed.add(listener)
        counters.packets += 1
        counters.air_bytes += len(data)
        counters.air_time += duration
        self.clock.at(now + duration, self._land)

    def _land(self) -> None:
        packet, self._on_air = self._on_air, None
        assert packet
        silenced = packet.start < max(self._outage_ends, self._away_until)
        heard = [
            listener
            for listener in self.neighbours
            if not (silenced or listener in self._jammed or packet.start < listener._away_until)
            and self._random.random() >= self.faults.loss
        ]
        packet.collided, packet.lost = self.neighbours[0] in self._jammed, self.neighbours[0] not in heard
        self.counters.lost += packet.lost
        self.counters.collided += packet.collided
        for tap in self.taps:
            tap(packet)
        for listener in heard:
            self.counters.overflow += listener.output.offer(packet.data)
        self._plan()


class RadioNet:
    """With `hidden`, the vehicles hear only the ground. Of the faults, `loss` and `collisions` apply."""

    def __init__(
        self,
        vehicles: Sequence[str],
        model: str = "srf",
        profile: Profile | None = None,
        faults: Faults | None = None,
        hidden: bool = True,
        seed: int = 0,
        clock: Clock | None = None,
    ) -> None:
        self.model = MODELS[model]
        self.profile = profile or self.model.profile()
        self.faults, self.seed, self.clock = faults or Faults(), seed, clock or Clock()
        self.named = {
            name: NetRadio(name, self.clock, self.profile, self.faults, seed) for name in ("ground", *vehicles)
        }
        self.ground, *self.vehicles = self.named.values()
        self.ground.neighbours = self.vehicles
        for radio in self.vehicles:
            radio.neighbours = [self.ground, *(other for other in self.vehicles if other is not radio and not hidden)]

    def tap(self, listener: Callable[[Packet], object]) -> None:
        """Calls `listener` at the end of every transmission, lost ones included."""
        for radio in self.named.values():
            radio.taps.append(listener)
