"""Which links run on a radio: one, or one for each vehicle that shares it. And whose each system id is among those."""

import logging

from mavsec.config import RadioConfig
from mavsec.control.report import Problem
from mavsec.daemon.radio import Radio, Services
from mavsec.daemon.setup import Setup
from mavsec.daemon.transceiver import Transceiver
from mavsec.link import Floor, Seat
from mavsec.link.limits import MAX_VEHICLES
from mavsec.mavlink import Frame
from mavsec.routing import Router

log = logging.getLogger(__name__)

_MEMORY = 15.0


class Seating:
    def __init__(self, config: RadioConfig, setup: Setup, services: Services) -> None:
        self.transceiver = Transceiver(config, setup)
        self.radios: dict[int | None, Radio] = {}
        """By the vehicle's node id."""
        self._services, self._floor = services, Floor()

    def apply(self, config: RadioConfig, setup: Setup, now: float) -> None:
        """A vehicle that is added or revoked disturbs no other."""
        self.transceiver.apply(config, setup)
        named = setup.vehicles(config)
        wanted: dict[int | None, RadioConfig] = {
            node_id: config.model_copy(update={"name": f"{config.label}/{name}"}) for node_id, name in named.items()
        }
        wanted = wanted or {None: config}
        for node_id in self.radios.keys() - wanted.keys():
            self.radios.pop(node_id).stop()
        for node_id, own in wanted.items():
            if radio := self.radios.get(node_id):
                radio.apply(own, setup, now)
                continue
            taken = {radio.seat.slot for radio in self.radios.values() if radio.seat}
            slot = min(set(range(1, MAX_VEHICLES + 1)) - taken)
            seat = None if node_id is None else Seat(self._floor, slot, node_id)
            self.radios[node_id] = Radio(own, self.transceiver, self._services, seat)

    async def stop(self) -> None:
        await self.transceiver.release()
        for radio in self.radios.values():
            radio.stop()


class Systems:
    """An id belongs to the vehicle that the settings name for it, or else to the first that used it.

    Another vehicle may take it over once that one is disarmed and has not been heard for as long as a route lasts.
    """

    def __init__(self, router: Router) -> None:
        self._router = router
        self._owners: dict[int, tuple[int, str]] = {}  # the node's id and name
        self._refusals: dict[int, tuple[str, float]] = {}  # by node id

    def may_speak(self, radio: Radio, frame: Frame, now: float) -> bool:
        assert radio.seat is not None and radio.setup.node is not None
        node_id, system, fixed = radio.seat.node_id, frame.system, radio.config.systems
        owner = self._owners.get(system)
        if owner and owner[0] == node_id and not fixed:
            return True
        name = radio.setup.node.peer_names[node_id]
        if fixed:
            cause = None if fixed.get(name) == system else f"but `systems` gives it {fixed.get(name)}"
        elif any(system in port.routes.systems for port in self._router.ports if not port.rules.radio):
            cause = "which is in use on the ground"
        else:
            heard = any(system in port.routes.systems for port in self._router.ports)
            cause = f"as {owner[1]} does" if owner and (heard or system in self._router.vehicles.armed) else None
        if cause is None:
            self._owners[system] = node_id, name
            return True
        text = f"{name} sends as system {system}, {cause}, so those frames are dropped: give it a system id of its own"
        if not self.problem(radio, now):
            log.warning("%s: %s", radio.config.label, text)
        self._refusals[node_id] = text, now
        return False

    def problem(self, radio: Radio, now: float) -> Problem | None:
        text, at = self._refusals.get(radio.seat.node_id, ("", now)) if radio.seat else ("", now)
        return Problem(cause="system_taken", text=text) if text and now < at + _MEMORY else None
