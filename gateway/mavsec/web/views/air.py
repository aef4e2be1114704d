"""The page of the air end."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from mavsec.ciphers import NAMES as CIPHERS
from mavsec.radios.model import choices
from mavsec.radios.setup.operations import DIALECTS
from mavsec.web.air.peers import Peer, linked
from mavsec.web.air.settings import FIXED_TABLES
from mavsec.web.site import Site
from mavsec.web.views import fields

_SHARED = {
    "channel": "Channel",
    "air_rate": "Air rate, bit/s",
    "power_dbm": "Power, dBm",
    "network_id": "Network id",
    "min_khz": "Lowest frequency, kHz",
    "max_khz": "Highest frequency, kHz",
}


def shared_settings(peer: Peer) -> Mapping[str, Sequence[int]]:
    """The radio's own settings that can be changed at both ends at once, with the values that each may have."""
    dialect = DIALECTS.get(peer.radio["model"])
    return {key: values for key, values in dialect.allowed.items() if key != "baud"} if dialect else {}


def live(site: Site, peer_id: int | None) -> dict[str, Any]:
    """A page stays with the vehicle that it was opened for, whoever links later."""
    peers, node = linked(site.monitor.snapshot.status), site.node()
    answer, now = site.air.answers.get(peer_id) if peer_id else None, time.monotonic()
    details = site.air.details.get(peer_id) if peer_id else None
    answer = answer if answer and answer.status else details
    fetched = site.air_logs.all()
    return {
        "appliance": site.appliance,
        "peers": peers,
        "peer_id": peer_id,
        "peer": next((each for each in peers if each.id == peer_id), None),
        "answer": answer,
        "age": now - answer.time if answer else None,
        "events": details.status.events if details and details.status else None,
        "events_age": now - details.time if details else None,
        "offered": site.air_logs.offered.get(peer_id) if peer_id else None,
        "fetched": fetched,
        "have": {log.name: log.size for log in fetched if log.peer == peer_id},
        "names": node.peer_names if node else {},
    }


def page(site: Site, peer_id: int | None, revision: str) -> dict[str, Any]:
    """The editors come only for the `revision` that the browser has just fetched, so they never show an old copy."""
    if peer_id is None:
        peer_id = next((peer.id for peer in linked(site.monitor.snapshot.status)), None)
    context = live(site, peer_id)
    file = site.air_files.get(peer_id) if peer_id else None
    saved = file.read() if file and file.read().revision == revision else None
    form = saved and fields.form(saved, ())
    allowed = shared_settings(context["peer"]) if context["peer"] else {}
    return context | {
        "air_saved": saved,
        "form": form and [table for table in form if table.key not in FIXED_TABLES],
        "ciphers": CIPHERS,
        "shared": [(key, label, choices(allowed[key])) for key, label in _SHARED.items() if key in allowed],
    }
