"""The page of the air end."""

import time
from typing import Any

from mavsec.ciphers import NAMES as CIPHERS
from mavsec.doctor.names import peer_name
from mavsec.radios.model import choices
from mavsec.radios.setup.operations import possible
from mavsec.web.air.peers import linked
from mavsec.web.air.settings import FIXED_TABLES
from mavsec.web.air.shared import SharedRadio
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


def live(site: Site, peer_id: int | None) -> dict[str, Any]:
    """A page stays with the vehicle that it was opened for, whoever links later."""
    status, node = site.monitor.snapshot.status, site.node()
    peers = linked(status)
    answer, now = site.air.answers.get(peer_id) if peer_id else None, time.monotonic()
    details = site.air.details.get(peer_id) if peer_id else None
    answer = answer if answer and answer.status else details
    fetched = site.air_logs.all()
    return {
        "appliance": site.appliance,
        "peers": peers,
        "titles": {each.id: peer_name(status, each.radio) for each in peers} if status else {},
        "armed": any(each.armed for each in peers if each.id == peer_id),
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
    radio = SharedRadio.of(site.file, context["peer"]) if context["peer"] else None
    return context | {
        "air_saved": saved,
        "form": form and [table for table in form if table.key not in FIXED_TABLES],
        "ciphers": CIPHERS,
        "radio": radio,
        "shared": _shared(radio) if radio else [],
    }


def _shared(radio: SharedRadio) -> list[tuple[str, str, int, str]]:
    """Each setting with its label, its present value, and those that it may have."""
    return [
        (key, label, radio.report.settings[key], choices(possible(key, radio.report)))
        for key, label in _SHARED.items()
        if key in radio.allowed and key in radio.report.settings
    ]
