"""Turns the link's counts into its status, and its load into the figure that steers an autopilot."""

from mavsec.link.context import Context
from mavsec.link.counters import Totals
from mavsec.link.handshake.problems import Problems
from mavsec.link.limits import KEEPALIVE, STALL, WIRE_VERSION
from mavsec.link.medium.medium import Medium
from mavsec.link.session.session import Session
from mavsec.link.status import Flow, MessageCost, State, Status

# ArduPilot slows down under 50 and speeds up above 90; PX4 does so under 35 and above 50. Under 35 both also pause
# their parameters, so only true overload goes there.
_TXBUF = ((1.05, 15), (0.85, 40), (0.7, 50), (0.5, 95), (-1.0, 100))
_HOLD, _SLOWEST_WITH_PARAMETERS, _PAUSE_PARAMETERS = 50, 35, 33
_SIGNED_BACKLOG = 0.3  # a signed heartbeat cannot overtake parameters, which would be dropped for it


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _txbuf(session: Session, lately: Totals, capacity: float, now: float) -> int:
    compression = _share(lately.steered_coded_bytes, lately.steered_frame_bytes) or 1.0
    load = lately.offered_bytes / lately.time * compression / capacity
    txbuf = next(figure for above, figure in _TXBUF if load > above)
    if session.queue.parameter_wait(now) > _SIGNED_BACKLOG:
        return min(txbuf, _PAUSE_PARAMETERS)
    return max(txbuf, _SLOWEST_WITH_PARAMETERS) if session.queue.transferring else txbuf


def in_old_epoch(context: Context, session: Session | None) -> bool:
    return session is not None and not session.records.update_only and session.records.psk != context.node.psk


def status(context: Context, medium: Medium, session: Session | None, state: State, problems: Problems) -> Status:
    counters, channel, now = context.counters, medium.channel, context.now
    totals, lately = counters.totals, counters.lately(now)
    compression = _share(lately.sent_coded_bytes, lately.sent_frame_bytes) or None
    capacity = medium.throughput(lately.received_coded_bytes / lately.time)
    offered = (lately.offered_bytes + lately.offered_other_bytes) / lately.time
    hears = session is not None and session.path.heard_at > now - (STALL if state == "stalled" else 2 * KEEPALIVE)
    costs = [MessageCost(message, *(round(value) for value in cost)) for message, cost in counters.costs.items()]
    return Status(
        state=state,
        peer=bytes(session.peer) if session else None,
        cipher=context.settings.cipher,
        problem=problems.problem if state != "up" else None,
        silence=None if context.heard_at is None else context.now - context.heard_at,
        greeted=None if context.greeted_at is None else context.now - context.greeted_at,
        round_trip=channel.round_trip.mean if session else None,
        sent=Flow(
            totals.sent_frames,
            totals.sent_frame_bytes,
            totals.sent_line_bytes,
            totals.sent_records,
            lately.sent_frame_bytes / lately.time,
            lately.sent_line_bytes / lately.time,
            _share(lately.lost_records, lately.lost_records + lately.arrived_records),
            compression,
        ),
        received=Flow(
            totals.received_frames,
            totals.received_frame_bytes,
            totals.received_line_bytes,
            totals.received_records,
            lately.received_frame_bytes / lately.time,
            lately.received_line_bytes / lately.time,
            _share(lately.missed_records, lately.missed_records + lately.received_records),
            _share(lately.received_coded_bytes, lately.received_frame_bytes) or None,
        ),
        air_time=lately.air_time / lately.time,
        utilisation=offered * (compression or 1.0) / capacity,
        txbuf=_txbuf(session, lately, capacity, now) if session and state == "up" else _HOLD,
        queue_delay=_share(lately.queue_time, lately.sent_frames),
        queued=session.queue.frames if session else 0,
        retransmissions=totals.retransmissions,
        handshakes=counters.handshakes,
        rekeys=counters.rekeys,
        refused=dict(counters.refused),
        dropped=dict(counters.dropped),
        costs=sorted(costs, key=lambda cost: -cost.coded_bytes),
        wire_version=session.version if session else None,
        older_peer=session is not None and session.version < WIRE_VERSION,
        hears_peer=hears,
        capacity=channel.rate.value if session else None,
        slower=session is not None and channel.rate.slower,
        quality=hears * (1 - channel.inbound_packet_loss) if session else None,
        remote_quality=(state == "up") * (1 - channel.packet_loss) if session else None,
        signal=medium.signal(now),
        warning=problems.warning,
        old_epoch=in_old_epoch(context, session),
        paths=len(session.member.bond.members) if session else 0,
        standby=session is not None and session.member.resting(now),
    )
