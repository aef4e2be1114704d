"""The dashboard. It is drawn once for each snapshot, however many are open."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from markupsafe import Markup

from mavsec.control import Report
from mavsec.control.report import RadioReport, VehicleReport
from mavsec.doctor.examine import has_fault
from mavsec.doctor.margins import is_silent
from mavsec.doctor.names import peer_name, vehicle_name
from mavsec.doctor.paths import in_use, spare
from mavsec.doctor.vehicles import LOW_BATTERY, battery_age, is_lost
from mavsec.web.monitor import CHART_SECONDS, Snapshot
from mavsec.web.views.chain import State, chain, is_up
from mavsec.web.views.charts import charts
from mavsec.web.views.findings import listed, named
from mavsec.web.views.rendering import render

_MOST_DETAILED = 3
"""With more links than this, each has only its row."""
_OF_VEHICLES = {
    "lost_vehicle": ("is lost", "are lost"),
    "gone_vehicle": ("has gone", "have gone"),
    "low_battery": ("has a low battery", "have low batteries"),
    "old_battery": ("has not reported its battery lately", "have not reported their batteries lately"),
}


@dataclass(frozen=True)
class Headline:
    state: State
    title: str
    detail: str = ""


@dataclass(frozen=True)
class Card:
    vehicle: VehicleReport
    name: str
    lost: bool
    silent: bool
    low_battery: bool
    battery_age: float | None
    """Only if the battery's figures are old."""


@dataclass(frozen=True)
class Row:
    """Of one path, or one vehicle on a shared radio."""

    radio: RadioReport
    name: str
    state: State
    word: str


class Parts(NamedTuple):
    verdict: Markup
    details: Markup


def link_state(snapshot: Snapshot) -> tuple[State, str]:
    if snapshot.status is None:
        return "broken", "Gateway stopped" if _found(snapshot, "not_running") else "No answer"
    radios = in_use(snapshot.status)
    up = [is_up(radio) for radio in radios]
    if not up:
        return "unknown", "No radio"
    if all(up):
        return "ok", "Link up"
    if all(is_up(radio) or spare(radio, snapshot.status) for radio in radios):
        return "warning", f"{sum(up)} of {len(up)} paths up"
    if len(up) == 1 and _found(snapshot, "one_way"):
        return "broken", "One way only"
    return "broken", f"{sum(up)} of {len(up)} links up" if any(up) else "Link down"


def headline(snapshot: Snapshot) -> Headline:
    findings = snapshot.verdict.findings
    alarms = [
        f"{named(subjects, snapshot.status)} {verbs[len(subjects) > 1]}."
        for code, verbs in _OF_VEHICLES.items()
        if (subjects := [each.subject for each in findings if each.code == code])
    ]
    if has_fault(findings):
        return Headline("broken", "Not fit to fly", " ".join(alarms))
    if snapshot.status is None or (snapshot.measuring and snapshot.verdict.fit):
        return Headline("unknown", "Measuring the link")
    if not snapshot.fit:
        return Headline("warning", "The link is settling", " ".join(["It is not fit to fly until it holds.", *alarms]))
    if alarms:
        return Headline("warning", "Check the vehicle", " ".join([*alarms, "The link itself is fit."]))
    heard = [each for each in snapshot.status["vehicles"] if not is_silent(each["age"])]
    unchecked = ["the air gateway's own state"] if snapshot.air_unchecked else []
    unchecked += [] if all(each["battery_percent"] is not None for each in heard) else ["the battery's charge"]
    lead = f"{', '.join(unchecked)} and " if unchecked else ""
    return Headline("ok", "Link fit to fly", f"Not checked: {lead}the autopilot's own preflight checks.")


def link_test(snapshot: Snapshot) -> Headline:
    """For the wizard, where the other gateway may not exist yet."""
    if _found(snapshot, "silent_radio"):
        return Headline("unknown", "Waiting for the other gateway", "Set it up too. The link then comes up by itself.")
    return headline(snapshot)


def summary(snapshot: Snapshot) -> dict[str, Any]:
    """For the verdict, the chain and the findings."""
    status, peers = snapshot.status, {}
    for radio in snapshot.radios:
        if status and is_up(radio) and (peer := radio["link"]["peer"]):
            peers[peer["id"]] = {"name": peer_name(status, radio), "fingerprint": peer["fingerprint"]}
    return {
        "status": snapshot.status,
        "peers": list(peers.values()),
        "stages": chain(snapshot.status, snapshot.verdict.findings),
        "findings": listed(snapshot.verdict.findings, status),
        "margins": [replace(each, subject=named([each.subject], status)) for each in snapshot.verdict.margins],
    }


@lru_cache(maxsize=1)
def render_parts(snapshot: Snapshot, appliance: bool = False) -> Parts:
    status = snapshot.status
    cards = [_card(status, vehicle) for vehicle in status["vehicles"]] if status else []
    cards.sort(key=lambda card: (not card.lost, card.silent))
    history = {name: charts(points, snapshot.time) for name, points in snapshot.history.items()}
    context: dict[str, Any] = summary(snapshot) | {"appliance": appliance}
    used = in_use(status) if status else []
    rows = [_row(status, radio, radio in used) for radio in snapshot.radios] if status else []
    # One vehicle's mode and battery stay on a phone's first screen. Several would push the cause off it.
    first = [each for each in context["findings"] if each.level == "fault" and each.code not in _OF_VEHICLES]
    context |= {"first": first if len(cards) > 1 else [], "names": {row.radio["name"]: row.name for row in rows}}
    detailed = used if len(used) <= _MOST_DETAILED else []
    return Parts(
        Markup(render("live/verdict.html", **context, headline=headline(snapshot), cards=cards)),
        Markup(
            render("live/dashboard.html", **context, rows=rows, radios=detailed, charts=history, seconds=CHART_SECONDS)
        ),
    )


def _row(status: Report, radio: RadioReport, used: bool) -> Row:
    name = named([radio["name"]], status)
    if is_up(radio):
        return Row(radio, name, "ok", "Standby" if radio["link"]["standby"] else "Up")
    return Row(radio, name, "broken", "Down") if used else Row(radio, name, "unknown", "Absent")


def _card(status: Report, vehicle: VehicleReport) -> Card:
    low = (percent := vehicle["battery_percent"]) is not None and percent < LOW_BATTERY
    name = vehicle_name(status, vehicle["system"])
    return Card(vehicle, name, is_lost(vehicle), is_silent(vehicle["age"]), low, battery_age(vehicle))


def _found(snapshot: Snapshot, code: str) -> bool:
    return any(finding.code == code for finding in snapshot.verdict.findings)
