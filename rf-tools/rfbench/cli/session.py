"""One run of an experiment as the user sees it: progress, then files and a summary, whatever ended it."""

import os
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from rfbench.results import Cell, Recorder, Results
from rfbench.results.terminal import print_results
from rfbench.testbed import Testbed


def _bar(errors: Console, ticks: bool) -> Progress:
    """One that `ticks` has a thread of its own, which keeps trials from being forked."""
    return Progress(console=errors, transient=True, disable=not errors.is_terminal, auto_refresh=ticks)


@contextmanager
def reading(path: Path) -> Iterator[Callable[[int], None]]:
    """A bar for a file, which is told how many bytes have been read."""
    size = None
    with suppress(OSError):  # its reader will say what is wrong
        size = os.path.getsize(os.path.expanduser(path))
    with _bar(Console(stderr=True), ticks=False) as bar:
        task = bar.add_task("reading", total=size)
        yield lambda done: bar.update(task, completed=done, refresh=True)


@contextmanager
def recording(results: Results, out: Path | None) -> Iterator[Recorder]:
    console, errors = Console(highlight=False, emoji=False), Console(stderr=True)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    bar = _bar(errors, ticks=results.source == "measured")
    task, tenths = bar.add_task(results.experiment, total=1.0), 0

    def show(progress: float) -> None:
        nonlocal tenths
        bar.update(task, completed=progress, refresh=True)
        if not errors.is_terminal and int(progress * 10) > tenths and results.source == "measured":
            tenths = int(progress * 10)
            errors.print(f"{results.experiment}: {10 * tenths}%")

    recorder = Recorder(results, out or Path(f"rf-bench-{results.experiment.partition(':')[0]}"), show)
    complete = False
    try:
        with bar:
            yield recorder
        complete = True
    finally:
        recorder.close(complete)
        if recorder.has_rows:
            print_results(console, results)
            kept = "Wrote" if complete else f"Stopped at {results.progress:.0%}. The results so far are in"
            console.print(
                f"{kept} {recorder.folder / 'report.html'}, results.csv and results.json", markup=False, soft_wrap=True
            )


def results_for(name: str, bed: Testbed, settings: Mapping[str, Cell]) -> Results:
    host = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    return Results(
        experiment=name, source=bed.source, seed=bed.seed, settings={**bed.describe(), **settings, "host": host}
    )
