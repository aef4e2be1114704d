"""At a ground end: which vehicle each system id belongs to, so that no command ever reaches two."""

import logging
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass

from mavsec.mavlink.vehicles import Vehicles
from mavsec.routing.port import Peer, Port
from mavsec.routing.routes import PRESENCE

log = logging.getLogger(__name__)

_MEMORY = 15.0
_HEARTBEAT_GAP = 1.5
_IN_FLIGHT = 2.0
"""Seconds for which a link may still deliver what a gateway sent before it restarted."""


@dataclass(slots=True)
class _Claim:
    peer: Peer
    party: Hashable
    heard: float


class Owners:
    """An id belongs to the vehicle that the settings name for it, or else to the first that used it.

    Another vehicle may take it over once that one is disarmed and absent. A second run of one node's gateway is that
    vehicle after a restart if the first has fallen silent, and is another vehicle with a copy of its keys if not.
    """

    def __init__(self, ports: Callable[[], Sequence[Port]], vehicles: Vehicles) -> None:
        self._ports, self._vehicles = ports, vehicles
        self._claims: dict[int, _Claim] = {}

    def may_speak(self, port: Port, peer: Peer, system: int, now: float) -> bool:
        claim = self._claims.get(system)
        if claim and claim.party == port.party and port.rules.system in (None, system):
            claim.heard = now
            return True
        if (cause := self._objection(port, peer, system, now)) is None:
            self._claims[system] = _Claim(peer, port.party, now)
            for other in self._ports():
                if other.vehicle and other.party != port.party:
                    other.routes.forget_system(system)
            return True
        if cause:
            text = f"{peer.name} sends as system {system}, {cause}, so those frames are dropped"
            text += ": give it a system id of its own"
            if not self.problem(port, now):
                log.warning("%s: %s", port.name, text)
            port.refusal = text, now
        return False

    def may_hear(self, port: Port, system: int) -> bool:
        """Whether a frame for that system may go to this port."""
        if (peer := port.vehicle) is None:
            return True
        if port.rules.system is not None:
            return port.rules.system == system
        claim = self._claims.get(system)
        if claim is None or claim.party == port.party:
            return True
        return claim.peer.node_id == peer.node_id and claim.heard + _HEARTBEAT_GAP < port.joined  # it has restarted

    def problem(self, port: Port, now: float) -> str | None:
        return port.refusal[0] if port.refusal and now < port.refusal[1] + _MEMORY else None

    def keep(self, peers: Collection[int]) -> None:
        """Frees the ids of all other nodes."""
        self._claims = {system: claim for system, claim in self._claims.items() if claim.peer.node_id in peers}

    def _objection(self, port: Port, peer: Peer, system: int, now: float) -> str | None:
        """Empty while it is too early to tell."""
        ports, claim = self._ports(), self._claims.get(system)
        if port.rules.system is not None:
            return None if port.rules.system == system else f"but `systems` gives it {port.rules.system}"
        if any(x.rules.system == system and not (x.peer and x.peer.node_id == peer.node_id) for x in ports):
            return "which `systems` gives to another vehicle"
        here = (ids[0] for other in ports if not other.rules.radio for ids in other.routes.present(now))
        if port.rules.shared and system in here:
            return "which is in use on the ground"
        holder = next((other for other in ports if claim and other.party == claim.party), None)
        if claim is None or holder is None:
            return None
        if claim.peer.node_id != peer.node_id:
            held = now - claim.heard < PRESENCE or system in self._vehicles.armed
            return f"as {claim.peer.name} does" if held else None
        if claim.heard > port.joined + _IN_FLIGHT:
            return f"as does another vehicle with the same keys, on {holder.name}"
        return "" if now - claim.heard < _HEARTBEAT_GAP else None
