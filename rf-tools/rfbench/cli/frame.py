"""Turns a user's mistake into one line, and a request to stop into a tidy end."""

import copy
import sys
from collections.abc import Sequence

import typer

from mavsec.cli.help import command_of
from mavsec.errors import MavsecError
from mavsec.system.interrupts import stopping_like_ctrl_c


def narrowed(app: typer.Typer, arguments: Sequence[str]) -> typer.Typer:
    """With only the command that `arguments` start with, if they do: Typer is slow to read the options of all."""
    narrow = copy.copy(app)
    named = [command for command in app.registered_commands if command.name in arguments[:1]]
    narrow.registered_commands = named or app.registered_commands
    narrow.callback()(lambda: None)  # or Typer would take a lone command for the program itself
    return narrow


def run(app: typer.Typer, name: str, arguments: Sequence[str] | None = None) -> None:
    """Always ends by raising SystemExit. SIGTERM and SIGHUP act as Ctrl-C does, unless they are being ignored."""
    try:
        with stopping_like_ctrl_c():
            command_of(app)(None if arguments is None else list(arguments), prog_name=name)
    except MavsecError as error:
        for line in str(error).splitlines():
            typer.echo(f"{name}: {line}", err=True)
        sys.exit(1)
