"""Turns a user's mistake into one line, and a request to stop into a tidy end."""

import sys
from collections.abc import Sequence

import typer

from mavsec.cli.help import command_of
from mavsec.errors import MavsecError
from mavsec.system.interrupts import stopping_like_ctrl_c


def run(app: typer.Typer, name: str, arguments: Sequence[str] | None = None) -> None:
    """Always ends by raising SystemExit. SIGTERM and SIGHUP act as Ctrl-C does, unless they are being ignored."""
    try:
        with stopping_like_ctrl_c():
            command_of(app)(None if arguments is None else list(arguments), prog_name=name)
    except MavsecError as error:
        for line in str(error).splitlines():
            typer.echo(f"{name}: {line}", err=True)
        sys.exit(1)
