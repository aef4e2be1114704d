"""What the gateway's RADIO_STATUS says: `txbuf` to steer autopilots, and signal strength for pilots."""

from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from mavsec.link import Signal, Status
from mavsec.mavlink.reports import Levels
from mavsec.routing import Router

_SIK = 51, 68  # stations convert to dBm only what comes from these ids
_ALIVE = 2.5
_txbuf = attrgetter("txbuf")


class RadioStatus(NamedTuple):
    sender: tuple[int, int]
    txbuf: int
    errors: int
    repaired: int
    levels: Levels


def choose(links: Mapping[str, Status], router: Router, now: float) -> tuple[RadioStatus | None, RadioStatus | None]:
    """For autopilots, of the fullest link that is up. For stations, of the weakest that a vehicle is heard over.

    Some stations take any frame as a sign of life, so they get none once the vehicles have fallen silent.
    Of several paths to one peer, the roomiest steers, and a radio's signal is shown before a network's quality.
    """
    alive = {vehicle.via for vehicle in router.vehicles.known.values() if now - vehicle.heard < _ALIVE}
    peers: dict[object, dict[str, Status]] = {}
    for label, status in links.items():
        peers.setdefault(status.peer if status.paths > 1 else label, {})[label] = status
    carrying = ([x for x in paths.values() if x.state == "up" and not x.standby] for paths in peers.values())
    fullest = min((max(paths, key=_txbuf) for paths in carrying if paths), key=_txbuf, default=None)
    heard = (
        max(paths.values(), key=lambda x: (bool(_signal(x)), x.quality or 0.0))
        for paths in peers.values()
        if alive & {*paths}
    )
    weakest = min(heard, key=lambda x: x.quality or 0.0, default=None)
    return _describe(fullest, router), _describe(weakest, router)


def _signal(status: Status) -> Signal | None:
    """A SiK that hears nothing keeps its last figure, and only the far one goes to 0."""
    return status.signal if status.signal and status.signal.remote_rssi else None


def _describe(status: Status | None, router: Router) -> RadioStatus | None:
    """Where the radio reports no signal, the percentage of packets that arrive stands in for it."""
    if status is None:
        return None
    if signal := _signal(status):
        sender, levels = _SIK, Levels(signal.rssi, signal.remote_rssi, signal.noise, signal.remote_noise)
    else:
        here, there = (round(100 * (share or 0.0)) for share in (status.quality, status.remote_quality))
        sender, levels = router.free_ids(), Levels(here, there)
    return RadioStatus(sender, status.txbuf, sum(status.refused.values()), status.retransmissions, levels)
