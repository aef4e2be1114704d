"""Turns the engine's figures into a link's status."""

import math
from typing import Any

from mavsec._engine import ffi, lib
from mavsec.link.settings import Settings
from mavsec.link.status import Flow, MessageCost, Status, seconds
from mavsec.link_figures import State

_COUNTERS = [name.removeprefix("MAVSEC_").lower() for _, name in sorted(ffi.typeof("mavsec_counter").elements.items())][
    :-1
]


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _causes(totals: dict[str, int], prefix: str) -> dict[str, int]:
    return {name.removeprefix(prefix): count for name, count in totals.items() if count and name.startswith(prefix)}


def _since(at: int, now: float) -> float | None:
    return max(now - seconds(at), 0.0) if seconds(at) > -math.inf else None


def _cost(native: Any) -> MessageCost:
    coded = round(native.coded_bits / 8)
    return MessageCost(message_id=native.id, frames=native.frames, frame_bytes=native.frame_bytes, coded_bytes=coded)


def status(native: Any, settings: Settings, linked: bool, old_epoch: bool, now: float) -> Status:
    totals = dict(zip(_COUNTERS, ffi.unpack(native.totals, len(_COUNTERS)), strict=True))
    lately = dict(zip(_COUNTERS, native.lately, strict=True))

    def flow(way: str, lost: float, came: float, coded: float) -> Flow:
        return Flow(
            frames=totals[f"{way}_frames"],
            frame_bytes=totals[f"{way}_frame_bytes"],
            line_bytes=totals[f"{way}_line_bytes"],
            records=totals[f"{way}_records"],
            frame_rate=lately[f"{way}_frame_bytes"],
            line_rate=lately[f"{way}_line_bytes"],
            loss=_share(lost, lost + came),
            compression=_share(coded, lately[f"{way}_frame_bytes"]) or None,
        )

    state: State = "searching" if not linked else "stalled" if native.stalled else "up"
    costs = [cost for cost in native.costs[0 : lib.MAVSEC_MAX_COSTS] if cost.frames]
    costs.sort(key=lambda cost: -cost.coded_bits)
    return Status(
        state=state,
        cipher=settings.cipher,
        old_epoch=old_epoch,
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
        costs=[_cost(cost) for cost in costs],
        wire_version=lib.MAVSEC_WIRE_VERSION if linked else None,
        hears_peer=native.hears_peer,
        capacity=native.rate if linked else None,
        slower=linked and native.rate < settings.radio.assured_rate * 2 / 3,
        quality=native.quality if linked else None,
        remote_quality=native.remote_quality if linked else None,
        paths=native.paths,
        standby=native.resting,
        far_utilisation=native.far_utilisation,
        least_round_trip=native.least_round_trip or None,
    )
