"""Have a running gateway forget a vehicle that has gone."""

from typing import Annotated

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, ForceOption
from mavsec.control import Client

app = typer.Typer()


@app.command()
def dismiss(
    system: Annotated[
        int | None, typer.Argument(min=0, max=255, help="Its system id. Default: all that have gone.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    force: ForceOption = False,
) -> None:
    """Forget a vehicle that was heard and has gone, so that the others count as fit to fly."""
    with Client(config) as client:
        gone = client.dismiss(system, force)
    typer.echo("\n".join(f"Vehicle {each} is dismissed." for each in gone) or "No vehicle has gone.")
