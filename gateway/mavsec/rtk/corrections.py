"""A gateway's part in RTK: it sends what its source gives, confirms what arrives, and follows each vehicle's fix."""

from typing import TYPE_CHECKING, get_args

from mavsec.config.rtk import RtkConfig
from mavsec.control.companion import Fix, RoverReport, RtkReport, SourceReport
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import IDS
from mavsec.mavlink.signing import Signer
from mavsec.mavlink.vehicles import Vehicle
from mavsec.mavlink.voice import AIR_COMPONENT, GROUND_COMPONENT, Voice
from mavsec.routing import Port, Router, Rules
from mavsec.rtk.position import Position, Reading
from mavsec.rtk.receipts import Arrivals, Ledger, Receipt
from mavsec.rtk.rtcm import Fragmenter
from mavsec.system import clock

if TYPE_CHECKING:
    from mavsec.rtk.sources import Source

FRESH = 3.0
"""Seconds for which a heartbeat or a correction counts as current."""
FIX_LIFETIME = 10.0
USUAL_STATION = 255

_RTCM, _TUNNEL, _GPS, _GPS2 = (IDS[name] for name in ("GPS_RTCM_DATA", "TUNNEL", "GPS_RAW_INT", "GPS2_RAW"))
_FIXES: tuple[Fix, ...] = get_args(Fix)  # in the order of GPS_FIX_TYPE


class Corrections:
    MESSAGES = frozenset({_RTCM, _TUNNEL, _GPS, _GPS2})

    def __init__(self, router: Router, signer: Signer) -> None:
        self._router, self._signer = router, signer
        self._port = Port("corrections", lambda raw, source, now: None, Rules())
        self._address = ""
        self._source: Source | None = None
        self._ledger = Ledger()
        self._fragmenter = Fragmenter()
        self._voice = Voice(USUAL_STATION, GROUND_COMPONENT, signer)
        self._arrivals = Arrivals()
        self._sender: tuple[int, int] | None = None  # of the corrections that pass through
        self._confirmers: dict[int, Voice] = {}
        self._readings: dict[int, dict[int, tuple[float, Reading]]] = {}  # by system and message

    async def stop(self) -> None:
        if source := self._source:
            self._source = None
            self._router.remove(self._port)
            await source.stop()

    def start(self, config: RtkConfig, password: str | None) -> None:
        """Opens the source, unless it is open or there is none."""
        if config.source and not self._source:
            from mavsec.rtk.sources import open_source  # with TLS and HTTP, which most gateways can do without

            self._address, self._ledger = config.source, Ledger()
            self._source = open_source(config, password, self.position, self._send)
            self._router.add(self._port)  # so that receipts have somewhere to go

    def hear(self, frame: Frame, now: float) -> None:
        """Takes one of `MESSAGES` that the router has let in."""
        if frame.message_id == _RTCM:
            self._arrivals.hear(frame.payload, now)
            self._sender = frame.system, frame.component
        elif frame.message_id == _TUNNEL:
            if self._source and (receipt := Receipt.read(frame.payload)):
                self._ledger.confirm(frame.system, receipt)
        elif (frame.system, frame.component) in self._router.vehicles.known:
            reading = Reading.of(frame.payload, frame.message_id == _GPS2)
            self._readings.setdefault(frame.system, {})[frame.message_id] = now, reading

    def tick(self, now: float) -> None:
        """Call once a second."""
        stations = (
            ids[0] for port in self._router.ports for ids, each in port.routes.senders.items() if each.kind == "station"
        )
        # ArduPilot can be set to obey its station's system alone. It takes only a heartbeat for a sign of that station.
        self._voice.system = max(stations, default=self._voice.system)
        receipt, heard, sender = self._arrivals.receipt, self._arrivals.heard, self._sender
        if self._source or not (receipt and heard and sender) or now - heard > FRESH or sender[1] != GROUND_COMPONENT:
            return
        for system, vehicle in self._vehicles().items():
            if now - vehicle.heard < FRESH and self._is_here(system):  # or a dead vehicle would look alive
                voice = self._confirmers.setdefault(system, Voice(system, AIR_COMPONENT))
                self._router.route(Frame(voice.say(_TUNNEL, receipt.payload(sender))), self._port, now)
        self._router.flush()

    def position(self) -> Position | None:
        """The last known of the vehicle with the lowest id, so that a network's base does not hop between vehicles."""
        now = clock.now()
        located = [
            (now - heard > FIX_LIFETIME, system, reading.position)
            for system, readings in self._readings.items()
            for heard, reading in readings.values()
            if reading.located
        ]
        return min(located, key=lambda each: each[:2])[2] if located else None

    def report(self, now: float) -> RtkReport | None:
        """A ground station's own corrections get no receipts, so only the vehicle's gateway knows their age."""
        passing = self._arrivals.heard is not None
        systems = [system for system in self._vehicles() if self._source or (passing and self._is_here(system))]
        if not (self._source or systems):
            return None
        source = self._report_source(self._source, now) if self._source else None
        return RtkReport(source=source, vehicles=[self._report_rover(system, now) for system in systems])

    def _send(self, messages: list[bytes]) -> None:
        now = clock.now()
        for message in messages:
            self._ledger.add(message, now)
            for payload in self._fragmenter.payloads(message):
                self._router.route(Frame(self._voice.say(_RTCM, payload)), self._port, now)
        self._router.flush()

    def _vehicles(self) -> dict[int, Vehicle]:
        return {system: vehicle for (system, _), vehicle in sorted(self._router.vehicles.known.items())}

    def _is_here(self, system: int) -> bool:
        return any(system in port.routes.systems and not port.rules.radio for port in self._router.ports)

    def _report_source(self, source: "Source", now: float) -> SourceReport:
        ledger = self._ledger
        rates, epochs = ledger.rates(now)
        return SourceReport(
            address=self._address,
            problem=source.problem,
            flowing=_since(ledger.began, now),
            age=_since(ledger.observed, now),
            base_age=_since(ledger.base_heard, now),
            messages=ledger.messages,
            damaged=source.framer.damaged,
            rates=rates,
            epochs=epochs,
        )

    def _report_rover(self, system: int, now: float) -> RoverReport:
        readings = [reading for heard, reading in self._readings.get(system, {}).values() if now - heard < FIX_LIFETIME]
        best = max((each for each in readings if each.fix_type < len(_FIXES)), key=lambda x: x.fix_type, default=None)
        here = self._is_here(system)
        return RoverReport(
            system=system,
            fix=_FIXES[best.fix_type] if best else None,
            satellites=best.position.satellites if best else None,
            age=_since(self._arrivals.heard, now) if here else self._ledger.age(system, now),
            arriving=None if here else self._ledger.arriving(system),
            signing=self._signer.vehicles.get(system, "unsigned"),
        )


def _since(then: float | None, now: float) -> float | None:
    return None if then is None else now - then
