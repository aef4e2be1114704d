"""Save a gateway's settings."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption

app = typer.Typer()


@app.command()
def backup(
    config: ConfigOption = DEFAULT_CONFIG,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: named after the node.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is already there.")] = False,
) -> None:
    """Save the settings as a zip file, which holds no key."""
    from mavsec.config import load_config
    from mavsec.keys.store import write_key_file
    from mavsec.operations import backups
    from mavsec.operations.config_file import ConfigFile

    load_config(config)  # a missing file is a mistake here
    file = ConfigFile(config)
    out = out or Path(backups.file_name(file))
    write_key_file(out, backups.backup(file), overwrite=force)
    typer.echo(f"Wrote {out}.")
