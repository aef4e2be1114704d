"""What a gateway could not open with its settings, in its own words."""

import time

from mavsec.control import Client, Report

_SHORTEST_WAIT, _LONGEST_WAIT = 0.2, 2.0
_PASSING = ("unreachable", "closed")
"""A ground station may come and go."""


def troubles(status: Report) -> list[str]:
    ports = (*status["radios"], *status["endpoints"])
    found = [problem["text"] for port in ports if (problem := port["problem"]) and problem["cause"] not in _PASSING]
    if status["tlog"] and (failure := status["tlog"]["problem"]):
        found.append(failure)
    return list(dict.fromkeys(found))


def troubles_after_reload(gateway: Client) -> list[str]:
    """A reload answers before its ports and its log are open."""
    end = time.monotonic() + _LONGEST_WAIT
    while True:
        time.sleep(_SHORTEST_WAIT)
        status = gateway.status()
        ports = (*status["radios"], *status["endpoints"])
        if time.monotonic() >= end or all(port["state"] != "opening" for port in ports):
            return troubles(status)
