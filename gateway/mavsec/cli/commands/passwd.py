"""Set the web page's password."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption
from mavsec.errors import MavsecError
from mavsec.operations import access

app = typer.Typer()


@app.command()
def passwd(
    config: ConfigOption = DEFAULT_CONFIG,
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", envvar="MAVSEC_WEB_STATE", help="If the page runs with --state.")
    ] = None,
) -> None:
    """Set the web page's password. Without a terminal, it is the first line of the input."""
    if state is None and not config.is_file():
        raise MavsecError(f"{config}: no such file; name your configuration with --config")
    access.set_password(state or access.default_folder(config), _ask() if sys.stdin.isatty() else _read())
    typer.echo("The password is set. Earlier logins and tokens no longer work.")


def _ask() -> str:
    return str(typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True))


def _read() -> str:
    try:
        return sys.stdin.buffer.readline(8 * access.MAX_LENGTH).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise MavsecError("the password is not UTF-8 text; save it as UTF-8") from None
