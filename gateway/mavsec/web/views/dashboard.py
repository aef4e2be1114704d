"""The dashboard. It is drawn once for each snapshot, however many are open."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from markupsafe import Markup

from mavsec.control.report import RadioReport, VehicleReport
from mavsec.doctor.examine import has_fault
from mavsec.doctor.margins import is_silent
from mavsec.doctor.paths import in_use, spare
from mavsec.doctor.vehicles import LOW_BATTERY, battery_age, is_lost
from mavsec.web.monitor import CHART_SECONDS, Snapshot
from mavsec.web.views.chain import State, chain, is_up
from mavsec.web.views.charts import charts
from mavsec.web.views.rendering import render

_MOST_DETAILED = 3
"""With more links than this, each has only its row."""
_OF_VEHICLES = {
    "lost_vehicle": "is lost",
    "low_battery": "has a low battery",
    "old_battery": "has not reported its battery lately",
}


@dataclass(frozen=True)
class Headline:
    state: State
    title: str
    detail: str = ""


@dataclass(frozen=True)
class Card:
    vehicle: VehicleReport
    lost: bool
    silent: bool
    low_battery: bool
    battery_age: float | None
    """Only if the battery's figures are old."""


@dataclass(frozen=True)
class Row:
    """Of one path, or one vehicle on a shared radio."""

    radio: RadioReport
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
        f"{each.subject.capitalize()} {_OF_VEHICLES[each.code]}." for each in findings if each.code in _OF_VEHICLES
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
    peers = {peer["id"]: peer for radio in snapshot.radios if is_up(radio) and (peer := radio["link"]["peer"])}
    return {
        "status": snapshot.status,
        "peers": list(peers.values()),
        "stages": chain(snapshot.status, snapshot.verdict.findings),
        "findings": snapshot.verdict.findings,
        "margins": snapshot.verdict.margins,
    }


@lru_cache(maxsize=1)
def render_parts(snapshot: Snapshot, appliance: bool = False) -> Parts:
    vehicles = snapshot.status["vehicles"] if snapshot.status else []
    cards = sorted(map(_card, vehicles), key=lambda card: (not card.lost, card.silent))
    history = {name: charts(points, snapshot.time) for name, points in snapshot.history.items()}
    context = summary(snapshot) | {"appliance": appliance}
    used = in_use(snapshot.status) if snapshot.status else []
    rows = [_row(radio, radio in used) for radio in snapshot.radios]
    detailed = used if len(used) <= _MOST_DETAILED else []
    return Parts(
        Markup(render("live/verdict.html", **context, headline=headline(snapshot), cards=cards)),
        Markup(
            render("live/dashboard.html", **context, rows=rows, radios=detailed, charts=history, seconds=CHART_SECONDS)
        ),
    )


def _row(radio: RadioReport, used: bool) -> Row:
    if is_up(radio):
        return Row(radio, "ok", "Standby" if radio["link"].get("standby") else "Up")
    return Row(radio, "broken", "Down") if used else Row(radio, "unknown", "Absent")


def _card(vehicle: VehicleReport) -> Card:
    low = (percent := vehicle["battery_percent"]) is not None and percent < LOW_BATTERY
    return Card(vehicle, is_lost(vehicle), is_silent(vehicle["age"]), low, battery_age(vehicle))


def _found(snapshot: Snapshot, code: str) -> bool:
    return any(finding.code == code for finding in snapshot.verdict.findings)
