"""A link that runs on a radio, and its port of the router. A radio that vehicles share has one for each."""

import asyncio
import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from mavsec.config import RadioConfig
from mavsec.daemon.bench import TUNNEL, Probes
from mavsec.daemon.devices import Devices
from mavsec.daemon.driver import Driver
from mavsec.daemon.rates import Rates
from mavsec.daemon.setup import Setup
from mavsec.daemon.transceiver import Phase, Transceiver
from mavsec.endpoints import Transport
from mavsec.keys import Certificate
from mavsec.link import Bonds, Event, Link, Output, Seat, Status
from mavsec.mavlink.frame import whole_frame
from mavsec.routing import Peer, Port, Router, Rules

log = logging.getLogger(__name__)

_ROUTINE = ("up", "rekeyed")


@dataclass
class Services:
    """What a gateway gives all its links."""

    router: Router
    devices: Devices
    bonds: Bonds
    announce: Callable[["Radio", float], None]
    """Is told when a link comes up or is lost."""
    on_messages: Callable[["Radio", list[bytes]], None]
    """Is given what a peer's gateway sends with `Link.manage`."""
    steer: Callable[[float], None]
    """Tells autopilots how full the links are."""


class Radio:
    hear: Callable[[bytes, float, Hashable], None]
    """Takes the radio's bytes, the time, and the address that they came from."""

    def __init__(self, config: RadioConfig, transceiver: Transceiver, services: Services, seat: Seat | None) -> None:
        self.config, self.transceiver, self.seat = config, transceiver, seat
        self.setup = transceiver.setup
        self.up = False
        self._services, self._router = services, services.router
        self._driver = driver = Driver(self._make_link, self._emit)
        self.port = Port(config.label, driver.send, self._rules(), flush=driver.flush)
        self.hear = driver.receive
        self.counts = self.port.counts
        self.rates = Rates(self.counts)
        self.probes = Probes(self._send_probe)
        transceiver.users.append(self)
        self._router.add(self.port)

    @property
    def ports(self) -> list[Port]:
        return [self.port]

    @property
    def link(self) -> Link:
        return self._driver.link

    @property
    def transport(self) -> Transport:
        return self.transceiver.transport

    @property
    def phase(self) -> Phase:
        return self.transceiver.phase

    @property
    def node_id(self) -> int | None:
        """Of the peer that the link is for, or last reached."""
        return self.port.peer.node_id if self.port.peer else self.seat.node_id if self.seat else None

    def guard(self) -> None:
        """Tells the link whether its peer's vehicle is armed, so that no other node takes it over."""
        armed = self.node_id in self._router.vehicles.armed_peers
        self.link.guarded = armed

    def poll_soon(self) -> None:
        self._driver.poll_soon()

    def stop(self) -> None:
        self._router.remove(self.port)
        self.transceiver.users.remove(self)
        self._driver.close()
        self._set_up(False)

    def apply(self, config: RadioConfig, setup: Setup, now: float) -> None:
        """Takes settings and keys that the link can go on with."""
        assert setup.node is not None
        if setup.node != self.setup.node:
            self.link.update_node(setup.node, now)
            self.poll_soon()
        self.config, self.setup, self.port.name = config, setup, config.label
        self.port.apply(self._rules())

    def end_session(self, now: float) -> None:
        """A link ends a session whose peer is gone, and its device stays open."""
        assert self.setup.node is not None
        self.link.update_node(replace(self.setup.node, peers=frozenset()), now)
        self.link.update_node(self.setup.node, now)
        self.poll_soon()

    def status(self, now: float) -> Status:
        return self.link.status(now)

    def rebuild(self) -> None:
        """The radio has turned out to have other settings."""
        self._driver.restart()
        self._set_up(False)

    def _rules(self) -> Rules:
        assert self.setup.node is not None
        return Rules.of(self.config, self.setup.node.peer_names.get(self.seat.node_id, "") if self.seat else "")

    def _make_link(self, wake: Callable[[], None]) -> Link:
        assert self.setup.node is not None
        services = self._services
        return services.devices.make_link(self.transceiver.settings, self.setup.node, wake, services.bonds, self.seat)

    def _send_probe(self, frame: bytes, source: object, now: float) -> None:
        self._driver.send(frame, source, now)
        self._driver.poll_soon()

    def _emit(self, output: Output, now: float) -> None:
        if output.data:
            self.transceiver.write(output.data, self.link.destination, now)
        for event in output.events:
            self._note(event, now)
        if output.frames and self.port in self._router.ports:
            self._route(output, now)
        if output.steers:
            self._services.steer(now)
        if output.has_messages and (messages := self.link.messages()):
            self._services.on_messages(self, messages)

    def _route(self, output: Output, now: float) -> None:
        route, port = self._router.route, self.port
        for raw, place in zip(output.frames, output.places, strict=True):
            frame = whole_frame(raw)
            if frame is None:
                self.counts.noise_bytes += len(raw)
            elif frame.message_id != TUNNEL or not self.probes.intercept(frame, now):
                route(frame, port, now, place)
        if self.config.forward:
            self._router.flush()

    def _note(self, event: Event, now: float) -> None:
        log.log(logging.INFO if event.kind in _ROUTINE else logging.WARNING, "%s: %s", self.config.label, event.text)
        if event.kind == "up" and (certificate := self.status(now).peer):
            assert self.setup.node is not None
            peer = Certificate.from_bytes(certificate)
            name = self.setup.node.peer_names.get(peer.node_id, peer.fingerprint)
            self.port.join(Peer(peer.node_id, name, peer.role), self.link.bond or self.port, now)
        if event.kind in ("up", "stalled", "down"):
            self.guard()
            self._set_up(event.kind == "up")

    def _set_up(self, up: bool) -> None:
        if up != self.up:
            self.up = up
            self._services.announce(self, asyncio.get_running_loop().time())
