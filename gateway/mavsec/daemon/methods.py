"""What a program can ask through the control socket."""

from collections.abc import Awaitable, Callable
from typing import Any

from mavsec.control.protocol import ControlError
from mavsec.control.report import Reloaded, Report
from mavsec.control.server import Method, Session
from mavsec.daemon.bench import is_probe
from mavsec.daemon.gateway import Gateway
from mavsec.daemon.guard import require_disarmed
from mavsec.daemon.logs import Recent
from mavsec.daemon.next_start import NextStart
from mavsec.daemon.radio import Radio
from mavsec.daemon.reporting import report
from mavsec.daemon.setup import Setup
from mavsec.errors import is_plain
from mavsec.mavlink.frame import whole_frame
from mavsec.system import clock, ports
from mavsec.system.threads import in_thread


class Methods:
    def __init__(self, gateway: Gateway, recent: Recent, reload: Callable[[bool], Awaitable[Reloaded]]) -> None:
        self._gateway = gateway
        self._recent = recent
        self._reload = reload
        self._next_start = NextStart()
        self._benches: dict[Session, tuple[Radio, bool]] = {}

    def table(self) -> dict[str, Method]:
        methods: list[Method] = [
            self.status,
            self.reload,
            self.preview,
            self.release,
            self.bench,
            self.probe,
            self.resume,
            self.dismiss,
            self.position,
            self.far,
        ]
        return {method.__name__: method for method in methods}

    async def status(self, session: Session) -> Report:
        obstacles = await self._next_start.obstacles(self._gateway.setup)
        return report(self._gateway, self._recent, obstacles, clock.now())

    async def position(self, session: Session) -> dict[str, float] | None:
        """A vehicle's last known. It is no part of `status`, which goes into support bundles."""
        found = self._gateway.companion.corrections.position()
        return {"latitude": found.latitude, "longitude": found.longitude} if found else None

    async def reload(self, session: Session, force: bool = False) -> Reloaded:
        return await self._reload(force)

    async def preview(self, session: Session, text: str) -> Reloaded:
        setup = await in_thread(lambda: Setup.load(self._gateway.setup.path, text))
        setup.require_sealing(self._gateway.setup)
        return self._gateway.preview(setup)

    async def release(self, session: Session, radio: str | None = None, force: bool = False) -> None:
        """Closes a radio's device until `resume`, so that another program can use its command mode."""
        found = self._find(radio)
        require_disarmed(self._gateway.guard.on(found), "giving up the radio would cut its link", force)
        if found.phase == "released":
            raise ControlError("busy", f"another program has borrowed {found.config.label}; wait for it")
        session.borrowed.callback(self._take_back, found)
        await found.transceiver.release()

    async def bench(self, session: Session, radio: str | None = None, force: bool = False) -> None:
        """Allows `probe` until `resume`. Each echo comes as an event, in hexadecimal."""
        found = self._find(radio)
        require_disarmed(self._gateway.guard.on(found), "a bench run would fill its link", force)
        if found.probes.listener or session in self._benches:
            raise ControlError("busy", f"a bench run is using {found.config.label}; wait for it")
        found.probes.listener = lambda raw: session.push(raw.hex())
        self._benches[session] = found, force
        session.borrowed.callback(self._end_bench, session)

    async def probe(self, session: Session, frame: str) -> None:
        if session not in self._benches:
            raise ControlError("invalid", "begin a bench run first")
        radio, force = self._benches[session]
        require_disarmed(self._gateway.guard.on(radio), "a bench run would fill its link", force)
        try:
            probe = whole_frame(bytes.fromhex(frame))
        except ValueError:
            probe = None
        if probe is None or not is_probe(probe):
            raise ControlError("invalid", "a probe is an unsigned TUNNEL frame of payload type 0xB5EC, in hexadecimal")
        radio.probes.send(probe.raw, session, clock.now())

    async def resume(self, session: Session) -> None:
        await session.borrowed.aclose()

    async def dismiss(self, session: Session, system: int | None = None, force: bool = False) -> list[int]:
        return self._gateway.guard.dismiss(system, force)

    async def far(
        self,
        session: Session,
        kind: str,
        peer: str | None = None,
        fields: dict | None = None,  # type: ignore[type-arg]
    ) -> dict[str, Any]:
        """At a ground end: asks a vehicle's gateway, over the link."""
        if not self._gateway.management:
            raise ControlError("invalid", "this gateway was not started by `mavsec run`, so it runs no other")
        return await self._gateway.management.ask(kind, peer, fields or {})

    def _take_back(self, radio: Radio) -> None:
        if radio in self._gateway.radios.values():
            radio.transceiver.resume()

    def _end_bench(self, session: Session) -> None:
        radio, _ = self._benches.pop(session)
        radio.probes.listener = None

    def _find(self, name: str | None) -> Radio:
        radios = list(self._gateway.radios.values())
        if name is None and len({radio.transceiver for radio in radios}) == 1:
            return radios[0]
        for radio in radios if name and is_plain(name) else ():
            if name in (radio.config.label, radio.transceiver.config.label) or ports.identity(
                str(name)
            ) == ports.identity(radio.config.device):
                return radio
        known = ", ".join(radio.config.label for radio in radios)
        raise ControlError("invalid", f"name one of the gateway's radios: {known}" if known else "it has no radio")
