"""Run a gateway."""

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption

app = typer.Typer()


@app.command()
def run(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Run a gateway in the foreground. Ctrl-C or SIGTERM stops it, and `mavsec reload` or SIGHUP reloads it."""
    from mavsec.daemon import process

    process.run(config)
