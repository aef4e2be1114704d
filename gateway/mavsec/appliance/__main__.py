"""`python -m mavsec.appliance SERVICE`: what the appliance's root services run."""

import argparse
import logging
import socket
import sys

from mavsec.appliance.disk import Disk
from mavsec.appliance.host import Host
from mavsec.appliance.layout import Layout
from mavsec.errors import MavsecError

_FIRST_SYSTEMD_DESCRIPTOR = 3


def main() -> None:
    parser = argparse.ArgumentParser("python -m mavsec.appliance", description="A service of the appliance.")
    parser.add_argument("service", choices=("boot", "helper", "update", "trial"))
    service, layout = parser.parse_args().service, Layout()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    if not layout.run.is_dir():
        sys.exit("mavsec: this is for systemd to run, on a mavsec appliance")
    try:
        if service == "boot":
            from mavsec.appliance.boot import Boot

            Boot(layout, Disk.of_root(), Host()).run()
        elif service == "update":
            from mavsec.appliance.update.health import Services
            from mavsec.appliance.update.installer import Installer

            Installer(layout, Disk.of_root(), Host(), Services(layout)).run()
        elif service == "trial":
            from mavsec.appliance.update.health import Services
            from mavsec.appliance.update.trial import Trial

            Trial(layout, Disk.of_root(), Host(), Services(layout)).run()
        else:
            from mavsec.appliance.helper import Helper, serve

            serve(socket.socket(fileno=_FIRST_SYSTEMD_DESCRIPTOR), Helper(layout, Host()))
    except MavsecError as error:
        sys.exit(f"mavsec: {error}")


if __name__ == "__main__":
    main()
