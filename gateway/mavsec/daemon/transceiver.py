"""A radio's device or socket: opening it, probing it, and the bytes that go between it and its links."""

import asyncio
import logging
from collections.abc import Callable, Hashable
from functools import partial
from typing import Literal, Protocol, TypeVar

from mavsec import radios
from mavsec.config import RadioConfig
from mavsec.daemon.setup import Setup
from mavsec.endpoints import Channel, Transport, limits, make_transport
from mavsec.endpoints.faults import explain
from mavsec.link import Link
from mavsec.mavlink import Parser
from mavsec.mavlink.definitions import IDS
from mavsec.radios import probe
from mavsec.system.threads import in_thread

log = logging.getLogger(__name__)

T = TypeVar("T")
Phase = Literal["probing", "running", "released"]

_UNPROBED_TRIAL = 5.0
_OWN_REPORTS = IDS["RADIO_STATUS"], IDS["RADIO"]  # what a SiK says itself
_STRANGER_DATAGRAMS, _STRANGER_SIZE = 20.0, 2048  # a second, from each address that is no peer's


class User(Protocol):
    up: bool
    hear: Callable[[bytes, float, Hashable], None]

    @property
    def link(self) -> Link: ...
    def rebuild(self) -> None: ...


class Transceiver:
    def __init__(self, config: RadioConfig, setup: Setup) -> None:
        self.config, self.setup = config, setup
        self.phase: Phase = "released"
        self.users: list[User] = []
        self.lines: list[Line] = []
        self.answered = False
        """What was heard last ended the peer's turn."""
        self.plain_frames = 0
        self.plain_heard: float | None = None
        self._starting: asyncio.Task[None] | None = None
        self._clock = asyncio.get_running_loop().time
        self._build()

    async def release(self) -> None:
        """Closes the device. Sessions stay, and go on when it is back."""
        self.phase = "released"
        if self._starting:
            self._starting.cancel()
        await self.transport.stop()

    def resume(self) -> None:
        self.phase = "probing"
        self._starting = asyncio.create_task(self._start())

    def apply(self, config: RadioConfig, setup: Setup) -> None:
        self.config, self.setup, self.transport.label = config, setup, config.label

    def write(self, data: bytes, to: Hashable, now: float) -> None:
        self.answered = not self.settings.radio.duplex
        for line in self.lines:
            if line is to or not self._addressed:
                line.channel.send(data, None, now)

    def hear(self, line: "Line", data: bytes) -> None:
        users, source, now = self.users, line if self._addressed else None, self._clock()
        self.answered = False
        if line.strip is not bytes:
            data = line.strip(data)
        if source:
            users = [user for user in users if user.link.address is line] or (users if line.admits(data, now) else [])
        for user in users:
            if len(users) == 1 or user.link.listens:
                user.hear(data, now, source)
        for user in self.users:
            if user.up:
                return
        if users:
            for frame in line.plain.feed(data):
                if frame.definition is not None and frame.message_id not in _OWN_REPORTS:
                    self._heard_plain(now)

    def _build(self) -> None:
        probed = self.setup.probed[self.config.device]
        self.settings, address = self.config.settings(probed), self.config.address(probed)
        self.transport: Transport = make_transport(
            address, self.config.label, lambda channel: Line(self, channel), self.config.flow_control
        )
        self.transport.tells_age = False  # a link judges that by its peer's stamps
        # What a vehicle hears is commands. Calls to several vehicles and a fixed rate's turns allow no lateness.
        punctual = not self.settings.radio.duplex and (self.config.shared or self.config.fixed_rate)
        patient = self.setup.node and self.setup.node.certificate.role == "ground" and not punctual
        self.doze = limits.RADIO_DOZE if patient else 0.0
        # Over a network a gateway calls until it is answered. Over a radio that is behind one, it waits for a hello.
        self._addressed = address.scheme == "udpin" and self.settings.radio.network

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
            if any(user.link.status(asyncio.get_running_loop().time()).handshakes for user in self.users):
                return await in_thread(lambda: probe.keep(*radio, {}))
            self.phase = "probing"
            await self.transport.stop()
            self._open(await self._ask(lambda: probe.probe_once(*radio, config.baud)))

    def _open(self, probed: dict[str, int]) -> None:
        self.setup.probed[self.config.device] = probed
        if self.config.settings(probed) != self.settings:
            self._build()
            for user in self.users:
                user.rebuild()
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

    def _heard_plain(self, now: float) -> None:
        if self.plain_heard is None or now - self.plain_heard > 60:
            log.warning("%s: plain MAVLink is on the air and is ignored; put a gateway at that end", self.config.label)
        self.plain_frames += 1
        self.plain_heard = now


class Line:
    """One opening of the radio's device, or one peer of its socket."""

    def __init__(self, transceiver: Transceiver, channel: Channel) -> None:
        self.channel, self.plain = channel, Parser()
        self._transceiver = transceiver
        self.received = partial(transceiver.hear, self)
        self.strip = radios.MODELS[transceiver.config.model].receive_filter()
        self._spent_until = asyncio.get_running_loop().time() - 1
        transceiver.lines.append(self)

    @property
    def needed(self) -> bool:
        return any(user.link.address is self for user in self._transceiver.users)

    def admits(self, data: bytes, now: float) -> bool:
        """A stranger's datagrams are tried only at a pace that leaves the other paths their time."""
        if self._spent_until > now or len(data) > _STRANGER_SIZE:
            self._transceiver.transport.refused += 1
            return False
        self._spent_until = max(self._spent_until, now - 1) + 1 / _STRANGER_DATAGRAMS
        return True

    def drained(self) -> float:
        """The link has had each piece at once. After a turn there is a pause, in which a doze would end for nothing."""
        return 0.0 if self._transceiver.answered else self._transceiver.doze

    def closed(self) -> None:
        self._transceiver.lines.remove(self)
