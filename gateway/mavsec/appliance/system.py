"""Asks the appliance's helper for the few things that need root.

Every call blocks, and raises MavsecError if it is refused. A refused value's message starts with its name and a
colon. Nothing here looks at the vehicle: before cutting a link, the caller asks the gateway whether one is armed.
"""

import json
import os
import socket
from pathlib import Path
from typing import Any, TypedDict, cast

from mavsec.appliance.layout import HELPER_SOCKET
from mavsec.appliance.update.records import Software
from mavsec.control.protocol import encode
from mavsec.errors import MavsecError

__all__ = [
    "State",
    "WifiState",
    "available",
    "confirm",
    "reboot",
    "restart_gateway",
    "rollback",
    "set_name",
    "set_wifi",
    "shutdown",
    "state",
]

_TIMEOUT = 60.0


class WifiState(TypedDict):
    mode: str
    """`off`, `client` or `ap`."""
    ssid: str
    country: str


class State(TypedDict):
    name: str
    wifi: WifiState
    wifi_present: bool
    ssh: bool
    addresses: list[str]
    trial: float | None
    """Seconds until Wi-Fi settings that nobody confirmed are taken back."""
    notices: list[str]
    """What is wrong with the card."""
    software: Software


def available() -> bool:
    """Whether this is an appliance, and this process may use its helper."""
    return os.access(_address(), os.W_OK)


def state() -> State:
    return cast(State, call("state"))


def set_name(name: str) -> None:
    call("set_name", name=name)


def set_wifi(mode: str, ssid: str, password: str | None, country: str) -> None:
    """Starts a trial of these settings, which `confirm` ends. With no password, the same network keeps its own."""
    call("set_wifi", mode=mode, ssid=ssid, password=password, country=country)


def confirm() -> None:
    call("confirm")


def rollback() -> None:
    call("rollback")


def restart_gateway() -> None:
    call("restart_gateway")


def reboot() -> None:
    call("reboot")


def shutdown() -> None:
    call("shutdown")


def _address() -> Path:
    return Path(os.environ.get("MAVSEC_HELPER", HELPER_SOCKET))


def call(method: str, **params: str | bool | None) -> Any:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_TIMEOUT)
            connection.connect(str(_address()))
            connection.sendall(encode(method=method, params=params))
            with connection.makefile("rb") as stream:
                reply = json.loads(stream.readline())
    except (OSError, ValueError):
        raise MavsecError("the system's helper does not answer; see `journalctl -u mavsec-helper`") from None
    if "error" in reply:
        raise MavsecError(reply["error"]["message"])
    return reply["result"]
