"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec.system import folders

DEFAULT_CONFIG = folders.default_config()

ConfigOption = Annotated[
    Path,
    typer.Option("--config", "-c", envvar="MAVSEC_CONFIG", metavar="FILE", help="The gateway's configuration file."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Go ahead even though a vehicle is armed.")]
