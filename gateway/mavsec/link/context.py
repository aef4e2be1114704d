"""What all parts of one link share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mavsec.ciphers import CipherFactory
from mavsec.futures import Tasks
from mavsec.handshake import Handshaker
from mavsec.keys import Node
from mavsec.link.counters import Counters
from mavsec.link.limits import WIRE_VERSION
from mavsec.link.path.record import Feature, Setup
from mavsec.link.settings import Settings
from mavsec.link.status import Event, EventKind

if TYPE_CHECKING:
    from mavsec.link.medium.floor import Seat
    from mavsec.link.session.bond import Bonds


@dataclass
class Context:
    settings: Settings
    node: Node
    handshaker: Handshaker
    cipher: CipherFactory
    random: Callable[[int], bytes]
    tasks: Tasks
    bonds: "Bonds"
    seat: "Seat | None"
    counters: Counters = field(default_factory=Counters)
    events: list[Event] = field(default_factory=list)
    heard_at: float | None = None
    greeted_at: float | None = None
    features: Feature = Feature.CODEC | Feature.SHARDS
    updates: bool = False
    """Whether a session may be opened for the fleet's update alone."""
    source: Hashable = None
    """Where the unit that is being read came from."""
    now: float = 0.0
    """The caller's latest time. Work that resumes after a late answer reads it here."""

    @property
    def initiates(self) -> bool:
        return self.node.certificate.role == "ground"

    def setup(self, slot: int) -> Setup:
        wishes = Feature.STANDBY * self.settings.standby | Feature.SHARED * bool(self.seat)
        return Setup(WIRE_VERSION, self.features | wishes, slot, self.bonds.incarnation)

    def report(self, kind: EventKind, text: str) -> None:
        self.events.append(Event(kind, text))

    def chance(self) -> float:
        return self.random(1)[0] / 256
