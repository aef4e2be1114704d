"""What the updater asks of the running gateway and page."""

import http.client
import ssl
from collections.abc import Callable
from contextlib import suppress

from mavsec.appliance.host import run
from mavsec.appliance.layout import Layout
from mavsec.control import Client, ControlError
from mavsec.control.report import RadioReport, Report

LISTENING_SECONDS = 10.0
"""A gateway that has just started has not heard yet whether its vehicle is armed."""


class Services:
    """Tests put another in its place."""

    def __init__(self, layout: Layout) -> None:
        self._config = layout.config

    def status(self) -> Report | None:
        with suppress(ControlError), Client(self._config) as gateway:
            return gateway.status()
        return None

    def page_answers(self) -> bool:
        """The login form needs the templates and the stored password. The certificate is the device's own."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection("127.0.0.1", timeout=20, context=context)
        try:
            connection.request("GET", "/login")
            return connection.getresponse().status == http.client.OK
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()

    def restarts(self, unit: str) -> int:
        return int(run("systemctl", "show", "--value", "--property=NRestarts", unit).stdout)

    def last_words(self, unit: str) -> str:
        said = run("journalctl", "--boot", "--lines=1", "--output=cat", "--quiet", f"_SYSTEMD_UNIT={unit}").stdout
        return said.strip().removeprefix("mavsec: ")[:300]


def armed(services: Services, sleep: Callable[[float], None]) -> bool:
    status = services.status()
    if status and status["uptime"] < LISTENING_SECONDS:
        sleep(LISTENING_SECONDS - status["uptime"])
        status = services.status()
    return bool(status and status["armed"])


def working(status: Report | None) -> list[str]:
    """What an update must not take away, in words that follow "without". These are stored, so they must not change."""
    if status is None:
        return []
    ports = [radio["device"] for radio in status["radios"] if radio["state"] == "open"]
    ports += [each["url"] for each in status["endpoints"] if each["state"] == "open" and each["url"][:7] == "serial:"]
    return [
        *(["its keys"] if status["node"] else []),
        *(f"the port {port}" for port in ports),
        *(f"the link on {radio['device']}" for radio in status["radios"] if _reaches_peer(radio)),
    ]


def _reaches_peer(radio: RadioReport) -> bool:
    """The first end to get a new wire version cannot link until the other has it too, and must not be given up."""
    problem = radio["link"]["problem"]
    return radio["link"]["state"] == "up" or (problem is not None and problem["cause"] == "version_mismatch")
