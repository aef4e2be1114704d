"""The `rf-bench` command."""

import gc
from collections.abc import Sequence

from rfbench.cli.frame import run

_YOUNG_OBJECTS = 100_000  # between collections: a trial makes frames by the million, and no garbage in cycles


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, and always ends by raising SystemExit."""
    gc.set_threshold(_YOUNG_OBJECTS)
    from rfbench.cli.commands import app

    run(app, "rf-bench", arguments)
