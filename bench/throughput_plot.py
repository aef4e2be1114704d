"""Draws the README's plot from a run of `rf-bench throughput`."""

import io
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from rfbench.results.drawing import GRID
from rfbench.results.model import load
from rfbench.results.plots import BLUE, RED
from rfbench.results.statistics import Estimate, groups

STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "throughput", "text.parse_math": False, "font.size": 9}
STYLE |= {"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "axes.axisbelow": True}
STYLE |= {"grid.color": GRID, "legend.frameon": False}


def svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def draw(run: Path) -> str:
    results = load(run)
    points = groups(results["load"])
    settings, top = results.settings, 0.0
    with matplotlib.rc_context(STYLE):
        figure = Figure((7.6, 4.0), dpi=72, layout="constrained")
        axes = figure.add_subplot()
        for scheme, label, colour in ("plain", "plain MAVLink", RED), ("mavsec", "mavsec, encrypted", BLUE):
            pairs = [(p.figures["offered"], p.figures["goodput"]) for p in points if p.conditions["scheme"] == scheme]
            known = [(x.mean, y) for x, y in pairs if isinstance(x, Estimate) and isinstance(y, Estimate)]
            xs, ys, margins = [x for x, _ in known], [y.mean for _, y in known], [y.margin or 0 for _, y in known]
            axes.errorbar(xs, ys, margins, color=colour, marker="o", markersize=4, linewidth=2, elinewidth=0.8)
            axes.annotate(
                label, (xs[-1], ys[-1] + margins[-1]), (0, 8), textcoords="offset points", ha="right", color=colour,
                size=11, weight="bold",
            )  # fmt: skip
            top = max(top, 1.1 * max(map(sum, zip(ys, margins, strict=True))))
        axes.axline((0, 0), slope=1, color="#999999", linewidth=0.8, linestyle=":", label="all that is offered")
        axes.legend(loc="upper left")
        axes.set(xlim=(0, None), ylim=(0, top), xlabel="Offered, bytes a second", ylabel="Delivered, bytes a second")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.set_title(
            f"The same {results.source} {str(settings['model']).upper()} radios at {settings['baud']} baud. Traffic: "
            f"{settings['traffic']}. Whiskers: 95% intervals.",
            loc="left",
            color="#57606a",
            size=9,
        )
        return svg(figure)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(draw(Path(sys.argv[1])))
