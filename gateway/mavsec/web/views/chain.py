"""The way from the autopilot to the ground stations, and where it is broken."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mavsec.control import Report
from mavsec.control.report import LinkReport, RadioReport
from mavsec.doctor import Finding
from mavsec.doctor.links import why_down
from mavsec.doctor.margins import autopilot_age, is_silent, station_age
from mavsec.doctor.names import peer_name, vehicle_name
from mavsec.doctor.paths import in_use
from mavsec.doctor.signs import radios_hear_each_other
from mavsec.doctor.vehicles import is_lost
from mavsec.web.views import units

State = Literal["ok", "warning", "broken", "unknown"]
_HEARD = ("ok", "warning")
_BEYOND = "Beyond the break"
_RADIO_FAULTS = {
    "paused": "Paused while the radio is asked",
    "wrong_baud": "It receives only noise",
    "plain_mavlink": "It receives unencrypted MAVLink",
}
_POOR = {
    "unsteady": "The link comes and goes",
    "lossy": "Much is lost",
    "overload": "Overloaded",
    "slow": "Slow",
    "backlog": "Messages wait",
    "weak_signal": "Weak signal",
    "slow_radio": "Slower than its settings",
}
_REFUSALS = {"twin": "Two gateways hold the same keys", "place_held": "Linked with another node"}


@dataclass(frozen=True)
class Stage:
    title: str
    state: State
    detail: str


def chain(status: Report | None, findings: Sequence[Finding] = ()) -> list[Stage]:
    codes = [finding.code for finding in findings]
    if status is None:
        unknown = [Stage(title, "unknown", "Not known") for title in ("Autopilot", "Radio", "Ground stations")]
        own = Stage("This gateway", "broken", "Not running" if "not_running" in codes else "It does not answer")
        return [unknown[0], own, *unknown[1:]]
    node, radios = status["node"], in_use(status)
    if not (node and radios):
        return [_autopilot(status, True), Stage("This gateway", "ok", "No radio"), _stations(status, True)]
    own = Stage(f"{node['role'].title()} gateway", "ok", "This one")
    radio, far = _across(status, radios, "ground" if node["role"] == "air" else "air")
    if radio.state == "ok" and (poor := [_POOR[code] for code in codes if code in _POOR]):
        radio = Stage(radio.title, "warning", poor[0])
    air, ground = (own, far) if node["role"] == "air" else (far, own)
    return [_autopilot(status, air.state in _HEARD), air, radio, ground, _stations(status, ground.state in _HEARD)]


def is_up(radio: RadioReport) -> bool:
    return why_down(radio) is None


def _across(status: Report, radios: list[RadioReport], far_role: str) -> tuple[Stage, Stage]:
    """The radios and the far gateway."""
    far = f"{far_role.title()} gateway"
    peers = [name for radio in radios if is_up(radio) and (name := peer_name(status, radio))]
    names = ", ".join(dict.fromkeys(peers))
    beyond = Stage(far, "ok", names) if peers else Stage(far, "unknown", _BEYOND)
    if len({radio["device"] for radio in radios}) == 1 and radios[0]["problem"]:
        radios = radios[:1]  # the seats of one radio that cannot be opened
    if len(radios) > 1:
        return Stage(
            "Radios", "ok" if len(peers) == len(radios) else "broken", f"{len(peers)} of {len(radios)} up"
        ), beyond
    (radio,) = radios
    if (finding := why_down(radio)) is None:
        return Stage("Radio", "ok", f"Encrypted link{_strength(radio['link'])}"), beyond
    if radio["problem"] or finding.code in _RADIO_FAULTS:
        return Stage("Radio", "broken", _RADIO_FAULTS.get(finding.code, "Cannot open the radio")), beyond
    if radio["link"]["problem"]:
        refusal = _REFUSALS.get(finding.code, "Its keys or settings do not fit")
        return Stage("Radio", "ok", "It hears the other end"), Stage(far, "broken", refusal)
    if finding.code == "one_way":
        return Stage("Radio", "broken", "One way only"), Stage(far, "warning", "Heard, but it does not hear this end")
    if finding.code == "no_handshake":
        return Stage("Radio", "unknown", "It hears the other end"), Stage(far, "unknown", "Not linked yet")
    silent = "It went silent" if finding.code == "stalled" else "No answer"
    match radios_hear_each_other(radio["link"]):
        case True:
            return Stage("Radio", "ok", "It hears the other radio"), Stage(far, "broken", silent)
        case False:
            return Stage(f"The {far_role} radio", "broken", "Off, or out of range"), beyond
    either = Stage(f"The {far_role} gateway or its radio", "broken", silent)
    return Stage("Radio", "unknown", "Open, and hears nothing"), either


def _strength(link: LinkReport) -> str:
    """Of the weaker direction."""
    signal = link["signal"]
    if signal and (levels := [level for level in (signal["dbm"], signal["remote_dbm"]) if level is not None]):
        return f", {units.dbm(min(levels))}"
    shares = [share for share in (link["quality"], link["remote_quality"]) if share is not None]
    return f", {units.percent(min(shares))} arrives" if shares else ""


def _autopilot(status: Report, reachable: bool) -> Stage:
    if reachable and (lost := sorted({each["system"] for each in status["vehicles"] if is_lost(each)})):
        return Stage("Autopilot", "broken", f"{', '.join(vehicle_name(status, each) for each in lost)} lost")
    heard = {vehicle["system"] for vehicle in status["vehicles"] if not is_silent(vehicle["age"])}
    return _end("Autopilot", autopilot_age(status), reachable, heard)


def _stations(status: Report, reachable: bool) -> Stage:
    seen = [each for port in (*status["radios"], *status["endpoints"]) for each in port["seen"]]
    systems = {each["system"] for each in seen if each["kind"] == "station" and not is_silent(each["age"])}
    return _end("Ground stations", station_age(status), reachable, systems)


def _end(title: str, age: float | None, reachable: bool, systems: set[int]) -> Stage:
    if not reachable:
        return Stage(title, "unknown", _BEYOND)
    if systems:
        return Stage(title, "ok", f"System {min(systems)}" if len(systems) == 1 else f"{len(systems)} systems")
    return Stage(title, "broken", "No heartbeat" if age is None else f"Silent for {age:.0f} s")
