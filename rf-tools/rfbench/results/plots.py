"""A table's plots as SVG text: which panels there are, where they go, and what each shows."""

import math
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from rfbench.results.drawing import Drawing, Panel, Point, text_width
from rfbench.results.model import Plot, Table
from rfbench.results.scales import Scale
from rfbench.results.statistics import Estimate, Group, groups, show

RED, BLUE = "#D55E00", "#0072B2"
_OTHERS = ("#009E73", "#E69F00", "#56B4E9", "#CC79A7", "#000000", "#999999")
"""From Okabe and Ito's palette, which readers with colour blindness can tell apart."""
_MOST_MARKERS = 20
_LEFT, _TOP, _RIGHT, _BOTTOM = 6, 20, 12, 32  # a panel's margins, in points as all lengths here are
_ROW, _SAMPLE = 16, 18  # a legend's row, and its piece of a line


class _Pen(NamedTuple):
    colour: str
    place: int
    """Among the series."""
    dashes: int

    @classmethod
    def of(cls, index: int, count: int) -> "_Pen":
        """The baseline comes first and is red; what is compared with it comes last and is blue."""
        colour = BLUE if index == count - 1 else RED if index == 0 else _OTHERS[(index - 1) % len(_OTHERS)]
        return cls(colour, index, count - 1 - index)

    def stroke(self, drawing: Drawing, points: list[Point], marked: list[Point]) -> None:
        drawing.line(points, self.colour, 1.4, self.dashes)
        if marked:
            drawing.markers(marked, self.colour, self.place)


def draw(table: Table, plot: Plot, caption: str = "") -> str:
    points, drawing = groups(table), Drawing()
    named = _split(table, points, plot.series)
    pens = {name: _Pen.of(index, len(named)) for index, name in enumerate(named)}
    panels = [(title, members, y) for title, members in _split(table, points, plot.facet).items() for y in plot.y]
    across = 2 if len(plot.y) == 4 else len(plot.y) if len(plot.y) > 1 else min(len(panels), 3)
    bars = _bar_names(plot, points) if plot.kind == "bar" else {}
    width, top = min(288 + 216 * across, 756), _ROW if caption else 0
    indent = max(map(text_width, bars.values())) + 8 if bars else 0
    wide, high = (width - indent) / across, 64 + 16 * len(bars) * max(len(pens) * 0.6, 1) if bars else 204
    if caption:
        drawing.text((_LEFT, _ROW / 2), caption, "start", "#57606a")
    for index, (title, members, y) in enumerate(panels):
        row, column = divmod(index, across)
        left, above = indent + column * wide, top + row * high
        panel = Panel(drawing, left + _LEFT, above + _TOP, left + wide - _RIGHT, above + high - _BOTTOM)
        series = {pens[name]: own for name, own in _split(table, members, plot.series).items()}
        if bars:
            _bars(panel, table, plot, y, series, list(bars), len(pens))
            for place, label in enumerate(bars.values()):
                panel.y_tick(1 - (place + 0.5) / len(bars), "" if column else label)
        else:
            _lines(panel, table, plot, y, series)
        panel.frame(title)
    height = top + math.ceil(len(panels) / across) * high
    if plot.series:
        marked = {pens[name] for name, own in named.items() if _sparse(plot, own)}
        height += _legend(drawing, pens, None if bars else marked, width, height)
    return drawing.svg(width, round(height) + 4)


def _split(table: Table, points: Iterable[Group], by: list[str]) -> dict[str, list[Group]]:
    parts: dict[str, list[Group]] = {}
    labels = {name: table.label(name) for name in by}
    for point in points:
        cells = [(label, point.conditions[name]) for name, label in labels.items()]
        title = "; ".join(cell if isinstance(cell, str) else f"{label}: {show(cell)}" for label, cell in cells)
        parts.setdefault(title, []).append(point)
    return parts


def _sparse(plot: Plot, points: list[Group]) -> bool:
    return len({point.conditions[plot.x] for point in points}) <= _MOST_MARKERS


