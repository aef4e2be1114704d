"""Two ends joined by simulated radios, in virtual time."""

import random
from collections.abc import Callable
from typing import Generic

from mavsec.keys import Node, make_pair
from mavsec.link import Link, Settings
from rfbench.sim.end import C, End
from rfbench.sim.plain import Plain
from rfbench.sim.radio_pair import RadioPair


class Pair(Generic[C]):
    """`air` and `ground` each make their end's link. The ends' clocks start apart; the air's gains `drift`."""

    def __init__(
        self, radios: RadioPair, air: Callable[[End[C]], C], ground: Callable[[End[C]], C], drift: float = 0.0
    ) -> None:
        self.radios = radios
        self.clock = radios.clock
        self.air = End(radios.air, air, uptime=17.3, drift=drift)
        self.ground = End(radios.ground, ground, uptime=4321.9)

    @property
    def now(self) -> float:
        return self.clock.now

    def run(self, seconds: float) -> None:
        self.clock.run(seconds)

    def run_until(self, done: Callable[[], object], timeout: float = 60.0) -> bool:
        """Whether `done()` came to hold within `timeout` seconds. It is asked after every event."""
        return self.clock.run_until(done, timeout)


def _is_up(end: End[Link]) -> bool:
    """A whole status is dear, so it is not asked of a link without a peer."""
    return end.running and end.link.correspondent is not None and end.link.status(end.now).state == "up"


class SecurePair(Pair[Link]):
    """Two mavsec links. Keys and randomness follow the radios' seed, and the settings default to the model's."""

    def __init__(
        self,
        radios: RadioPair,
        settings: Settings | None = None,
        ground_settings: Settings | None = None,
        nodes: tuple[Node, Node] | None = None,
        drift: float = 0.0,
    ) -> None:
        entropy = random.Random(f"{radios.seed} links").randbytes
        self.settings = settings or Settings(radios.told, padding=radios.model.padding)
        self.nodes = nodes or make_pair(entropy)

        def boot(settings: Settings, node: Node) -> Callable[[End[Link]], Link]:
            return lambda end: Link(settings, node, random=entropy, wake=end.wake)

        air, ground = boot(self.settings, self.nodes[0]), boot(ground_settings or self.settings, self.nodes[1])
        super().__init__(radios, air, ground, drift)
        for end in (self.air, self.ground):
            end.receive_filter = radios.model.receive_filter()

    def connect(self, timeout: float = 60.0) -> bool:
        """Runs until both ends are up, and says whether they came up in time."""
        deadline = self.now + timeout
        while not (_is_up(self.air) and _is_up(self.ground)):
            if self.now >= deadline:
                return False
            self.run(0.01)
        return True


class PlainPair(Pair[Plain]):
    """Plain MAVLink on the same radios, for comparison."""

    def __init__(self, radios: RadioPair) -> None:
        super().__init__(radios, Plain, Plain)
