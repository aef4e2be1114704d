"""One party to the routing: a radio's link, a serial device, or one peer of a socket."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mavsec.config import EndpointConfig, FilterConfig, RadioConfig
from mavsec.mavlink import Frame
from mavsec.routing.filters import Filter
from mavsec.routing.renumber import Numbering
from mavsec.routing.routes import Routes


class Peer(NamedTuple):
    """The gateway at the other end of a link."""

    node_id: int
    name: str
    role: Literal["air", "ground"]


@dataclass(frozen=True)
class Rules:
    radio: bool = False
    forward: bool = False
    """Frames from this radio may go to other radios."""
    shared: bool = False
    system: int | None = None
    """The only id that the settings allow the vehicle on this link."""
    read_only: bool = False
    sniff: bool = False
    renumber: bool | None = False
    """None: if a ground station is there."""
    group: str | None = None
    incoming: FilterConfig = field(default_factory=FilterConfig)
    outgoing: FilterConfig = field(default_factory=FilterConfig)

    @classmethod
    def of(cls, config: RadioConfig | EndpointConfig, vehicle: str = "") -> "Rules":
        """`vehicle` names the one that a link on a shared radio is for."""
        if isinstance(config, RadioConfig):
            return cls(
                radio=True,
                forward=config.forward,
                shared=config.shared,
                system=config.systems.get(vehicle),
                incoming=config.incoming,
                outgoing=config.outgoing,
            )
        return cls(
            read_only=config.read_only,
            sniff=config.sniff,
            renumber=config.renumber,
            group=config.group,
            incoming=config.incoming,
            outgoing=config.outgoing,
        )


@dataclass(slots=True)
class Counts:
    """Shared by the ports of one endpoint."""

    frames_in: int = 0
    bytes_in: int = 0
    frames_out: int = 0
    bytes_out: int = 0
    filtered_in: int = 0
    filtered_out: int = 0
    noise_bytes: int = 0
    looped: int = 0
    looped_at: float | None = None


Deliver = Callable[[bytes, object, float], None]
"""Takes a frame's bytes, the port that they came from, and the time. It must not block, nor call the router."""


class Port:
    def __init__(
        self,
        name: str,
        deliver: Deliver,
        rules: Rules,
        counts: Counts | None = None,
        flush: Callable[[], float] | None = None,
    ) -> None:
        """A port with a `flush` may keep what it is given until that is called, and on to the time that it returns."""
        self.name = name
        self.deliver = deliver
        self.flush = flush
        self.counts = counts or Counts()
        self.waited = 0.0
        """Seconds that the frames which now come from it have spent in this machine's buffers."""
        self.party: Hashable = self
        """Equal for radios that are paths to one peer."""
        self.peer: Peer | None = None
        """Whom its link last reached."""
        self.vehicle: Peer | None = None
        """The same, if that is an air end."""
        self.joined = 0.0
        """When it first reached this run of that gateway."""
        self.refusal: tuple[str, float] | None = None
        """Why its vehicle's frames were last dropped, and when."""
        self.given: set[int] = set()
        """The systems whose frames have gone to it."""
        self.divert: Callable[[Frame, float], Frame | None] | None = None
        """Sees its frames first, and gives what is to be routed in the place of each."""
        self.routes = Routes()
        self.numbering = Numbering()
        self.apply(rules)

    def join(self, peer: Peer, party: Hashable, now: float) -> None:
        """Its link has come up."""
        if self.peer and self.peer.node_id != peer.node_id:
            self.routes = Routes()
        if party != self.party:
            self.joined, self.refusal = now, None
        self.peer, self.vehicle, self.party = peer, peer if peer.role == "air" else None, party

    def is_only(self, system: int) -> bool:
        """Whether it is an endpoint at which this system has been heard, and no other."""
        return not self.rules.radio and len(self.routes.systems) == 1 and system in self.routes.systems

    def apply(self, rules: Rules) -> None:
        self.rules = rules
        self.incoming = _filter(rules.incoming)
        self.outgoing = _filter(rules.outgoing)


def _filter(config: FilterConfig) -> Filter | None:
    return Filter(config) if any(value for _, value in config) or config.closed else None
