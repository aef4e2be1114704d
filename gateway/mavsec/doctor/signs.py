"""What a link has learned of its radio and its peer, and of others who claim it.

Anyone in range can forge a radio's report of its signal, so that report may warn or explain, and never decides whether
a link is fit.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import cast

from mavsec.control.report import LinkReport, RadioReport
from mavsec.doctor.finding import Code, Finding, Level

LEAST_MARGIN = 10.0
"""Decibels above the noise. Six are used up by twice the distance."""
_FRESH_SIGNAL = 3.0
_LONGEST_FOR_STICKS, _LONGEST_FOR_COMMANDS = 1.5, 2.5  # round trips, by the age bound in core/link/clock.h


def check(radio: RadioReport, history: Sequence[tuple[float, LinkReport]], others: Sequence[Finding]) -> list[Finding]:
    """`others` are this radio's findings so far."""
    found = list(_rival(radio))
    if radio["link"]["state"] == "up":
        found += [*_weak_signal(radio, history), *_long_path(radio)]
        if not any(finding.code in ("lossy", "unsteady", "settling") for finding in others):  # which slow any radio
            found += _slow_radio(radio)
    return [finding for finding in found if finding.code not in {other.code for other in others}]


def radios_hear_each_other(link: LinkReport) -> bool | None:
    """By this radio's own word, whatever their gateways do. None if it gives none."""
    signal = link["signal"]
    return signal["remote_dbm"] is not None if signal and signal["age"] < _FRESH_SIGNAL else None


def signal_margin(link: LinkReport) -> float | None:
    return signal["margin"] if (signal := link["signal"]) else None


def _rival(radio: RadioReport) -> Iterator[Finding]:
    """Only a twin could take the link, and only a vehicle without an id of its own goes unheard."""
    if warning := radio["link"]["warning"]:
        code = cast(Code, warning["cause"])
        level: Level = "fault" if code in ("twin", "system_taken") else "warning"
        yield Finding.from_line(code, radio["name"], warning["text"], level)


def _weak_signal(radio: RadioReport, history: Sequence[tuple[float, LinkReport]]) -> Iterator[Finding]:
    margins = [margin for _, link in history if (margin := signal_margin(link)) is not None]
    if margins and (mean := fmean(margins)) < LEAST_MARGIN:
        cause = f"the signal is only {mean:.0f} dB above the noise, so the link is near the end of its range"
        cure = "fly no farther; if the vehicle is near, check the antennas, and move them away from other electronics"
        yield Finding("weak_signal", radio["name"], cause, cure, "warning")


def _slow_radio(radio: RadioReport) -> Iterator[Finding]:
    if radio["link"]["slower"] and (capacity := radio["link"]["capacity"]) is not None:
        cause = (
            f"the radio carries about {capacity:,.0f} B/s, and its settings promise {radio['line_capacity']:,.0f}; "
            "the link keeps to the lower figure"
        )
        cure = "compare the radio's air rate and packet size in `mavsec radio show` with the settings"
        yield Finding("slow_radio", radio["name"], cause, f"{cure}, or try another channel", "warning")


def _long_path(radio: RadioReport) -> Iterator[Finding]:
    if (trip := radio["link"]["least_round_trip"] or 0.0) > _LONGEST_FOR_STICKS:
        grounded = trip > _LONGEST_FOR_COMMANDS
        lost = "commands" if grounded else "sticks and setpoints"
        cause = f"this path takes {trip:.1f} s there and back, so {lost} arrive too old, and are dropped"
        yield Finding("long_path", radio["name"], cause, "use a quicker one", "fault" if grounded else "warning")
