"""Plots as SVG text. Needs matplotlib, the extra `plot`."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from rfbench.results.model import Plot, Table
from rfbench.results.statistics import Estimate, Group, groups, show

RED, BLUE = "#D55E00", "#0072B2"
_OTHERS = ("#009E73", "#E69F00", "#56B4E9", "#CC79A7", "#000000", "#999999")
"""From Okabe and Ito's palette, which readers with colour blindness can tell apart."""
_MARKERS = "os^Dv<>P"
_DASHES = ("-", "--", ":", "-.")
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # labels can come from a log
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "axes.titlesize": 9.5,
}


@contextmanager
def canvas(name: str, width: float, height: float) -> Iterator[Figure]:
    """Draw and call `svg` inside the block. `name` keeps the ids of one page's plots apart."""
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the reader's browser draws the text
        yield FigureCanvasSVG(Figure((width, height), dpi=72, layout="constrained")).figure


def svg(figure: Figure) -> str:
    text = io.StringIO()
    if layout := figure.get_layout_engine():  # `savefig` would draw everything twice for it
        layout.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def draw(table: Table, plot: Plot, caption: str = "") -> str:
    points = groups(table)
    facets = _split(table, points, plot.facet)
    names = list(_split(table, points, plot.series))
    panels = [(title, members, y) for title, members in facets.items() for y in plot.y]
    across = 2 if len(plot.y) == 4 else len(plot.y) if len(plot.y) > 1 else min(len(panels), 3)
    down = math.ceil(len(panels) / across)
    bars = min(len({point.conditions[plot.x] for point in points}), plot.most_bars) * max(len(names) * 0.6, 1)
    height = 0.9 + 0.22 * bars if plot.kind == "bar" else 2.8
    with canvas(table.name + plot.title, min(4 + 3 * across, 10.5), height * down + 0.4) as figure:
        handles: dict[str, Any] = {}
        for index, (title, members, y) in enumerate(panels):
            axes = figure.add_subplot(down, across, index + 1)
            series = {names.index(name): (name, own) for name, own in _split(table, members, plot.series).items()}
            if plot.kind == "bar":
                handles |= _bars(axes, table, plot, y, series, len(names))
                axes.tick_params(labelleft=index % across == 0)
            else:
                handles |= _lines(axes, table, plot, y, series, len(names))
            axes.set_title(title, loc="left")
        if caption:
            figure.suptitle(caption, x=0.01, ha="left", size=9, color="#57606a")
        if plot.series:
            columns = len(handles) if sum(map(len, handles)) < 90 else 2
            figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=max(columns, 1))
        return svg(figure)


def _colour(index: int, count: int) -> str:
    """The baseline comes first and is red; what is compared with it comes last and is blue."""
    return BLUE if index == count - 1 else RED if index == 0 else _OTHERS[(index - 1) % len(_OTHERS)]


def _split(table: Table, points: Iterable[Group], by: list[str]) -> dict[str, list[Group]]:
    parts: dict[str, list[Group]] = {}
    for point in points:
        cells = [(table.label(name), point.conditions[name]) for name in by]
        title = "; ".join(cell if isinstance(cell, str) else f"{label}: {show(cell)}" for label, cell in cells)
        parts.setdefault(title, []).append(point)
    return parts


def _lines(
    axes: Axes, table: Table, plot: Plot, y: str, series: dict[int, tuple[str, list[Group]]], count: int
) -> dict[str, Any]:
    handles = {}
    for index, (name, points) in series.items():
        pairs = ((point.conditions[plot.x], point.figures.get(y)) for point in points)
        known = sorted((x, at) for x, at in pairs if isinstance(x, int | float) and isinstance(at, Estimate))
        xs, means, margins = [x for x, _ in known], [at.mean for _, at in known], [at.margin or 0 for _, at in known]
        colour, sparse = _colour(index, count), len(xs) <= 20
        marker = _MARKERS[index % len(_MARKERS)] if sparse else None
        style = _DASHES[(count - 1 - index) % len(_DASHES)]
        (handles[name],) = axes.plot(xs, means, color=colour, marker=marker, markersize=4, linestyle=style, lw=1.4)
        if any(margins):
            floor = 0.2 if y in plot.logarithmic else 0.0
            low = [max(m - e, floor * m) if m >= 0 else m - e for m, e in zip(means, margins, strict=True)]
            ceiling = 100 if table.label(y).endswith("%") else math.inf
            high = [min(m + e, ceiling) for m, e in zip(means, margins, strict=True)]
            axes.fill_between(xs, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel=table.label(plot.x), ylabel=table.label(y))
    if y in plot.logarithmic and axes.dataLim.ymax > 0:
        axes.set_yscale("log")
        _plain_numbers(axes.yaxis)
    elif axes.dataLim.ymin >= 0:
        axes.set_ylim(0, 1.05 * axes.dataLim.ymax if 0 < axes.dataLim.ymax < math.inf else 1)
    return handles


def _bars(
    axes: Axes, table: Table, plot: Plot, y: str, series: dict[int, tuple[str, list[Group]]], count: int
) -> dict[str, Any]:
    every = (show(point.conditions[plot.x]) for _, points in series.values() for point in points)
    places = {name: place for place, name in enumerate(list(dict.fromkeys(every))[: plot.most_bars])}
    handles, thickness = {}, 0.8 / count
    for index, (name, points) in series.items():
        pairs = ((places.get(show(point.conditions[plot.x])), point.figures.get(y)) for point in points)
        known = [(place, at) for place, at in pairs if place is not None and isinstance(at, Estimate)]
        if known:
            handles[name] = axes.barh(
                [place - 0.4 + (index + 0.5) * thickness for place, _ in known],
                [at.mean for _, at in known],
                thickness,
                xerr=[at.margin or 0 for _, at in known],
                color=_colour(index, count),
                error_kw={"linewidth": 0.8},
            )
    axes.set_yticks(list(places.values()), [textwrap.shorten(name, 60) for name in places])
    axes.set(xlabel=table.label(y), ylim=(len(places) - 0.4, -0.6))
    axes.grid(False, axis="y")
    if y in plot.logarithmic and handles:
        axes.set_xscale("log")
        _plain_numbers(axes.xaxis)
    else:
        axes.set_xlim(left=0)
        axes.locator_params(axis="x", nbins=3)
    return handles


def _plain_numbers(axis: Any) -> None:
    low, high = axis.get_view_interval()
    plain = FuncFormatter(lambda value, _: f"{value:g}")
    sparse = FuncFormatter(lambda value, _: f"{value:g}" if f"{value:e}"[0] in "25" else "")
    axis.set_major_formatter(plain)
    axis.set_minor_formatter(sparse if high < 100 * low else NullFormatter())
