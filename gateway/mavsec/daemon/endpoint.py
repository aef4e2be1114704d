"""An endpoint: each peer of its transport gets a parser and a port of the router."""

import asyncio

from mavsec.config import EndpointConfig
from mavsec.daemon.radio_status import RadioStatus
from mavsec.daemon.rates import Rates
from mavsec.endpoints import Channel, limits, make_transport
from mavsec.endpoints.baud import BaudSearch
from mavsec.endpoints.serial_port import SerialPort
from mavsec.mavlink import Frame, Parser
from mavsec.mavlink.definitions import dialect
from mavsec.mavlink.reports import Reporter
from mavsec.routing import Port, Router, Rules
from mavsec.routing.port import Counts

Ids = tuple[int, int]

_QUIET = 1.5
_GONE = 3.0
_STEADY = 50  # the `txbuf` that changes no autopilot's rates


class Endpoint:
    def __init__(self, config: EndpointConfig, router: Router) -> None:
        self.config = config
        self.router = router
        self.counts = Counts()
        self.rates = Rates(self.counts)
        self.peers: list[Peer] = []
        self._traffic, self._quiet_since = 0, asyncio.get_running_loop().time()
        self.transport = make_transport(config.address(), config.label, self._attach, config.flow_control)
        self._search, self._noise = BaudSearch(config.address().port), 0

    @property
    def baud(self) -> int | None:
        return self.transport.baud if isinstance(self.transport, SerialPort) and self.transport.has_uart else None

    def seek_baud(self, now: float) -> None:
        """Only while no autopilot is heard or armed, since the line carries nothing meanwhile."""
        if isinstance(line := self.transport, SerialPort) and line.has_uart and not self.config.read_only:
            frames = any(now - each.heard <= 1 for port in self.ports for each in port.routes.senders.values())
            noise, self._noise = self.counts.noise_bytes > self._noise, self.counts.noise_bytes
            vehicles = self.router.vehicles.known.values()
            line.baud = self._search.step(
                frames, noise, not any(x.heartbeat.armed or x.silence(now) < _GONE for x in vehicles)
            )

    def find_telemetry(self) -> None:
        alone = sum(not port.rules.radio for port in self.router.ports) == 1
        for peer in self.peers:
            peer.is_telemetry = alone and peer.needed and not peer.port.routes.has_station

    @property
    def ports(self) -> list[Port]:
        return [peer.port for peer in self.peers]

    def in_use(self, now: float) -> bool:
        return any(peer.needed or peer.port.routes.present(now) for peer in self.peers)

    def apply(self, config: EndpointConfig) -> None:
        """Takes settings that need no new socket."""
        self.config = config
        self.transport.label = config.label
        for peer in self.peers:
            peer.port.name = config.label
            peer.port.apply(Rules.of(config))

    def send_radio_status(self, steering: RadioStatus | None, showing: RadioStatus | None, now: float) -> None:
        """The first is for autopilots, and the second for ground stations."""
        wanted = self.config.radio_status
        for peer in self.peers if wanted is not False else ():
            autopilot, station = peer.port.routes.find("autopilot"), peer.port.routes.find("station")
            listener = autopilot or station
            if report := steering if autopilot or wanted else showing if station else None:
                txbuf = report.txbuf + (report.txbuf == _STEADY and self._is_ardupilot(peer))
                figures = txbuf, report.errors, report.repaired, listener.version if listener else 2
                peer.say(peer.reporter(report.sender).radio_status(*figures, report.levels), now)

    def _is_ardupilot(self, peer: "Peer") -> bool:
        """It holds its rates from 50 to 90, but Copter 4.5 lists no parameters until it is told more than 50."""
        vehicles = self.router.vehicles.known
        makes = {vehicles[ids].heartbeat.autopilot for ids in peer.port.routes.senders.keys() & vehicles.keys()}
        return makes == {dialect.MAV_AUTOPILOT_ARDUPILOTMEGA}

    def knock(self, sender: Ids, now: float) -> None:
        """Lets a station that listens on UDP learn this address, if it has neither heard nor said anything of late.

        PX4 is silent on USB until it hears a station, and QGroundControl sends only to addresses that it has heard.
        RADIO_STATUS is what a SiK would say, and no station takes it for a vehicle.
        """
        traffic = self.counts.frames_in + self.counts.frames_out
        if traffic != self._traffic:
            self._traffic, self._quiet_since = traffic, now
        calls = self.transport.address.scheme in ("udpout", "udpbcast") and self.config.radio_status is None
        if calls and not self.config.read_only and now - self._quiet_since > _QUIET:
            for peer in self.peers:
                if not peer.port.routes.present(now):
                    peer.say(peer.reporter(sender).radio_status(_STEADY, 0, 0, 2), now)

    def send_text(self, text: str, warning: bool, sender: Ids, now: float) -> None:
        for peer in self.peers if self.config.status_text else ():
            if station := peer.port.routes.find("station"):
                peer.say(peer.reporter(sender).status_text(text, warning, station.version), now)

    def _attach(self, channel: Channel) -> "Peer":
        peer = Peer(self, channel)
        self.peers.append(peer)
        self.router.add(peer.port)
        return peer


