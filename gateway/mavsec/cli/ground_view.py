"""What `mavsec ground` shows: first the one thing that the pilot needs to know, then what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from mavsec.cli.status_view import link_warnings, signal_text
from mavsec.control.report import RadioReport, Report
from mavsec.doctor.names import vehicle_name
from mavsec.doctor.paths import in_use
from mavsec.ground.finder import is_taken
from mavsec.ground.routine import Scene

_SILENT = 3.5
_FREE_THE_PORT = (
    'In QGroundControl, switch off "SiK Radio" under Application Settings, AutoConnect, and restart it.',
    "In Mission Planner, press Disconnect, and choose UDP in place of the COM port.",
)


@dataclass(frozen=True)
class View:
    headline: str
    colour: Literal["green", "yellow", "red"]
    lines: tuple[str, ...] = ()
    figures: str = ""
    """All that changes from second to second."""


def view(scene: Scene) -> View:
    state = _state(scene)
    page = [f"Page: {scene.page}"] if scene.page and not scene.wizard else []
    return View(state.headline, state.colour, (*state.lines, *map(_sentence, scene.trouble), *page), state.figures)


def _state(scene: Scene) -> View:
    report = scene.report
    if scene.wizard:
        absent = "The page is off, so there is no wizard." if scene.page_off else "The wizard is starting."
        where = f"Finish the wizard at {scene.page}" if scene.page else absent
        return View("Not set up yet", "yellow", (where, "If you have the ground's key, run: mavsec ground KEY"))
    if report is None:
        return View("No link", "red") if scene.trouble else View("Starting", "yellow")
    if not report["radios"] or any(
        _cause(radio) == "absent" for radio in report["radios"][:1] if scene.ports is not None
    ):
        return _search(scene)
    radio = min(report["radios"], key=lambda radio: radio["link"]["state"] != "up" or radio["state"] != "open")
    if problem := radio["problem"]:
        if problem["cause"] == "busy":
            return View("Another program has the radio", "red", (_sentence(problem["text"]), *_FREE_THE_PORT))
        return View("The radio cannot be used", "red", (_sentence(problem["text"]),))
    return _link(radio, report)


def _cause(radio: RadioReport) -> str | None:
    return radio["problem"]["cause"] if radio["problem"] else None


def _search(scene: Scene) -> View:
    ports = scene.ports or {}
    lines = [
        f"{device}: {'asking what it is' if not seen else f'a {seen.radio.model} radio' if seen.radio else seen.note}"
        for device, seen in ports.items()
    ]
    if any(seen and is_taken(seen) for seen in ports.values()):
        lines += ["If that is the radio, a ground station has probably taken it.", *_FREE_THE_PORT]
    elif ports and all(seen and not seen.radio for seen in ports.values()):
        lines.append("Only SiK and SRF radios answer. Choose any other kind on the page, under Setup.")
    return View("Waiting for the radio", "red", tuple(lines or ["Plug it into a USB socket."]))


def _link(radio: RadioReport, report: Report) -> View:
    link = radio["link"]
    notes = [_sentence(link["problem"]["text"])] if link["problem"] else []
    notes += map(_sentence, link_warnings(radio))
    others = [each for each in in_use(report) if each is not radio]
    notes += [f"No link on {each['name']}." for each in others if each["link"]["state"] != "up"]
    if link["state"] != "up":
        if radio["plain_age"] is not None:
            notes.append("The vehicle sends plain MAVLink, which is ignored. It needs a mavsec gateway too.")
        lines = (f"Radio: {radio['model']} on {radio['device']}", *notes)
        if not link["handshakes"]:
            return View("Waiting for the vehicle", "yellow", lines)
        return View("Link lost", "red", lines, f"Last heard {link['silence'] or 0:.0f} s ago")
    peers = [peer for each in (radio, *others) if each["link"]["state"] == "up" and (peer := each["link"]["peer"])]
    names = ", ".join(dict.fromkeys(str(peer["name"] or peer["id"]) for peer in peers))
    trip = "" if link["round_trip"] is None else f", round trip {link['round_trip'] * 1000:.0f} ms"
    flow = f"{link['received']['frame_rate']:,.0f} B/s in, {link['sent']['frame_rate']:,.0f} B/s out"
    figures = [*_vehicles(report), f"{flow}, loss {link['received']['loss']:.0%}{trip}"]
    figures += [f"Signal: {signal}"] if (signal := signal_text(link)) else []
    return View(
        f"Linked to {names}, encrypted",
        "yellow" if notes else "green",
        (*notes, *_stations(report)),
        "\n".join(figures),
    )


def _vehicles(report: Report) -> Iterator[str]:
    if not report["vehicles"]:
        yield "The far gateway hears no autopilot yet."
    for vehicle in report["vehicles"]:
        facts = ["ARMED" if vehicle["armed"] else "disarmed", vehicle["mode"]]
        facts += [] if vehicle["volts"] is None else [f"{vehicle['volts']:.1f} V"]
        facts += [f"SILENT for {vehicle['age']:.0f} s"] if vehicle["age"] > _SILENT else []
        yield f"{vehicle_name(report, vehicle['system'])}: {', '.join(facts)}"


def _stations(report: Report) -> Iterator[str]:
    for endpoint in report["endpoints"]:
        heard = any(seen["age"] < _SILENT for seen in endpoint["seen"])
        state = "connected" if heard else "not heard; start it, and connect by UDP"
        yield f"Ground station on {endpoint['name']}: {endpoint['problem']['text'] if endpoint['problem'] else state}"


def _sentence(text: str) -> str:
    """A device's name keeps its case."""
    first = text.split(maxsplit=1)[0]
    return f"{text[0].upper() + text[1:] if first.isalpha() else text}."
