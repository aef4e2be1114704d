"""Give the gateway the autopilot's MAVLink signing key."""

from typing import Annotated

import typer

from mavsec.cli.commands._secret import ask_secret
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption

app = typer.Typer()


@app.command()
def signing_key(
    config: ConfigOption = DEFAULT_CONFIG,
    forget: Annotated[bool, typer.Option("--forget", help="Delete the stored key.")] = False,
) -> None:
    """Store the MAVLink signing passphrase, so that an autopilot which signs takes corrections and sends its log."""
    from mavsec.config import load_config
    from mavsec.operations.companion import set_signing_key

    load_config(config)
    set_signing_key(config, None if forget else ask_secret("Signing passphrase"))
    typer.echo("The key is deleted." if forget else "The key is stored.")
