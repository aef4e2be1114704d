"""Where RTCM messages come from. A source stays connected by itself, and knows why it gives nothing."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NoReturn

from mavsec.config import Address
from mavsec.config.rtk import Caster, RtkConfig
from mavsec.control.companion import SourceProblem
from mavsec.endpoints import make_transport
from mavsec.rtk import ntrip
from mavsec.rtk.ntrip import SourceError
from mavsec.rtk.position import Position
from mavsec.rtk.rtcm import Framer
from mavsec.system import clock

log = logging.getLogger(__name__)

SILENCE = 10.0
"""Seconds without a message, after which a source counts as silent."""
FIRST_PAUSE, LONGEST_PAUSE, LONGEST_REFUSED_PAUSE = 1.0, 16.0, 120.0
"""Seconds between connections, which double. Casters ban a client that keeps trying what they refuse."""
STEADY = 30.0
"""Seconds of corrections after which the pause begins anew."""
GGA_PERIOD = 5.0
FASTEST = 30_000
"""Bytes a second that are taken from a source. The fullest stream of a base has a tenth of that."""

Deliver = Callable[[list[bytes]], None]


class Source(ABC):
    def __init__(self, deliver: Deliver) -> None:
        self.framer = Framer()
        self._deliver = deliver
        self._heard = clock.now()
        self._noise = 0  # bytes since then

    @property
    @abstractmethod
    def problem(self) -> SourceProblem | None: ...

    @abstractmethod
    async def stop(self) -> None: ...

    def _take(self, data: bytes) -> bool:
        self._noise += len(data)
        if messages := self.framer.feed(data):
            self._heard, self._noise = clock.now(), 0
            self._deliver(messages)
        return bool(messages)


class BaseSource(Source):
    """A receiver on a serial port or TCP. Nothing is ever written to it."""

    needed = False

    def __init__(self, address: Address, deliver: Deliver) -> None:
        super().__init__(deliver)
        self._second, self._bytes = 0, 0
        self._transport = make_transport(address, "RTK base", lambda channel: self)
        self._transport.start()

    @property
    def problem(self) -> SourceProblem | None:
        if fault := self._transport.fault:
            return SourceProblem(cause="device", text=fault.text)
        if clock.now() - self._heard < SILENCE:
            return None
        if self._noise:
            text = "the base sends no RTCM 3; check the baud rate, switch RTCM 3 on, and let its survey-in finish"
            return SourceProblem(cause="not_rtcm", text=text)
        return SourceProblem(cause="silent", text="the base sends nothing; switch RTCM 3 on for that port of it")

    async def stop(self) -> None:
        await self._transport.stop()

    def received(self, data: bytes) -> None:
        second = int(clock.now())
        self._second, self._bytes = second, len(data) + (self._bytes if second == self._second else 0)
        if self._bytes <= FASTEST:
            self._take(data)

    def drained(self) -> None:
        pass

    def closed(self) -> None:
        pass


class CasterSource(Source):
    def __init__(
        self, config: RtkConfig, password: str | None, position: Callable[[], Position | None], deliver: Deliver
    ) -> None:
        super().__init__(deliver)
        caster = config.origin()
        assert isinstance(caster, Caster)
        self._caster = caster
        self._login = (config.user, password or "") if config.user else None
        self._lacks_password = password is None
        self._position = position if config.send_position else None
        self._problem: SourceProblem | None = None
        self._task = asyncio.create_task(self._keep_connected())

    @property
    def problem(self) -> SourceProblem | None:
        return self._problem

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _keep_connected(self) -> None:
        pause = FIRST_PAUSE
        while True:
            began = clock.now()
            try:
                await self._listen()
            except SourceError as error:
                problem = self._note(error)
            pause = FIRST_PAUSE if self._heard - began > STEADY else pause
            await asyncio.sleep(pause)
            refused = problem["cause"] in ("password", "no_password", "mount", "refused")
            pause = min(2 * pause, LONGEST_REFUSED_PAUSE if refused else LONGEST_PAUSE)

    def _note(self, error: SourceError) -> SourceProblem:
        problem = SourceProblem(cause=error.cause, text=str(error))
        if error.cause == "password" and self._lacks_password:
            text = f"no password is stored for this user at {self._caster.place}"
            problem = SourceProblem(cause="no_password", text=f"{text}; enter it with `mavsec rtk use`")
        if problem != self._problem:
            log.warning("corrections: %s", problem["text"])
        self._problem = problem
        return problem

    async def _listen(self) -> NoReturn:
        async with ntrip.connect(self._caster, self._login, self._gga()) as connection:
            if connection.is_table:
                raise ntrip.unknown_mount(self._caster)
            reporter = asyncio.create_task(self._report_position(connection))
            try:
                await self._read(connection)
            finally:
                reporter.cancel()

    async def _read(self, connection: ntrip.Connection) -> NoReturn:
        flowing, self._noise = False, 0
        try:
            async with asyncio.timeout(SILENCE) as silence:
                while data := await connection.read():
                    if self._take(data):
                        silence.reschedule(asyncio.get_running_loop().time() + SILENCE)
                        if not flowing:
                            log.info("corrections: receiving from %s", self._caster)
                        flowing, self._problem = True, None
                    elif not flowing and b"ENDSOURCETABLE" in data:
                        raise ntrip.unknown_mount(self._caster)
                    await asyncio.sleep(len(data) / FASTEST)
        except TimeoutError:
            raise self._silent(flowing) from None
        raise ntrip.closed(self._caster) if flowing else self._silent(flowing)

    def _silent(self, flowed: bool) -> SourceError:
        mount = self._caster.mount
        if self._noise > ntrip.READ_SIZE // 2:
            return SourceError("not_rtcm", f"what {mount} sends is not RTCM 3; choose another mount point")
        if flowed:
            cure = "check this gateway's internet connection, and whether that base is running"
            return SourceError("silent", f"{mount} has stopped sending; {cure}")
        if self._position is None:
            cure = "if it is a network (VRS) mount point, let it have the vehicle's position with send_position"
        elif self._position() is None:
            cure = "it may be waiting for the vehicle's position, so let the vehicle get a fix"
        else:
            cure = "check that the vehicle is within its network, and that the base is running"
        return SourceError("silent", f"the caster accepts {mount}, and sends nothing; {cure}")

    def _gga(self) -> bytes | None:
        return position.gga() if self._position and (position := self._position()) else None

    async def _report_position(self, connection: ntrip.Connection) -> None:
        while self._position:
            if gga := self._gga():
                connection.send(gga)
            await asyncio.sleep(GGA_PERIOD if gga else FIRST_PAUSE)


def open_source(
    config: RtkConfig, password: str | None, position: Callable[[], Position | None], deliver: Deliver
) -> Source | None:
    origin = config.origin()
    if isinstance(origin, Address):
        return BaseSource(origin, deliver)
    return CasterSource(config, password, position, deliver) if origin else None