def _lines(panel: Panel, table: Table, plot: Plot, y: str, series: dict[_Pen, list[Group]]) -> None:
    logarithmic, ceiling = y in plot.logarithmic, 100 if table.label(y).endswith("%") else math.inf
    floor = 0.2 if logarithmic else 0.0
    curves: dict[_Pen, list[tuple[float, float, float, float]]] = {}  # x, the mean, and the ends of its interval
    for pen, points in series.items():
        pairs = ((point.conditions[plot.x], point.figures.get(y)) for point in points)
        known = [
            (x, at.mean, at.margin or 0) for x, at in pairs if isinstance(x, int | float) and isinstance(at, Estimate)
        ]
        curves[pen] = sorted(
            (x, m, max(m - e, floor * m) if m >= 0 else m - e, max(min(m + e, ceiling), m)) for x, m, e in known
        )
    xs = Scale.around([x for curve in curves.values() for x, *_ in curve])
    ys = Scale.around([end for curve in curves.values() for point in curve for end in point[2:]], logarithmic, True)
    panel.y_axis(ys, table.label(y))
    panel.x_axis(xs, table.label(plot.x))

    def place(x: float, value: float) -> Point:
        return panel.x(xs.share(x)), panel.y(ys.share(value))

    for pen, curve in curves.items():
        if any(low < high for _, _, low, high in curve):
            band = [place(x, low) for x, _, low, _ in curve] + [place(x, high) for x, _, _, high in reversed(curve)]
            panel.drawing.area(band, pen.colour, 0.15)
    for pen, curve in curves.items():
        means = [place(x, mean) for x, mean, _, _ in curve]
        pen.stroke(panel.drawing, means, means if len(means) <= _MOST_MARKERS else [])


def _bar_names(plot: Plot, points: list[Group]) -> dict[str, str]:
    """Those that are drawn, each with its label."""
    names = list(dict.fromkeys(show(point.conditions[plot.x]) for point in points))
    return {name: textwrap.shorten(name, 60) for name in names[: plot.most_bars]}


def _bars(
    panel: Panel, table: Table, plot: Plot, y: str, series: dict[_Pen, list[Group]], names: list[str], pens: int
) -> None:
    bars = [
        (pen, names.index(name), at.mean, at.margin or 0)
        for pen, points in series.items()
        for point in points
        if (name := show(point.conditions[plot.x])) in names and isinstance(at := point.figures.get(y), Estimate)
    ]
    ends = [end for _, _, mean, margin in bars for end in (mean, mean + margin)]
    scale = Scale.around(ends if y in plot.logarithmic else [0, *ends], y in plot.logarithmic, from_zero=True)
    panel.x_axis(scale, table.label(y))
    row = (panel.bottom - panel.top) / len(names)
    thickness = 0.8 * row / pens
    for pen, place, mean, margin in bars:
        top = panel.top + (place + 0.1) * row + pen.place * thickness
        zero, end, low, high = (panel.x(scale.share(value)) for value in (0, mean, mean - margin, mean + margin))
        panel.drawing.box(zero, top, end, top + thickness, pen.colour)
        if margin:
            panel.drawing.line([(low, top + thickness / 2), (high, top + thickness / 2)])


def _legend(drawing: Drawing, pens: dict[str, _Pen], marked: set[_Pen] | None, width: float, top: float) -> float:
    """Of lines, some of which are `marked`, or else of bars. Returns its height."""
    each = _SAMPLE + 24 + max(map(text_width, pens))
    columns = max(min(int(width / each), len(pens)), 1)
    for index, (name, pen) in enumerate(pens.items()):
        row, column = divmod(index, columns)
        x, y = max(width - columns * each, 0) / 2 + column * each + _LEFT, top + (row + 0.5) * _ROW
        if marked is None:
            drawing.box(x, y - 3, x + _SAMPLE, y + 3, pen.colour)
        else:
            pen.stroke(drawing, [(x, y), (x + _SAMPLE, y)], [(x + _SAMPLE / 2, y)] if pen in marked else [])
        drawing.text((x + _SAMPLE + 6, y), name, "start")
    return math.ceil(len(pens) / columns) * _ROW
