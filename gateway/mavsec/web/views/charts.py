"""The dashboard's charts, as SVG paths: seconds across, and 0 to 100 from the top down."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mavsec.web.monitor import CHART_SECONDS, PERIOD, Point
from mavsec.web.views import units

_LONGEST_STEP = 3.5 * PERIOD
"""A longer silence is a gap in the line."""


@dataclass(frozen=True)
class Line:
    label: str
    now: str
    path: str


@dataclass(frozen=True)
class Chart:
    title: str
    top: str
    lines: list[Line]


def charts(points: Sequence[Point], now: float) -> list[Chart]:
    recent = [point for point in points if now - point.time <= CHART_SECONDS]

    def chart(title: str, show: Callable[[float | None], str], least_top: float, **labels: str) -> Chart:
        series = {label: [(p.time - now, getattr(p, key)) for p in recent] for key, label in labels.items()}
        top = round_up(max([least_top, *(value or 0 for line in series.values() for _, value in line)]))
        lines = [Line(label, show(line[-1][1] if line else None), _path(line, top)) for label, line in series.items()]
        return Chart(title, show(top), lines)

    if any(point.margin is not None for point in recent):
        signal = chart("Signal above noise", units.decibels, 20, margin="weaker way")
    else:
        signal = chart("Packets that arrive", units.percent, 1, quality="here", remote_quality="there")
    return [
        signal,
        chart("Throughput", units.rate, 100, received="received", sent="sent"),
        chart("Records lost", units.percent, 0.1, loss_received="received", loss_sent="sent"),
        chart("Round trip", units.duration, 0.2, round_trip="mean"),
        chart("Air time saved", units.percent, 1, compressed="by coding", saved="after overhead"),
    ]


def round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


def _path(line: Sequence[tuple[float, float | None]], top: float) -> str:
    parts, last = [], -math.inf
    for time, value in line:
        if value is not None:
            move = "L" if time - last <= _LONGEST_STEP else "M"
            parts.append(f"{move}{CHART_SECONDS + time:.1f} {100 - 100 * max(value, 0) / top:.0f}")
        last = -math.inf if value is None else time
    return "".join(parts)
