"""Makes the command that Typer would, but with help that does not print a type beside each flag."""

from collections.abc import Iterator
from typing import Any

import typer


def walk(command: Any, name: str, parent: Any = None) -> Iterator[Any]:
    """A context for this command, and for each below it. Typer's versions share no public type for either."""
    context = command.context_class(command, info_name=name, parent=parent, **command.context_settings)
    yield context
    for child_name, child in getattr(command, "commands", {}).items():
        yield from walk(child, child_name, context)


def command_of(app: typer.Typer) -> Any:
    command = typer.main.get_command(app)
    for context in walk(command, ""):
        for parameter in context.command.get_params(context):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
    return command
