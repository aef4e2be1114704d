"""The way in. A gateway that restarts in flight must be quick, so its usual command line loads no more than it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from mavsec.errors import MavsecError

_START_ME_AGAIN = 75  # EX_TEMPFAIL, on which even `Restart=on-failure` acts


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, and always ends by raising SystemExit."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        match arguments:
            case ["run", "--config" | "-c", config]:
                run_gateway(Path(config))
            case _:
                from mavsec.cli.frame import build
                from mavsec.cli.help import command_of

                command_of(build(arguments))(arguments, prog_name="mavsec")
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
        from mavsec.operations.manager import Manager
    finally:
        gc.freeze()
        gc.enable()
    manager = Manager()
    process.run(config, manager.attach)
    if manager.restarting:
        if "NOTIFY_SOCKET" in os.environ or os.environ.get("MAVSEC_SUPERVISED") == "1":
            sys.exit(_START_ME_AGAIN)
        os.execv(sys.executable, [sys.executable, "-m", "mavsec", "run", "--config", str(config)])
