"""Finds the commands.

Only the command that was asked for is imported, so that each starts fast.
"""

import copy
import importlib
import pkgutil
from collections.abc import Sequence
from typing import Annotated

import typer

from mavsec.cli import commands


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"mavsec {version('mavsec')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """An encrypted MAVLink gateway for serial radios."""


def _mount(root: typer.Typer, name: str, app: typer.Typer) -> None:
    if len(app.registered_commands) == 1 and not app.registered_groups and not app.registered_callback:
        command = copy.copy(app.registered_commands[0])
        command.name = name
        root.registered_commands.append(command)
    else:
        root.add_typer(app, name=name, no_args_is_help=True)


def build(arguments: Sequence[str] = ()) -> typer.Typer:
    """The application, with the one command that `arguments` start with, or else with all."""
    root = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,  # they print local variables, and so keys
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    modules = {module.name.replace("_", "-"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    names = [name for name in arguments[:1] if name in modules] or [name for name in modules if name[0] != "-"]
    for name in names:
        _mount(root, name, importlib.import_module(f"{commands.__name__}.{modules[name]}").app)
    return root
