"""Every revocation that a node's folder has heard of, by fleet.

A bundle holds only those from before it was issued. This file outlasts the bundles that come and go beside it, so no
install, no detour through another fleet and no copy of an old node.key lets a revoked key in again.
"""

from collections.abc import Mapping

from mavsec.keys import document

Revocations = Mapping[str, frozenset[int]]
"""By the fleet's fingerprint."""


def to_bytes(revocations: Revocations) -> bytes:
    rows = [{"fleet": fleet, "revoked": sorted(ids)} for fleet, ids in sorted(revocations.items())]
    return document.write(document.REVOCATIONS, {"fleets": rows})


def from_bytes(data: bytes, source: str) -> Revocations:
    with document.reading(document.REVOCATIONS, data, source) as fields:
        return {row.text("fleet"): row.ids("revoked") for row in fields.rows("fleets")}
