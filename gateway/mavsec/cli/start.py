"""The way in. A gateway that restarts in flight must be quick, so its usual command line loads no more than it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from mavsec.errors import MavsecError


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, and always ends by raising SystemExit."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        match arguments:
            case ["run", "--config" | "-c", config]:
                run_gateway(Path(config))
            case _:
                from mavsec.cli.frame import build

                build(arguments)(arguments, prog_name="mavsec")
    except MavsecError as error:
        for line in str(error).splitlines():
            print(f"mavsec: {line}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0)


def run_gateway(config: Path) -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # the search for them reads every installed package
    gc.disable()  # loading makes many objects, and no garbage
    try:
        from mavsec.daemon import process
    finally:
        gc.freeze()
        gc.enable()
    process.run(config)
