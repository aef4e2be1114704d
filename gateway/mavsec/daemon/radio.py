"""A radio: a transport, the link that runs on it, and the link's port of the router."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeVar

from mavsec import radios
from mavsec.config import RadioConfig
from mavsec.daemon.bench import Probes
from mavsec.daemon.devices import Devices
from mavsec.daemon.driver import Driver
from mavsec.daemon.rates import Rates
from mavsec.daemon.setup import Setup
from mavsec.endpoints import Channel, Transport, limits, make_transport
from mavsec.endpoints.faults import explain
from mavsec.endpoints.threads import in_thread
from mavsec.link import Event, Link, Output, Status
from mavsec.mavlink import Parser
from mavsec.mavlink.definitions import IDS
from mavsec.mavlink.frame import whole_frame
from mavsec.radios import probe
from mavsec.routing import Port, Router, Rules

log = logging.getLogger(__name__)

T = TypeVar("T")

_UNPROBED_TRIAL = 5.0
_ROUTINE = ("up", "rekeyed")
_OWN_REPORTS = IDS["RADIO_STATUS"], IDS["RADIO"]  # what a SiK says itself


class Radio:
    def __init__(
        self,
        config: RadioConfig,
        setup: Setup,
        router: Router,
        devices: Devices,
        announce: Callable[[RadioConfig, bool, float], None],
    ) -> None:
        """`announce` is told when the link comes up or is lost."""
        self.config = config
        self.setup = setup
        self.phase: Literal["probing", "running", "released"] = "released"
        self.up = False
        self.plain_frames = 0
        self.plain_heard: float | None = None
        self.lines: list[Line] = []
        self.on_messages: Callable[[Radio, list[bytes]], None] = lambda radio, messages: None
        """Is given what the peer's gateway sends with `Link.manage`."""
        self._router = router
        self._devices = devices
        self._announce = announce
        self._starting: asyncio.Task[None] | None = None
        self.port = Port(config.label, self._send, Rules.of(config), flush=lambda: self._driver.flush())
        self.counts = self.port.counts
        self.rates = Rates(self.counts)
        self.probes = Probes(self._send_probe)
        self._build()

    @property
    def ports(self) -> list[Port]:
        return [self.port]

    @property
    def link(self) -> Link:
        return self._driver.link

    def poll_soon(self) -> None:
        self._driver.poll_soon()

    def start(self) -> None:
        self._router.add(self.port)
        self.resume()

    async def stop(self) -> None:
        self._router.remove(self.port)
        await self.release()
        self._driver.close()
        self._set_up(False)

    async def release(self) -> None:
        """Closes the device. The session stays, and goes on if the device is back in time."""
        self.phase = "released"
        if self._starting:
            self._starting.cancel()
        await self.transport.stop()

    def resume(self) -> None:
        self.phase = "probing"
        self._starting = asyncio.create_task(self._start())

    def apply(self, config: RadioConfig, setup: Setup, now: float) -> None:
        """Takes settings and keys that the link can go on with."""
        assert setup.node is not None
        if setup.node != self.setup.node:
            self._driver.link.update_node(setup.node, now)
            self._driver.poll_soon()
        self.config, self.setup = config, setup
        self.port.name = self.transport.label = config.label
        self.port.apply(Rules.of(config))

    def status(self, now: float) -> Status:
        return self._driver.link.status(now)

    def hear(self, data: bytes, parser: Parser, now: float) -> None:
        self._driver.receive(data, now)
        if not self.up:
            for frame in parser.feed(data):
                if frame.definition is not None and frame.message_id not in _OWN_REPORTS:
                    self._heard_plain(now)

    def _build(self) -> None:
        probed = self.setup.probed[self.config.device]
        self.settings = self.config.settings(probed)
        self._driver = Driver(self._make_link, self._emit)
        self._driver.on_poll = self._pass_messages
        self.transport: Transport = make_transport(
            self.config.address(probed),
            self.config.label,
            lambda channel: Line(self, channel),
            self.config.flow_control,
        )

    def _make_link(self, wake: Callable[[], None]) -> Link:
        assert self.setup.node is not None
        return self._devices.make_link(self.settings, self.setup.node, wake)

    async def _start(self) -> None:
        """A radio that does not answer at its expected baud may still carry a link, so that is tried before others."""
        config, state = self.config, self.setup.config.node.state
        assert state is not None
        radio = state, config.device, config.model
        if not config.probe or self.transport.address.scheme != "serial":
            return self._open(await in_thread(lambda: probe.stored(*radio)))
        # One that was absent has only just got its power.
        probed = await self._ask(lambda: probe.probe_quickly(*radio, config.baud, idle=self.transport.fault is None))
        self._open(probed or {})
        if probed is None:
            await asyncio.sleep(_UNPROBED_TRIAL)
            if self.status(asyncio.get_running_loop().time()).handshakes:
                return await in_thread(lambda: probe.keep(*radio, {}))
            self.phase = "probing"
            await self.transport.stop()
            self._open(await self._ask(lambda: probe.probe_once(*radio, config.baud)))

    def _open(self, probed: dict[str, int]) -> None:
        self.setup.probed[self.config.device] = probed
        if self.config.settings(probed) != self.settings:
            self._driver.close()
            self._set_up(False)
            self._build()
        self.phase = "running"
        self.transport.start()

    async def _ask(self, question: Callable[[], T]) -> T:
        """Waits until the device can be opened."""
        while True:
            try:
                return await in_thread(question)
            except OSError as error:
                self.transport.report(await in_thread(partial(explain, error, self.transport.address)))
            await asyncio.sleep(limits.RETRY)

    def _send(self, frame: bytes, source: object, now: float) -> None:
        self._driver.send(frame, now, now - source.waited if isinstance(source, Port) else now)

    def _send_probe(self, frame: bytes, source: object, now: float) -> None:
        self._driver.send(frame, now)
        self._driver.poll_soon()

    def _emit(self, output: Output, now: float) -> None:
        if output.data:
            for line in self.lines:
                line.channel.send(output.data, None, now)
        for event in output.events:
            self._note(event)
        for raw in output.frames:
            frame = whole_frame(raw)
            if frame is None:
                self.port.counts.noise_bytes += len(raw)
            elif self.port in self._router.ports and not self.probes.intercept(frame, now):
                self._router.route(frame, self.port, now)
        if output.frames and self.config.forward:
            self._router.flush()

    def _pass_messages(self) -> None:
        if messages := self._driver.link.messages():
            self.on_messages(self, messages)

    def _note(self, event: Event) -> None:
        log.log(logging.INFO if event.kind in _ROUTINE else logging.WARNING, "%s: %s", self.config.label, event.text)
        if event.kind in ("up", "stalled", "down"):
            self._set_up(event.kind == "up")

    def _set_up(self, up: bool) -> None:
        if up != self.up:
            self.up = up
            self._announce(self.config, up, asyncio.get_running_loop().time())

    def _heard_plain(self, now: float) -> None:
        if self.plain_heard is None or now - self.plain_heard > 60:
            log.warning("%s: plain MAVLink is on the air and is ignored; put a gateway at that end", self.config.label)
        self.plain_frames += 1
        self.plain_heard = now


class Line:
    """One opening of the radio's device, or one peer of its socket."""

    def __init__(self, radio: Radio, channel: Channel) -> None:
        self.channel = channel
        self._radio = radio
        self._clock = asyncio.get_running_loop().time
        self._strip = radios.MODELS[radio.config.model].receive_filter()
        self._plain = Parser()
        radio.lines.append(self)

    def received(self, data: bytes) -> None:
        self._radio.hear(self._strip(data), self._plain, self._clock())

    def drained(self) -> None:
        """The link has had each piece at once."""

    def closed(self) -> None:
        self._radio.lines.remove(self)
