"""`python -m mavsec.web`: what `mavsec run` starts, and what a service of its own runs."""

import argparse
import logging
import os
import signal
import sys
import threading
from pathlib import Path

from mavsec.config.address import host_and_port, join_host
from mavsec.errors import MavsecError
from mavsec.system import process
from mavsec.web.server import Server
from mavsec.web.site import Site


def main() -> None:
    parser = argparse.ArgumentParser("python -m mavsec.web", description="Serve a gateway's web page.")
    parser.add_argument("--config", type=Path, required=True, metavar="FILE", help="The gateway's configuration.")
    parser.add_argument("--listen", type=_address, metavar="HOST:PORT", help="In place of web.listen.")
    parser.add_argument("--state", type=Path, metavar="DIR", help="For the password. Default: FILE, ending in .web.")
    arguments = parser.parse_args()
    logging.basicConfig(format="web: %(message)s", level=logging.INFO)
    logging.getLogger("uvicorn").setLevel(logging.ERROR)
    process.give_way(os.getpid())
    process.share_heap()
    child, appliance, laptop = (
        os.environ.get(f"MAVSEC_{name}") == "1" for name in ("SUPERVISED", "APPLIANCE", "GROUND")
    )
    try:
        site = Site(
            arguments.config,
            arguments.state,
            listen=arguments.listen,
            supervised=child and not laptop,
            appliance=appliance,
            laptop=laptop,
        )
        server = Server(site)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: server.stop())
        if child:
            threading.Thread(target=_stop_with_parent, args=(server,), daemon=True).start()
        server.run()
    except MavsecError as error:
        sys.exit(f"web: {error}")


def _address(text: str) -> str:
    try:
        return join_host(*host_and_port(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _stop_with_parent(server: Server) -> None:
    process.wait_for_parent()
    server.stop()


if __name__ == "__main__":
    main()
