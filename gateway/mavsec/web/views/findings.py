"""Findings as the page lists them: each cause once, and each vehicle under its one name."""

from collections.abc import Iterable
from dataclasses import replace

from mavsec.control import Report
from mavsec.doctor import Finding
from mavsec.doctor.names import peer_name, vehicle_name


def listed(findings: Iterable[Finding], status: Report | None) -> list[Finding]:
    subjects: dict[Finding, list[str]] = {}
    for finding in findings:
        subjects.setdefault(replace(finding, subject=""), []).append(finding.subject)
    return [replace(finding, subject=named(names, status)) for finding, names in subjects.items()]


def named(subjects: list[str], status: Report | None) -> str:
    """Several vehicles that share a radio, and have one fault, give way to that radio."""
    if status is None:
        return ", ".join(subjects)
    seats = {radio["name"]: radio for radio in status["radios"] if radio["vehicle"]}
    shared = {name: name.removesuffix(f"/{radio['vehicle']}") for name, radio in seats.items()}
    if len(subjects) > 1 and set(subjects) == {name for name in shared if shared[name] == shared.get(subjects[0])}:
        return shared[subjects[0]]
    names = {f"vehicle {each['system']}": vehicle_name(status, each["system"]) for each in status["vehicles"]}
    names |= {name: peer_name(status, radio) or name for name, radio in seats.items()}
    return ", ".join(dict.fromkeys(names.get(subject, subject) for subject in subjects))
