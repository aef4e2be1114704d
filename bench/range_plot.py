"""Draws the plot of a run of `rf-bench range` as a file of its own."""

import sys
from pathlib import Path

from rfbench.results.model import load
from rfbench.results.plots import draw

if __name__ == "__main__":
    results = load(Path(sys.argv[1]))
    table, settings = results["range"], results.settings
    caption = (
        f"The same {results.source} {settings['model']} radios at {settings['baud']} baud. "
        f"Traffic: {settings['traffic']}. Bands: 95% intervals over {settings['repeats']} flights."
    )
    Path(sys.argv[2]).write_text(draw(table, table.plots[0], caption))
