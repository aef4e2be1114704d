"""The `rf-bench` command."""

import gc
import os
import sys
from collections.abc import Sequence

_YOUNG_OBJECTS = 100_000  # between collections: a trial makes frames by the million, and no garbage in cycles


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, and always ends by raising SystemExit."""
    gc.set_threshold(_YOUNG_OBJECTS)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # the search for them reads every installed package
    from rfbench.cli.commands import app
    from rfbench.cli.frame import narrowed, run

    run(narrowed(app, sys.argv[1:] if arguments is None else arguments), "rf-bench", arguments)
