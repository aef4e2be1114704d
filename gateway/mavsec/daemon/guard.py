"""The one owner of "armed": which links each armed vehicle depends on.

An air end judges by its own endpoints, and its vehicle needs all its links. A ground judges each peer by what comes
over that peer's link.
"""

from collections.abc import Collection, Sequence

from mavsec.control.guard import endangered
from mavsec.control.protocol import ControlError
from mavsec.control.report import GuardReport
from mavsec.daemon.radio import Radio
from mavsec.keys import Node
from mavsec.mavlink.vehicles import Vehicle, Vehicles
from mavsec.system import clock

LOST = 3.0
"""Seconds without a heartbeat."""


class Guard:
    def __init__(self, vehicles: Vehicles, radios: Collection[Radio]) -> None:
        """`radios` is a live view."""
        self.node: Node | None = None
        self._vehicles, self._radios = vehicles, radios
        vehicles.on_arming = self._tell_links

    def report(self) -> list[GuardReport]:
        known = sorted(self._vehicles.known.items())
        return [self._describe(system, vehicle) for (system, _), vehicle in known if vehicle.heartbeat.armed]

    def holds(self, radio: Radio) -> bool:
        """Whether an armed vehicle depends on this link."""
        return radio.node_id is not None and bool(endangered(self.report(), peers=[radio.node_id]))

    def on(self, radio: Radio) -> list[int]:
        """The armed vehicles that depend on this link's radio."""
        return [guard["system"] for guard in endangered(self.report(), radios=[radio.config.device])]

    def dismiss(self, system: int | None, force: bool) -> list[int]:
        """Forgets a vehicle that has gone, or all that have, and returns their ids."""
        now, known = clock.now(), self._vehicles.known
        heard = {ids[0] for ids, vehicle in known.items() if vehicle.silence(now) <= LOST}
        gone = sorted({ids[0] for ids in known if system in (None, ids[0])} - heard)
        if system is not None and not gone:
            why = "is still heard" if system in heard else "is not known"
            raise ControlError("invalid", f"vehicle {system} {why}; see `mavsec status`")
        if not force and (armed := [each for each in gone if each in self._vehicles.armed]):
            text = f"vehicle {armed[0]} was armed when last heard, and may still be flying"
            raise ControlError("armed", f"{text}; disarm it, or use --force")
        for each in gone:
            self._vehicles.forget(each)
        return gone

    def _describe(self, system: int, vehicle: Vehicle) -> GuardReport:
        if self.node and self.node.certificate.role == "air":
            peers, radios = sorted(self.node.peers), list(self._radios)
        else:
            peers = [] if vehicle.peer is None else [vehicle.peer]
            # A radio that has not linked since it was opened may be the one that the vehicle returns to.
            radios = [radio for radio in self._radios if peers and radio.node_id in (vehicle.peer, None)]
        return GuardReport(
            system=system,
            peer=vehicle.peer,
            lost=vehicle.silence(clock.now()) > LOST,
            peers=peers,
            radios=sorted({radio.config.device for radio in radios}),
        )

    def _tell_links(self) -> None:
        for radio in self._radios:
            radio.guard()


def require_disarmed(systems: Sequence[int], action: str, force: bool) -> None:
    if systems and not force:
        raise ControlError("armed", f"vehicle {systems[0]} is armed, and {action}; disarm it, or use --force")
