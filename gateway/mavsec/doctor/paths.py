"""Several links of one gateway: paths to one peer, and the seats of a radio that vehicles share."""

from collections.abc import Iterator
from dataclasses import replace

from mavsec.control import Report
from mavsec.control.report import RadioReport
from mavsec.doctor.finding import Finding


def in_use(status: Report) -> list[RadioReport]:
    """All links but those of vehicles that are simply not there. A radio that has no vehicle at all keeps one."""
    present = [radio for radio in status["radios"] if not _vacant(radio, status)]
    devices = {radio["device"] for radio in present}
    stand_ins = {radio["device"]: radio for radio in reversed(status["radios"]) if radio["device"] not in devices}
    return [radio for radio in status["radios"] if radio in present or radio is stand_ins.get(radio["device"])]


def _vacant(radio: RadioReport, status: Report) -> bool:
    link = radio["link"]
    if not radio["vehicle"] or link["state"] == "up" or link["problem"] or link["hears_peer"]:
        return False
    return not any(vehicle["armed"] and vehicle["via"] == radio["name"] for vehicle in status["vehicles"])


def absent(status: Report) -> Iterator[Finding]:
    used = in_use(status)
    linked = {radio["vehicle"] for radio in used if radio["vehicle"] and radio["link"]["state"] == "up"}
    names = sorted({name for radio in status["radios"] if radio not in used and (name := radio["vehicle"])} - linked)
    if names and linked:
        cure = "switch on those that are to fly, or name only those in the radio's `systems`"
        yield Finding("absent_vehicle", "vehicles", f"no link with {', '.join(names)}", cure, "warning")


def spare(radio: RadioReport, status: Report) -> RadioReport | None:
    """Another link that is up, to the peer that this one has lost."""
    peer = radio["link"]["peer"]
    others = (each for each in status["radios"] if each is not radio and each["state"] == "open")
    return next((each for each in others if each["link"]["state"] == "up" and each["link"]["peer"] == peer), None)


def with_spare(finding: Finding, radio: RadioReport, status: Report) -> Finding:
    """It stays a fault, since whoever sets up two paths means to take off with both."""
    other = spare(radio, status)
    return replace(finding, cause=f"{finding.cause}, and {other['name']} carries on alone") if other else finding
