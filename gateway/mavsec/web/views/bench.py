"""A bench run's results as the page shows them: one row for each load, and plots of those same rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from mavsec.web.views import units
from mavsec.web.views.charts import Chart, Line, round_up

_FIGURES = ("offered", "goodput", "lost", "trip_p50", "trip_p95")


@dataclass(frozen=True)
class Results:
    summary: list[str]
    rows: list[dict[str, float | None]]
    """The mean of each figure over a load's `runs`."""
    plots: list[Chart]
    most_offered: float


def results(raw: Mapping[str, Any] | None) -> Results | None:
    """From rf-bench's results.json."""
    by_load: dict[float, list[dict[str, float | None]]] = {}
    for row in raw["tables"][0]["rows"] if raw else ():
        by_load.setdefault(row["load"], []).append(row)
    if not (raw and by_load):
        return None
    rows = [{"runs": len(runs), **{key: _mean(runs, key) for key in _FIGURES}} for _, runs in sorted(by_load.items())]
    widest = max(row["offered"] or 1 for row in rows)

    def plot(title: str, show: Callable[[float], str], **labels: str) -> Chart:
        top = round_up(max(row[key] or 1 for row in rows for key in labels))
        lines = []
        for key, label in labels.items():
            points = [(row["offered"] or 0, value) for row in rows if (value := row[key]) is not None]
            path = "L".join(f"{100 * x / widest:.1f} {100 - 100 * y / top:.1f}" for x, y in points)
            lines.append(Line(label, "", path and f"M{path}"))
        return Chart(title, show(top), lines)

    plots = [
        plot("What came back", lambda top: f"{top:,.0f}\xa0B/s", goodput="came back", offered="sent"),
        plot("Round trip", lambda top: units.duration(top / 1000), trip_p50="median", trip_p95="slowest 5%"),
    ]
    return Results(raw["summary"], rows, plots, widest)


def _mean(runs: list[dict[str, float | None]], key: str) -> float | None:
    known = [value for run in runs if (value := run.get(key)) is not None]
    return fmean(known) if known else None
