"""What the link counts, and the same counts over the last few seconds."""

from collections import Counter, deque
from dataclasses import dataclass, field, fields, replace

from mavsec.link.limits import MAX_COSTED_IDS
from mavsec.link.queue.kinds import Kind
from mavsec.link.queue.lanes import Entry

_STEERED = (Kind.STATE, Kind.OTHER, Kind.HEARTBEAT)
_STEP = 0.5
_STEPS = 6


@dataclass(slots=True)
class Totals:
    time: float = 0.0
    offered_bytes: float = 0
    """Frames that an autopilot's stream rates govern: not transfers, and not stick input."""
    offered_other_bytes: float = 0
    steered_frame_bytes: int = 0
    steered_coded_bytes: float = 0
    sent_frames: int = 0
    sent_frame_bytes: int = 0
    sent_coded_bytes: float = 0
    sent_line_bytes: int = 0
    sent_records: int = 0
    arrived_records: int = 0
    lost_records: int = 0
    retransmissions: int = 0
    air_time: float = 0
    queue_time: float = 0
    received_frames: int = 0
    received_frame_bytes: int = 0
    received_coded_bytes: int = 0
    received_line_bytes: int = 0
    received_records: int = 0
    missed_records: int = 0


@dataclass
class Counters:
    totals: Totals = field(default_factory=Totals)
    refused: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    costs: dict[int, list[float]] = field(default_factory=dict)
    """By message id: frames, plain bytes, coded bytes."""
    handshakes: int = 0
    rekeys: int = 0
    _past: deque[Totals] = field(default_factory=lambda: deque(maxlen=_STEPS))

    def offered(self, entry: Entry) -> None:
        if entry.kind in _STEERED:
            self.totals.offered_bytes += len(entry.frame)
        else:
            self.totals.offered_other_bytes += len(entry.frame)

    def sent(self, entry: Entry, coded: float, now: float) -> None:
        totals, message, size = self.totals, entry.message, len(entry.frame)
        if entry.kind in _STEERED:
            totals.steered_frame_bytes += size
            totals.steered_coded_bytes += coded
        totals.sent_frames += 1
        totals.sent_frame_bytes += size
        totals.queue_time += now - entry.at
        if cost := self.costs.get(message):
            cost[0] += 1
            cost[1] += size
            cost[2] += coded
        elif len(self.costs) < MAX_COSTED_IDS:
            self.costs[message] = [1, size, coded]

    def tick(self, now: float) -> None:
        if not self._past or now - self._past[-1].time >= _STEP:
            self._past.append(replace(self.totals, time=now))

    def lately(self, now: float) -> Totals:
        """The growth of each count; `time` is how long that took."""
        self.tick(now)
        present, past = replace(self.totals, time=now), self._past[0]
        growth = Totals(*(getattr(present, f.name) - getattr(past, f.name) for f in fields(Totals)))
        growth.time = max(growth.time, _STEP)
        return growth
