"""Reaching the gateway, which may not be running."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mavsec.control import Client, NotRunningError
from mavsec.operations.refusal import Refusal


@contextmanager
def connected(path: Path) -> Iterator[Client | None]:
    """`path` is the gateway's configuration file, or its folder of keys."""
    try:
        client = Client(path)
    except NotRunningError:
        client = None
    if client is None:
        yield None
    else:
        with client:
            yield client


def require_disarmed(gateway: Client | None, danger: str, force: bool) -> None:
    if gateway and not force and gateway.status()["armed"]:
        raise Refusal("armed", f"a vehicle is armed, and {danger}; disarm it, or use --force")
