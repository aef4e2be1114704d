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

TASKS = {
    "Set up": (
        "pair",
        "card",
        "board",
        "check",
        "passwd",
        "service",
        "import-router",
        "radio",
        "add-path",
        "rtk",
        "signing-key",
    ),
    "Fly": ("ground", "run", "preflight", "status", "dismiss"),
    "Find and mend a fault": ("doctor", "reload", "far"),
    "Maintain": ("update", "backup", "restore", "fleet", "node", "mcu"),
    "Sign and encrypt files": ("sign", "verify", "seal", "open"),
}
_TASK_OF = {name: task for task, names in TASKS.items() for name in names}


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
        command.name, command.rich_help_panel = name, _TASK_OF.get(name)
        root.registered_commands.append(command)
    else:
        root.add_typer(app, name=name, no_args_is_help=True, rich_help_panel=_TASK_OF.get(name))


def build(arguments: Sequence[str] = ()) -> typer.Typer:
    """The application, with the one command that `arguments` start with, or else with all."""
    root = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,  # they print local variables, and so keys
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    modules = {module.name.replace("_", "-"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    every = [name for name in _TASK_OF | modules if name in modules and name[0] != "-"]
    for name in [name for name in arguments[:1] if name in modules] or every:
        _mount(root, name, importlib.import_module(f"{commands.__name__}.{modules[name]}").app)
    return root
