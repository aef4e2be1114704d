"""The ground end on the pilot's own laptop."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mavsec.cli.commands import _node
from mavsec.cli.options import ForceOption
from mavsec.operations.node_keys import NodeKeys
from mavsec.system import folders, ports, process
from mavsec.system.interrupts import stopping_like_ctrl_c

if TYPE_CHECKING:
    from mavsec.cli.ground_view import View

app = typer.Typer()

PERIOD = 0.5


@app.command()
def ground(
    key: Annotated[
        Path | None,
        typer.Argument(metavar="[KEY]", help="The ground's bundle or folder. It is needed only once."),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option("--config", "-c", envvar="MAVSEC_CONFIG", metavar="FILE", help="It is made if it is missing."),
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="PORT", help="The radio's port. Omitted: any on USB.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the wizard in a browser if there is no key.")] = True,
    replace: _node.OtherNodeOption = False,
    force: ForceOption = False,
) -> None:
    """Run the ground end on this computer: find the radio, link, and serve a ground station on UDP 14550."""
    from mavsec.cli.ground_view import view
    from mavsec.ground import settings
    from mavsec.ground.routine import Routine

    usual = folders.default_config()
    file = settings.begin(config or (usual if usual.exists() else folders.user_config()))
    if key := key or (None if NodeKeys.of(file).node() else settings.key_in(Path.cwd())):
        with _node.offering_replace():
            _node.announce(settings.take_key(file, key, replace, force))
    routine = Routine(file, device and ports.locate(device, Path.cwd()), browser and process.has_desktop())
    typer.echo(f"The settings are in {file.path}. Ctrl-C, or closing this window, ends the link.\n")
    with (
        suppress(KeyboardInterrupt),
        stopping_like_ctrl_c(),
        process.staying_awake(),
        closing(routine),
        _window() as show,
    ):
        while True:
            show(view(routine.step()))
            time.sleep(PERIOD)


@contextmanager
def _window() -> Iterator[Callable[["View"], None]]:
    """A terminal is drawn over. Anything else gets each change once, without the figures."""
    if not sys.stdout.isatty():
        shown = [""]

        def write(view: "View") -> None:
            if (text := "\n  ".join([view.headline, *view.lines])) != shown[0]:
                shown[0] = text
                typer.echo(text)

        yield write
        return
    from rich.live import Live
    from rich.text import Text

    def draw(view: "View") -> None:
        text = Text.assemble((f" {view.headline} ", f"bold black on bright_{view.colour}"), "\n\n")
        live.update(text.append("\n".join(filter(None, [view.figures, *view.lines]))), refresh=True)

    with Live(auto_refresh=False) as live:
        yield draw
