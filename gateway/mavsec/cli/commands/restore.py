"""Bring back a gateway's settings."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec import files
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, ForceOption

app = typer.Typer()


@app.command()
def restore(
    archive: Annotated[Path, typer.Argument(metavar="BACKUP", help="From `mavsec backup`, or from the web page.")],
    config: ConfigOption = DEFAULT_CONFIG,
    replace: Annotated[bool, typer.Option("--replace", help="Take a backup of the link's other end.")] = False,
    force: ForceOption = False,
) -> None:
    """Restore a backup's settings, also over a damaged or missing file. The keys stay as they are."""
    from mavsec.cli.commands._node import offering_replace
    from mavsec.operations import access, backups
    from mavsec.operations.config_file import ConfigFile
    from mavsec.operations.settings import Settings

    settings = Settings(ConfigFile(config), access.default_folder(config), supervised=None)
    data = files.read_limited(archive, backups.MAX_ARCHIVE)
    with offering_replace():
        plan = backups.restore(settings, data, str(archive), replace=replace, force=force, on_trial=False)
    for line in (f"Restored {config}.", *plan.changes, *(f"note: {note}" for note in plan.notes)):
        typer.echo(line)
