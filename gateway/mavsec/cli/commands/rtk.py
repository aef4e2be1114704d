"""Choose where RTK corrections come from."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec.cli.commands._secret import ask_secret
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption

app = typer.Typer(help="Send RTK corrections from a caster or a base receiver to every vehicle.")


@app.command()
def mounts(
    caster: Annotated[str, typer.Argument(help="As ntrip://HOST:PORT, or ntrips://HOST:PORT for TLS.")],
    near: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Default: where the vehicle is.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """List a caster's mount points, nearest first."""
    from mavsec.operations.companion import list_mounts

    found = list_mounts(config, caster, near)
    for mount in found:
        distance = "" if mount.kilometres is None else f"{mount.kilometres:,.0f} km"
        needs = "needs a login" * mount.needs_login, "needs the position" * mount.needs_position
        typer.echo(f"{distance:>9}  {mount.source}  {', '.join(filter(None, (mount.place, mount.systems, *needs)))}")
    if not found:
        typer.echo("It has no mount point with RTCM 3.")


@app.command()
def use(
    source: Annotated[str, typer.Argument(help="ntrip://HOST:PORT/MOUNT, serial:DEVICE:BAUD or tcp:HOST:PORT.")],
    user: Annotated[str | None, typer.Option(metavar="NAME", help="At the caster. Asks for the password.")] = None,
    send_position: Annotated[
        bool, typer.Option("--send-position", help="Tell the caster where the vehicle is, as a network needs.")
    ] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Take corrections from this source. Without a terminal, the password is the first line of the input."""
    _save(config, source, user, send_position)


@app.command()
def off(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Stop sending corrections."""
    _save(config, None, None, False)


def _save(config: Path, source: str | None, user: str | None, send_position: bool) -> None:
    from mavsec.config import load_config
    from mavsec.operations import access
    from mavsec.operations.companion import use_source
    from mavsec.operations.config_file import ConfigFile
    from mavsec.operations.settings import Settings

    load_config(config)
    settings = Settings(ConfigFile(config), access.default_folder(config), supervised=None)
    password = ask_secret("Password (Enter keeps a stored one)") if user else None
    plan = use_source(settings, source, user, password, send_position, on_trial=False)
    for line in (f"Saved {config}.", *(f"note: {note}" for note in plan.notes)):
        typer.echo(line)
