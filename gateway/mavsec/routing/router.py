"""The routing rules. docs/reference/routing.md states them for users."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence

from mavsec.config.model import RoutingConfig
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import HEARTBEAT, RADIO_STATUS
from mavsec.mavlink.vehicles import Vehicles
from mavsec.mavlink.voice import AIR_COMPONENT, LOG_STREAMS
from mavsec.routing.duplicates import Duplicates
from mavsec.routing.loops import Loops, Passage
from mavsec.routing.owners import Owners
from mavsec.routing.port import Port
from mavsec.routing.renumber import Losses

TOO_LATE = 1.0
"""The lifetime of steering input. What has waited longer, as it does while the gateway is suspended, goes to no
autopilot. A link judges its own."""

OWN_SYSTEMS, OWN_COMPONENTS = range(51, 250), range(69, AIR_COMPONENT)
"""SiK radios speak as 51/68, and the components up to 99 are for private use."""

_EVERYONE, _TELLING = (0, 0), Vehicles.MESSAGES

Tap = Callable[[Frame, float], None]


class Router:
    def __init__(self, config: RoutingConfig | None = None) -> None:
        self.ports: tuple[Port, ...] = ()
        self.taps: list[Tap] = []
        """Each sees every frame that is let in, wherever it goes."""
        self.listeners: dict[int, Tap] = {}
        """The same, for the frames of one message."""
        self.on_addressed: Callable[[float], None] = lambda now: None
        """Is given the time when a frame is let in whose message has a target: a command, a request or an answer."""
        self.vehicles = Vehicles()
        self.owners = Owners(lambda: self.ports, self.vehicles)
        self.duplicates = 0
        self.unroutable = 0
        """Frames addressed to a system that nobody has heard, which go everywhere."""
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
        """Lets an endpoint's old routes give way to newer ones. Call it about once a second."""
        present = {port: port.routes.present(now).keys() for port in self.ports if not port.rules.radio}
        anywhere = {ids for port, senders in present.items() if not port.rules.read_only for ids in senders}
        for port, senders in present.items():
            if moved := (port.routes.senders.keys() - senders) & anywhere:
                port.routes.forget(moved)
        for port in self.ports:
            port.routes.make_room(now)
        for party in self._losses.keys() - {port.party for port in self.ports}:
            del self._losses[party]

    def keep_peers(self, peers: Collection[int]) -> None:
        """Forgets the vehicles of all other nodes, which can never link again."""
        self.vehicles.keep(peers)
        self.owners.keep(peers)

    def free_ids(self, system: int | None = None) -> tuple[int, int]:
        """Ids for the gateway's own frames that nobody else uses: of this system, or else of one that is no vehicle."""
        if system is None:
            vehicles = {system for system, _ in self.vehicles.known}
            system = next((each for each in OWN_SYSTEMS if each not in vehicles), OWN_SYSTEMS[0])
        free = (each for each in OWN_COMPONENTS if not any((system, each) in p.routes.senders for p in self.ports))
        return system, next(free, OWN_COMPONENTS[0])

    def route(self, frame: Frame, source: Port, now: float, place: int | None = None) -> None:
        """Takes a frame that a parser has passed, and delivers it. One from a link comes with its place."""
        rules, counts, party = source.rules, source.counts, source.party
        counts.frames_in += 1
        counts.bytes_in += len(frame.raw)
        loss = None if place is None else self._losses[party].count(frame, place, now)
        routed = source.divert(frame, now) if source.divert else frame
        if routed is None:
            return
        frame, message, definition = routed, routed.message_id, routed.definition
        addressed = definition and definition.target_system is not None
        system, component = frame.target() if addressed else _EVERYONE
        if component == AIR_COMPONENT and system == frame.system and message in LOG_STREAMS:
            return  # the autopilot's own log, even if it was an earlier run of the gateway that asked for it
        local = message == RADIO_STATUS  # it describes one hop, and its sender is no party to the routing
        vehicle = source.vehicle
        if (
            (local and rules.radio)
            or (source.incoming and not source.incoming.passes(frame, now))
            or (vehicle and not self.owners.may_speak(source, vehicle, frame.system, now))
        ):
            counts.filtered_in += 1
            return
        if definition and not local:
            source.routes.learn(frame, now)
        if rules.read_only:
            counts.filtered_in += 1
            return
        tells = message in _TELLING
        if tells and vehicle:  # its own link's word counts, even if a copy has come sooner by another route
            self.vehicles.hear(frame, source.name, now, vehicle.node_id)
        repeated = self._recent and self._recent.seen(frame.raw, now)
        passage = "duplicate" if repeated else self._loops.judge(frame.raw, party, rules.radio, now)
        namesake = None
        if isinstance(passage, str):
            if not (passage == "loop" and (namesake := self._from_namesake(frame, source, now))):
                self.duplicates += 1
                if passage == "loop":
                    counts.looped, counts.looped_at = counts.looped + 1, now
                return
            passage = namesake
        if tells and source.peer is None:  # an air end takes no ground's word for its own vehicle
            self.vehicles.hear(frame, source.name, now)
        if addressed:
            self.on_addressed(now)
        if message in self.listeners:
            self.listeners[message](frame, now)
        for tap in self.taps:
            tap(frame, now)

        off_the_air = local or (rules.radio and not rules.forward)
        forms, others = [frame.raw], passage.others
        for port in self._addressed(system, component, source) if system else self.ports:
            to = port.rules
            if port.party == party or (to.radio and off_the_air) or (to.group is not None and to.group == rules.group):
                continue
            if namesake and (port.party == namesake.origin or port.is_only(frame.system)):
                continue
            late = not to.radio and source.waited > TOO_LATE and self._may_steer(frame, port)
            if late or (port.outgoing and not port.outgoing.passes(frame, now)):
                port.counts.filtered_out += 1
                continue
            raw = frame.raw
            renumbers = loss and (port.routes.has_station if to.renumber is None else to.renumber)
            if loss and renumbers and (frame.system, frame.component) not in port.routes.senders:  # else it may loop
                raw = port.numbering.renumber(frame, loss)
                if raw not in forms:
                    forms.append(raw)
            if port.party not in others:
                others.append(port.party)
            port.given.add(frame.system)
            port.counts.frames_out += 1
            port.counts.bytes_out += len(raw)
            port.deliver(raw, source, now)
        for raw in forms:
            self._loops.note(raw, passage)

    def flush(self) -> float:
        """Call after routing frames that came together, so that a radio can send them together.

        Returns the time at which a radio will next look at what it keeps.
        """
        soonest = math.inf
        for port in self.ports:
            if port.flush and (due := port.flush()) < soonest:
                soonest = due
        return soonest

    def _may_steer(self, frame: Frame, port: Port) -> bool:
        """An autopilot that has not spoken may still hear."""
        unknown = not (port.routes.systems or port.rules.read_only or self._is_vehicle(frame.system))
        return unknown or port.routes.find("autopilot") is not None

    def _is_vehicle(self, system: int) -> bool:
        return any(system == ids[0] for ids in self.vehicles.known)

    def _from_namesake(self, frame: Frame, source: Port, now: float) -> Passage | None:
        """Two copies of a ground station can send the very same bytes. Unlike a loop, neither returns others' frames.

        Until it has been given any, only its heartbeat passes, which does no harm twice.
        """
        alone = source.is_only(frame.system) and not self._is_vehicle(frame.system)
        tried = len(source.given) > 1 or (frame.message_id == HEARTBEAT and source.routes.has_station)
        passage = self._loops.find(frame.raw, now) if alone and tried else None
        return passage if passage and not passage.from_radio else None

    def _addressed(self, system: int, component: int, source: Port) -> Sequence[Port]:
        """Where the target was heard, or else its system; the rest of those ports' groups; and the sniffers.

        A target that was heard nowhere else may be anywhere, as it may for a plain radio.
        """
        ports = [port for port in self.ports if port.party != source.party and self.owners.may_hear(port, system)]
        found = [port for port in ports if (system, component) in port.routes.senders] if component else []
        # A read-only port cannot answer, so what it claims to be must not draw frames away from the others.
        if all(port.rules.read_only for port in found):
            found = [port for port in ports if system in port.routes.systems]
        if all(port.rules.read_only for port in found):
            self.unroutable += not found and system not in source.routes.systems
            return ports
        groups, parties = {port.rules.group for port in found} - {None}, {port.party for port in found}
        peers = {port.peer.node_id for port in found if port.peer}
        return [
            port
            for port in ports
            if port.party in parties
            or (port.peer and port.peer.node_id in peers)
            or port.rules.sniff
            or port.rules.group in groups
            or self._sniffer in port.routes.systems
        ]
