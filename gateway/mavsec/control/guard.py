"""Which armed vehicles an action would endanger. A vehicle guards its own link, and no other."""

from collections.abc import Collection, Iterable

from mavsec.control.report import GuardReport


def endangered(
    guards: Iterable[GuardReport],
    *,
    radios: Collection[str] | None = None,
    peers: Collection[int] | None = None,
    revoked: Collection[int] = (),
) -> list[GuardReport]:
    """The action cuts the whole gateway, or only these radios' devices, or only the links with these peers.

    It may revoke some peers, and a lost vehicle is no reason not to revoke it.
    """
    return [
        guard
        for guard in guards
        if (radios is None or any(device in radios for device in guard["radios"]))
        and (peers is None or any(peer in peers for peer in guard["peers"]))
        and not (guard["lost"] and guard["peer"] in revoked)
    ]
