"""What the vehicles tell of themselves. The gateway knows nothing of an autopilot's own checks."""

from collections.abc import Iterator

from mavsec.control import Report
from mavsec.control.report import VehicleReport
from mavsec.doctor.finding import Finding
from mavsec.doctor.margins import is_silent

LOW_BATTERY, EMPTY_BATTERY = 20, 10
"""Percent."""
OLD_BATTERY = 10.0
"""Seconds. An autopilot on a slow link may report its battery only every few."""


def is_lost(vehicle: VehicleReport) -> bool:
    return vehicle["armed"] and is_silent(vehicle["age"])


def battery_age(vehicle: VehicleReport) -> float | None:
    """Only if the battery's figures are old."""
    age = vehicle["battery_age"]
    return age if age is not None and age > OLD_BATTERY else None


def check(status: Report) -> Iterator[Finding]:
    for vehicle in status["vehicles"]:
        name = f"vehicle {vehicle['system']}"
        if is_lost(vehicle):
            cause = f"it was armed, in {vehicle['mode']}, and has been silent for {vehicle['age']:.0f} s"
            dismiss = f"dismiss it (`mavsec dismiss {vehicle['system']} --force`)"
            cure = f"look for it: it may still be flying. If it is down and switched off, {dismiss}"
            yield Finding("lost_vehicle", name, cause, cure)
        elif not is_silent(vehicle["age"]):
            yield from _battery(name, vehicle)
    systems = {vehicle["system"] for vehicle in status["vehicles"]}
    for system in sorted(systems) if len(systems) > 1 else ():  # of a single one, other findings say more
        parts = [vehicle for vehicle in status["vehicles"] if vehicle["system"] == system]
        if is_silent(age := min(part["age"] for part in parts)) and not any(map(is_lost, parts)):
            cure = f"check its power, or dismiss it if it is not to fly (`mavsec dismiss {system}`)"
            yield Finding(
                "gone_vehicle", f"vehicle {system}", f"it was heard, and has been silent for {age:.0f} s", cure
            )


def _battery(name: str, vehicle: VehicleReport) -> Iterator[Finding]:
    age, percent = battery_age(vehicle), vehicle["battery_percent"]
    if percent is not None and percent < LOW_BATTERY:
        cause = f"its battery {'was' if age else 'is'} at {percent}%"
        cure = "land" if vehicle["armed"] else "change it, or correct the autopilot's battery monitor if that is wrong"
        yield Finding("low_battery", name, cause, cure, "fault" if percent <= EMPTY_BATTERY else "warning")
    if age:
        cure = "have the autopilot send SYS_STATUS or BATTERY_STATUS, and check that no filter blocks them"
        yield Finding("old_battery", name, f"its battery was last reported {age:.0f} s ago", cure, "warning")
