"""The routing rules. docs/reference/routing.md states them for users."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from mavsec.config.model import RoutingConfig
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import HEARTBEAT, RADIO_STATUS, SYS_STATUS
from mavsec.mavlink.vehicles import Vehicles
from mavsec.routing.duplicates import Duplicates
from mavsec.routing.loops import Loops
from mavsec.routing.port import Port
from mavsec.routing.renumber import Losses

TOO_LATE = 2.0
"""What has waited this long, as it does while the gateway is suspended, goes to no autopilot. A link judges its own."""

OWN_SYSTEMS, OWN_COMPONENTS = range(51, 250), range(69, 100)
"""SiK radios speak as 51/68, and the components up to 99 are for private use."""

Tap = Callable[[Frame, float], None]


class Router:
    def __init__(self, config: RoutingConfig | None = None) -> None:
        self.ports: tuple[Port, ...] = ()
        self.taps: list[Tap] = []
        """Each sees every frame that is let in, wherever it goes."""
        self.vehicles = Vehicles()
        self.duplicates = 0
        self.unroutable = 0
        """Frames addressed to a system that nobody has heard."""
        self._losses: dict[Hashable, Losses] = defaultdict(Losses)
        self._loops = Loops()
        self.apply(config or RoutingConfig())

    def apply(self, config: RoutingConfig) -> None:
        self._sniffer = config.sniffer_system
        self._recent = Duplicates(config.duplicate_window_ms / 1000) if config.duplicate_window_ms else None

    def add(self, port: Port) -> None:
        self.ports += (port,)

    def remove(self, port: Port) -> None:
        self.ports = tuple(other for other in self.ports if other is not port)

    def expire(self, now: float) -> None:
        """Forgets silent senders. Call it about once a second."""
        for port in self.ports:
            port.routes.expire(now)
        for party in self._losses.keys() - {port.party for port in self.ports}:
            del self._losses[party]

    def free_ids(self, system: int | None = None) -> tuple[int, int]:
        """Ids for the gateway's own frames that nobody else uses: of this system, or else of one that is no vehicle."""
        if system is None:
            vehicles = {system for system, _ in self.vehicles.known}
            system = next((each for each in OWN_SYSTEMS if each not in vehicles), OWN_SYSTEMS[0])
        free = (each for each in OWN_COMPONENTS if not any((system, each) in p.routes.senders for p in self.ports))
        return system, next(free, OWN_COMPONENTS[0])

    def route(self, frame: Frame, source: Port, now: float) -> None:
        """Takes a frame that a parser has passed, and delivers it."""
        rules, counts = source.rules, source.counts
        counts.frames_in += 1
        counts.bytes_in += len(frame.raw)
        loss = self._losses[source.party].count(frame, now) if rules.radio else None
        local = frame.message_id == RADIO_STATUS  # it describes one hop, and its sender is no party to the routing
        if (local and rules.radio) or (source.incoming and not source.incoming.passes(frame, now)):
            counts.filtered_in += 1
            return
        if frame.definition is not None and not local:
            source.routes.learn(frame, now)
        if rules.read_only:
            counts.filtered_in += 1
            return
        repeated = self._recent and self._recent.seen(frame.raw, now)
        passage = "duplicate" if repeated else self._loops.judge(frame.raw, source.party, rules.radio, now)
        if isinstance(passage, str):
            self.duplicates += 1
            if passage == "loop":
                counts.looped, counts.looped_at = counts.looped + 1, now
            return
        if frame.message_id in (HEARTBEAT, SYS_STATUS):
            self.vehicles.hear(frame, source.name, now)
        for tap in self.taps:
            tap(frame, now)

        off_the_air = local or (rules.radio and not rules.forward)
        system, component = frame.target()
        forms = [frame.raw]
        for port in self._addressed(system, component) if system else self.ports:
            to = port.rules
            grouped = to.group is not None and to.group == rules.group
            if port.party is source.party or (to.radio and off_the_air) or grouped:
                continue
            late = source.waited > TOO_LATE and not to.radio and port.routes.find("autopilot")
            if late or (port.outgoing and not port.outgoing.passes(frame, now)):
                port.counts.filtered_out += 1
                continue
            raw = frame.raw
            renumbers = port.routes.has_station if to.renumber is None else to.renumber
            if loss and renumbers and (frame.system, frame.component) not in port.routes.senders:  # else it may loop
                raw = port.numbering.renumber(frame, loss)
                forms.append(raw)
            if port.party not in passage.others:
                passage.others.append(port.party)
            port.counts.frames_out += 1
            port.counts.bytes_out += len(raw)
            port.deliver(raw, source, now)
        for raw in forms:
            self._loops.note(raw, passage)

    def flush(self) -> None:
        """Call after routing frames that came together, so that a radio can send them together."""
        for port in self.ports:
            if port.flush:
                port.flush()

    def _addressed(self, system: int, component: int) -> list[Port]:
        """Where the target was heard, or else its system; the rest of those ports' groups; and the sniffers."""
        ports = self.ports
        found = [port for port in ports if (system, component) in port.routes.senders] if component else []
        # A read-only port cannot answer, so what it claims to be must not draw frames away from the others.
        if all(port.rules.read_only for port in found):
            found = [port for port in ports if system in port.routes.systems]
        if not found:
            self.unroutable += 1
        groups, parties = {port.rules.group for port in found} - {None}, {port.party for port in found}
        return [
            port
            for port in ports
            if port.party in parties
            or port.rules.sniff
            or port.rules.group in groups
            or self._sniffer in port.routes.systems
        ]
