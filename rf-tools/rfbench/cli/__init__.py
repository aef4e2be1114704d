"""The `rf-bench` command."""

import functools
import gc
import os
import sys
from collections.abc import Sequence

import typer

from rfbench.cli.frame import narrowed, run

_YOUNG_OBJECTS = 100_000  # between collections: a trial makes frames by the million, and no garbage in cycles


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, and always ends by raising SystemExit."""
    run(narrowed(_load(), sys.argv[1:] if arguments is None else arguments), "rf-bench", arguments)


@functools.cache
def _load() -> typer.Typer:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # the search for them reads every installed package
    gc.set_threshold(0)  # loading makes many objects, and no garbage
    from rfbench.cli.commands import app

    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    return app
