"""Tells ground stations, by STATUSTEXT, when a link goes up or down.

QGroundControl and Mission Planner show text only from the vehicle's own system, and QGroundControl takes any such frame
as a sign of life. So each change is told under the gateway's own ids, and only the end of an outage is told again under
the vehicle's system, once that vehicle has really been heard. So is the loss or return of one of several paths.
"""

from collections.abc import Iterable

from mavsec.daemon.endpoint import Endpoint, Ids
from mavsec.daemon.radio import Radio
from mavsec.routing import Router

_ALIVE = 1.0
_WAIT_FOR_VEHICLE = 10.0


class Notices:
    def __init__(self, router: Router, endpoints: Iterable[Endpoint], radios: Iterable[Radio]) -> None:
        self._router = router
        self._endpoints, self._radios = endpoints, radios
        self._lost: set[str] = set()
        self._untold: dict[Radio, tuple[str, float]] = {}  # what waits for a sign of life, and since when

    def link_changed(self, radio: Radio, now: float) -> None:
        name, label = radio.config.name, radio.config.label
        text = f"mavsec: link {'up' if radio.up else 'down'}" + (f" ({name})" if name else "")
        self._tell(text, not radio.up, self._router.free_ids(), now)
        self._untold.pop(radio, None)
        spare = any(other.up for other in self._paths(radio) if other is not radio)
        path = f"mavsec: {name or 'a path'} is {'back' if radio.up else 'lost'}"
        if label in self._lost and radio.up:
            self._untold[radio] = path if spare else "mavsec: link is back", now
        elif spare and not radio.up:
            self._untold[radio] = path, now
        (self._lost.discard if radio.up else self._lost.add)(label)

    def tick(self, now: float) -> None:
        for radio, (text, since) in list(self._untold.items()):
            labels = {path.config.label for path in self._paths(radio)}
            alive = {
                system
                for (system, _), vehicle in self._router.vehicles.known.items()
                if vehicle.via in labels and vehicle.heard >= max(since, now - _ALIVE)
            }
            for system in alive:
                self._tell(text, not radio.up, self._router.free_ids(system), now)
            if alive or now - since > _WAIT_FOR_VEHICLE:
                del self._untold[radio]

    def _paths(self, radio: Radio) -> list[Radio]:
        return [other for other in self._radios if other.port.party == radio.port.party]

    def _tell(self, text: str, warning: bool, sender: Ids, now: float) -> None:
        for endpoint in self._endpoints:
            endpoint.send_text(text, warning, sender, now)
