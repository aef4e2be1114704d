"""Turns the engine's figures into a link's status."""

import math
from typing import Any

from mavsec._engine import ffi, lib
from mavsec.link.settings import Settings
from mavsec.link.status import Flow, MessageCost, State, Status, seconds

_COUNTERS = [name.removeprefix("MAVSEC_").lower() for _, name in sorted(ffi.typeof("mavsec_counter").elements.items())][
    :-1
]


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _causes(totals: dict[str, int], prefix: str) -> dict[str, int]:
    return {name.removeprefix(prefix): count for name, count in totals.items() if count and name.startswith(prefix)}


def _since(at: int, now: float) -> float | None:
    return max(now - seconds(at), 0.0) if seconds(at) > -math.inf else None


def status(native: Any, settings: Settings, peer: bytes | None, now: float) -> Status:
    totals = dict(zip(_COUNTERS, ffi.unpack(native.totals, len(_COUNTERS)), strict=True))
    lately = dict(zip(_COUNTERS, native.lately, strict=True))

    def flow(way: str, lost: float, came: float, coded: float) -> Flow:
        frames, frame_bytes, line_bytes, records = (
            f"{way}_{x}" for x in ("frames", "frame_bytes", "line_bytes", "records")
        )
        counts = totals[frames], totals[frame_bytes], totals[line_bytes], totals[records]
        compression = _share(coded, lately[frame_bytes]) or None
        return Flow(*counts, lately[frame_bytes], lately[line_bytes], _share(lost, lost + came), compression)

    state: State = "searching" if peer is None else "stalled" if native.stalled else "up"
    costs = [cost for cost in native.costs[0 : lib.MAVSEC_MAX_COSTS] if cost.frames]
    costs.sort(key=lambda cost: -cost.coded_bits)
    return Status(
        state=state,
        peer=peer,
        cipher=settings.cipher,
        problem=None,
        silence=_since(native.heard_at, now),
        greeted=_since(native.greeted_at, now),
        round_trip=native.round_trip or None,
        sent=flow("sent", lately["lost_units"], lately["arrived_units"], lately["sent_coded_bits"] / 8),
        received=flow("received", lately["missed_units"], lately["received_units"], lately["received_coded_bytes"]),
        air_time=lately["air_microseconds"] / 1e6,
        utilisation=native.utilisation,
        txbuf=native.txbuf,
        queue_delay=_share(lately["queue_microseconds"], lately["sent_frames"]) / 1e6,
        queued=native.queued,
        retransmissions=totals["sent_repairs"],
        handshakes=totals["handshakes"],
        rekeys=totals["rekeys"],
        refused=_causes(totals, "refused_"),
        dropped=_causes(totals, "dropped_"),
        costs=[MessageCost(cost.id, cost.frames, cost.frame_bytes, round(cost.coded_bits / 8)) for cost in costs],
        wire_version=lib.MAVSEC_WIRE_VERSION if peer else None,
        hears_peer=native.hears_peer,
        capacity=native.rate if peer else None,
        slower=peer is not None and native.rate < settings.radio.assured_rate / 2,
        quality=native.quality if peer else None,
        remote_quality=native.remote_quality if peer else None,
        paths=native.paths,
        standby=native.resting,
        far_utilisation=native.far_utilisation,
        least_round_trip=native.least_round_trip or None,
    )
