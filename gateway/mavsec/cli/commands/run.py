"""Run a gateway."""

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption
from mavsec.cli.start import run_gateway

app = typer.Typer()


@app.command()
def run(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Run a gateway in the foreground. Ctrl-C or SIGTERM stops it, and `mavsec reload` or SIGHUP reloads it."""
    run_gateway(config)
