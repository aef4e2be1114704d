"""One party to the routing: a radio's link, a serial device, or one peer of a socket."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from mavsec.config import EndpointConfig, FilterConfig, RadioConfig
from mavsec.routing.filters import Filter
from mavsec.routing.renumber import Numbering
from mavsec.routing.routes import Routes


@dataclass(frozen=True)
class Rules:
    radio: bool = False
    forward: bool = False
    """Frames from this radio may go to other radios."""
    read_only: bool = False
    sniff: bool = False
    renumber: bool | None = False
    """None: if a ground station is there."""
    group: str | None = None
    incoming: FilterConfig = field(default_factory=FilterConfig)
    outgoing: FilterConfig = field(default_factory=FilterConfig)

    @classmethod
    def of(cls, config: RadioConfig | EndpointConfig) -> "Rules":
        if isinstance(config, RadioConfig):
            return cls(radio=True, forward=config.forward, incoming=config.incoming, outgoing=config.outgoing)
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
        flush: Callable[[], None] | None = None,
    ) -> None:
        """A port with a `flush` may keep what it is given until that is called."""
        self.name = name
        self.deliver = deliver
        self.flush = flush
        self.counts = counts or Counts()
        self.waited = 0.0
        """Seconds that the frames which now come from it have spent in this machine's buffers."""
        self.party: Hashable = self
        """Equal for radios that are paths to one peer."""
        self.routes = Routes()
        self.numbering = Numbering()
        self.apply(rules)

    def apply(self, rules: Rules) -> None:
        self.rules = rules
        self.incoming = _filter(rules.incoming)
        self.outgoing = _filter(rules.outgoing)


def _filter(config: FilterConfig) -> Filter | None:
    return Filter(config) if any(value for _, value in config) else None
