"""Reaching the gateway, which may not be running."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from mavsec.control import Client, NotRunningError
from mavsec.control.guard import endangered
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


def require_disarmed(
    gateway: Client | None,
    danger: str,
    force: bool,
    *,
    radios: Collection[str] | None = None,
    peers: Collection[int] | None = None,
    revoked: Collection[int] = (),
) -> None:
    """Refuses what would cut an armed vehicle's link. The last three say which links, as for `guard.endangered`."""
    if gateway is None or force or not (status := gateway.status())["armed"]:
        return
    if (radios, peers, revoked) == (None, None, ()) or endangered(
        status["guards"], radios=radios, peers=peers, revoked=revoked
    ):
        raise Refusal("armed", f"a vehicle is armed, and {danger}; disarm it, or use --force")
