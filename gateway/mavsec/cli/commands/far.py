"""Run the air end from the ground."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mavsec import files, toml
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from mavsec.errors import MavsecError, printable

if TYPE_CHECKING:
    from mavsec.management.status import FarLog, FarStatus
    from mavsec.operations.far import FarEnd, Kept
    from mavsec.operations.fetching import Progress

app = typer.Typer(help="Run the air end from the ground, over the link. While it is armed, it can only be read.")

PeerOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The vehicle, or its radio's device, if several are linked.")
]
_WORDS = typer.Argument(metavar="NAME=VALUE...")
_LONGEST_OUTAGE = 600.0
_SUPPLY = {"now": "too low", "earlier": "has been too low since the start", "no": "good", None: "no sensor"}


@app.command()
def status(config: ConfigOption = DEFAULT_CONFIG, peer: PeerOption = None, as_json: JsonOption = False) -> None:
    """Show the air end's version, health, ports, findings and recent log."""
    from mavsec.cli.commands._findings import print_findings
    from mavsec.doctor import far

    found = _far(config, peer).status()
    if as_json:
        return typer.echo(found.model_dump_json(indent=2))
    typer.echo(_describe(found))
    print_findings(list(far.check(found, found.epoch)))
    for event in found.events:
        typer.echo(f"{event.age:6} s ago  {event.level:7}  {event.text}")


@app.command()
def settings(config: ConfigOption = DEFAULT_CONFIG, peer: PeerOption = None) -> None:
    """Print the air end's settings file. Edit a copy, and send it back with `mavsec far apply`."""
    typer.echo(printable(_far(config, peer).settings().text, lines=True), nl=False)


@app.command("set")
def set_(words: Annotated[list[str], _WORDS], config: ConfigOption = DEFAULT_CONFIG, peer: PeerOption = None) -> None:
    """Change the air end's settings on trial, as in `tlog.folder=logs` or `endpoint.2.read_only=true`."""
    _announce()
    print_kept(_far(config, peer).set(words))


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(help="The air end's whole settings file.")],
    config: ConfigOption = DEFAULT_CONFIG,
    peer: PeerOption = None,
) -> None:
    """Replace the air end's settings on trial. They undo themselves unless the link comes back."""
    try:
        text = files.read_limited(file, toml.MAX_SIZE).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise MavsecError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    far = _far(config, peer)
    _announce()
    print_kept(far.change(far.settings().revision, text))


@app.command()
def both(words: Annotated[list[str], _WORDS], config: ConfigOption = DEFAULT_CONFIG, peer: PeerOption = None) -> None:
    """Change both ends or neither, as in `cipher=aes-256-gcm`, `channel=3`, `air_rate=64000` or `power_dbm=11`."""
    from mavsec.operations.far import assignments

    shared = assignments(words)
    _announce()
    print_kept(_far(config, peer).change_both(shared))


@app.command()
def logs(config: ConfigOption = DEFAULT_CONFIG, peer: PeerOption = None, as_json: JsonOption = False) -> None:
    """List the air end's flight logs, oldest first."""
    found = _far(config, peer).logs()
    if as_json:
        return typer.echo(json.dumps([log.model_dump() for log in found], indent=2))
    typer.echo("\n".join(f"{log.size:12,}  {log.name}" for log in found) or "The air end has no flight logs.")


@app.command()
def fetch(
    names: Annotated[list[str] | None, typer.Argument(metavar="[LOG]...", help="Without any, the newest.")] = None,
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the logs go.")] = Path(),
    config: ConfigOption = DEFAULT_CONFIG,
    peer: PeerOption = None,
) -> None:
    """Copy flight logs from the air end. It waits out an outage, and the same command goes on after a stop."""
    far = _far(config, peer)
    known = {log.name: log for log in far.logs()}
    if not known:
        raise MavsecError("the air end has no flight logs; `mavsec far set tlog.folder=logs` has it record them")
    for name in set(names or ()) - known.keys():
        raise MavsecError(f"the air end has no log {name!r}; see `mavsec far logs`")
    for log in (known[name] for name in names or list(known)[-1:]):
        typer.echo(_fetch(far, log, to))


@app.command()
def restart(config: ConfigOption = DEFAULT_CONFIG, peer: PeerOption = None) -> None:
    """Restart the air end's gateway."""
    _far(config, peer).restart()
    typer.echo("The air end restarts, and the link returns by itself.")


def _far(config: Path, peer: str | None) -> "FarEnd":
    from mavsec.operations.far import FarEnd

    return FarEnd(config, peer)


def _announce() -> None:
    if sys.stderr.isatty():
        typer.echo("Trying the change. This can take two minutes, and ends safely if you stop waiting.", err=True)


def print_kept(kept: "Kept", outcome: str = "The link works with the change, so it is kept.") -> None:
    typer.echo("\n".join([*kept.notes, outcome]))
    for warning in kept.warnings:
        typer.echo(f"warning: {warning}", err=True)


def _fetch(far: "FarEnd", log: "FarLog", folder: Path) -> Path:
    from rich import progress
    from rich.console import Console

    from mavsec.operations.fetching import Fetch

    note = progress.TextColumn("{task.fields[note]}", markup=False)
    with progress.Progress(progress.BarColumn(), progress.DownloadColumn(), note, console=Console(stderr=True)) as bar:
        task = bar.add_task(log.name, total=log.size, note="")

        def show(now: "Progress") -> None:
            pace = f"{now.rate:,.0f} B/s, {now.seconds_left or 0:,.0f} s left" if now.rate else ""
            bar.update(task, completed=now.done, note=f"waiting: {now.waiting}" if now.waiting else pace)

        return Fetch(far, log, show, _LONGEST_OUTAGE).into(folder)


def _describe(far: "FarStatus") -> str:
    rows = [
        (
            "Air end",
            f"{far.name}, mavsec {far.version}, running for {far.uptime} s, {'armed' if far.armed else 'not armed'}",
        ),
        ("Keys", f"epoch {far.epoch}, change {far.serial} of the fleet"),
        *[("Board", str(far.board))] * bool(far.board),
        ("Processor", "no sensor" if far.temperature is None else f"{far.temperature:.0f} °C"),
        ("Supply", _SUPPLY[far.undervoltage]),
        *(
            (port.kind.capitalize(), f"{port.name}: {port.state}, {port.rate_in} B/s in, {port.rate_out} B/s out")
            for port in far.ports
        ),
    ]
    return "\n".join(f"{label:10} {text}" for label, text in rows)