class Peer:
    def __init__(self, endpoint: Endpoint, channel: Channel) -> None:
        self.channel = channel
        self.port = Port(endpoint.config.label, channel.send, Rules.of(endpoint.config), endpoint.counts)
        self.is_telemetry = False
        """It is an autopilot that only links hear, so its frames may as well wait unread until one of those sends."""
        self._reporters: dict[Ids, Reporter] = {}
        self._endpoint = endpoint
        self._route = endpoint.router.route
        self._loop = asyncio.get_running_loop()
        self._clock = self._loop.time
        self._parser = Parser()
        self._feed = self._parser.feed_datagram if channel.datagrams else self._parser.feed
        self._patience: asyncio.TimerHandle | None = None
        self._held_since = self._held_arrived = 0.0

    @property
    def needed(self) -> bool:
        return self.port.routes.find("autopilot") is not None

    def received(self, data: bytes) -> None:
        now, arrived, parser = self._clock(), self.channel.arrived, self._parser
        oldest = min(self._held_arrived, arrived) if parser.held else arrived
        self._forward(self._feed(data), now, oldest)
        if parser.held:
            if parser.held <= len(data):
                self._held_since, self._held_arrived = now, arrived
            if self._patience is None:
                self._patience = self._loop.call_at(self._held_since + self.channel.frame_time, self._lose_patience)

    def drained(self) -> float:
        due = self._endpoint.router.flush()
        if self.is_telemetry:
            return min(due - self._clock(), limits.TELEMETRY_DOZE)
        return limits.DATAGRAM_DOZE if self.channel.datagrams else 0.0

    def closed(self) -> None:
        if self._patience:
            self._patience.cancel()
        self._release()
        self._endpoint.peers.remove(self)
        self._endpoint.router.remove(self.port)

    def reporter(self, sender: Ids) -> Reporter:
        return self._reporters.setdefault(sender, Reporter(sender))

    def say(self, raw: bytes, now: float) -> None:
        """Sends one of the gateway's own frames."""
        if not self.port.outgoing or self.port.outgoing.passes(Frame(raw), now):
            self.channel.send(raw, None, now)

    def _lose_patience(self) -> None:
        """A stray header must not hold back the frames behind it until a quiet line has filled the length it claims."""
        now, due = self._loop.time(), self._held_since + self.channel.frame_time
        self._patience = None
        if self._parser.held and now < due:
            self._patience = self._loop.call_at(due, self._lose_patience)
        else:
            self._release()

    def _release(self) -> None:
        self._forward(self._parser.release(), self._loop.time(), self._held_arrived)
        self.drained()

    def _forward(self, frames: list[Frame], now: float, arrived: float) -> None:
        self.port.waited = now - arrived
        for frame in frames:
            self._route(frame, self.port, now)
        if self._parser.skipped:
            self.port.counts.noise_bytes += self._parser.skipped
            self._parser.skipped = 0
