"""Two gateways joined by several simulated radios at once, in virtual time."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from mavsec.keys import make_pair
from mavsec.link import Bonds, Link, Settings
from rfbench.sim.end import End
from rfbench.sim.pair import Pair
from rfbench.sim.radio_pair import RadioPair


class Gateway:
    """One end of each path."""

    def __init__(self, ends: Sequence[End[Link]]) -> None:
        self.ends = ends
        self.arrivals: list[tuple[float, bytes]] = []
        self.on_frame: Callable[[bytes], object] = lambda frame: self.arrivals.append((ends[0].clock.now, frame))
        for end in ends:
            end.on_frame = lambda frame: self.on_frame(frame)

    def send(self, frame: bytes) -> None:
        for end in self.ends:
            end.send(frame)


class Paths:
    """It stands in for a `Pair`. The radios share one clock, and `standby` holds the places of the paths that are."""

    def __init__(self, radios: Sequence[RadioPair], standby: Sequence[int] = ()) -> None:
        self.radios, self.clock = radios[0], radios[0].clock
        entropy = random.Random(f"{radios[0].seed} links").randbytes
        nodes = make_pair(entropy)
        self.bonds = [Bonds(entropy), Bonds(entropy)]
        """The air's and the ground's. Replace one before rebooting that gateway's ends."""

        def boot(settings: Settings, side: int) -> Callable[[End[Link]], Link]:
            return lambda end: Link(settings, nodes[side], random=entropy, wake=end.wake, bonds=self.bonds[side])

        self.pairs: list[Pair[Link]] = []
        for place, each in enumerate(radios):
            settings = Settings(each.told, padding=each.model.padding)
            pair = Pair(each, boot(replace(settings, standby=place in standby), 0), boot(settings, 1))
            pair.air.receive_filter, pair.ground.receive_filter = (each.model.receive_filter() for _ in range(2))
            self.pairs.append(pair)
        self.air, self.ground = Gateway([x.air for x in self.pairs]), Gateway([x.ground for x in self.pairs])
        self.run = self.clock.run

    @property
    def now(self) -> float:
        return self.clock.now

    def connect(self, timeout: float = 60.0) -> bool:
        deadline = self.now + timeout
        while any(end.link.status(end.now).state != "up" for end in (*self.air.ends, *self.ground.ends)):
            if self.now >= deadline:
                return False
            self.run(0.05)
        return True
