"""Update an appliance, or go back."""

import time
from pathlib import Path
from typing import Annotated

import typer

from mavsec import files
from mavsec.appliance.layout import Layout
from mavsec.appliance.update import requests
from mavsec.appliance.update.records import Software
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption
from mavsec.errors import MavsecError

app = typer.Typer()

_POLL_SECONDS = 1.0
_PHASES = {
    "installing": "An update is being installed.",
    "restarting": "The Pi is restarting to try the other version.",
    "trial": "It is on trial, and is kept once its gateway and page are healthy.",
}


@app.command()
def update(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A signed update, which ends in .raucb.")] = None,
    allow_older: Annotated[
        bool, typer.Option("--allow-older", help="Take a file that is older than what runs.")
    ] = False,
    back: Annotated[bool, typer.Option("--back", help="Go back to the version before the last update.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Install an update on an appliance, which then restarts. With no file, show the version."""
    if (back and file) or (allow_older and not file):
        raise MavsecError("give a file, with --allow-older if need be, or --back alone")
    layout = Layout.of_config(config)
    if file:
        _send(file, layout)
        requests.install(allow_older)
    elif back:
        requests.go_back(layout)
    else:
        _show(requests.state())
        return
    _follow()


def _send(path: Path, layout: Layout) -> None:
    with files.explained("read", path), path.open("rb") as file:
        requests.require_possible(layout, path.stat().st_size)
        with layout.as_service(), requests.receiving(layout) as write:
            while piece := file.read(1 << 20):
                write(piece)


def _follow() -> None:
    shown = None
    while (now := requests.state())["phase"] == "installing":
        if now["percent"] // 10 != shown:
            shown = now["percent"] // 10
            typer.echo(f"Installing: {now['percent']}%" if now["percent"] else "Checking.")
        time.sleep(_POLL_SECONDS)
    if now["phase"] == "idle":
        raise MavsecError(now["outcome"] or "the updater stopped; see `journalctl -u mavsec-update`")
    typer.echo(f"{_PHASES['restarting']} When it is back, `mavsec update` tells whether that was kept.")


def _show(now: Software) -> None:
    lines = [
        f"Version {now['version']} is running.",
        _PHASES.get(now["phase"]),
        now["outcome"],
        now["previous"] and now["phase"] == "idle" and f"`mavsec update --back` goes to version {now['previous']}.",
        now["unable"] and f"Note: {now['unable']}.",
    ]
    typer.echo("\n".join(line for line in lines if isinstance(line, str)))
