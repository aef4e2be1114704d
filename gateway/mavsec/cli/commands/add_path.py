"""Add a path over a network."""

from typing import Annotated

import typer

from mavsec.cli.commands.far import PeerOption, print_kept
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption

app = typer.Typer()


@app.command()
def add_path(
    address: Annotated[str, typer.Argument(metavar="HOST:PORT", help="Where the vehicle reaches the ground, by UDP.")],
    name: Annotated[str, typer.Option(help="A path that has this name already is changed.")] = "lte",
    standby: Annotated[bool, typer.Option("--standby", help="Use it only while the radio fails.")] = False,
    rate: Annotated[int, typer.Option(min=1000, max=400_000, help="The most bytes a second.")] = 46_080,
    relay: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="The ground calls this, in place of listening.")
    ] = None,
    here: Annotated[bool, typer.Option("--here", help="Change only this gateway, at either end.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    peer: PeerOption = None,
) -> None:
    """Add a path such as LTE beside the radio. Run it at the ground, and it changes both ends."""
    from mavsec.operations import access, paths
    from mavsec.operations.config_file import ConfigFile
    from mavsec.operations.far import FarEnd, Kept
    from mavsec.operations.settings import Settings

    path = paths.NewPath(address, name, standby, rate, relay)
    settings = Settings(ConfigFile(config), access.default_folder(config), supervised=None)
    paths.check(settings, path)
    if here:
        plan = paths.add_here(settings, path)
        print_kept(Kept([*plan.changes, *plan.notes], plan.warnings), "The path is added at this end.")
    else:
        kept = paths.add_at_both_ends(settings, FarEnd(config, peer), path)
        print_kept(kept, "The path is added at both ends. `mavsec status` shows when it is up.")
