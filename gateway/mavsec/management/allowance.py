"""How fast management may send. The link puts its messages last, but once sent they still fill radios and the air."""

from mavsec.link import Status

LEAST_RATE = 10.0
"""Bytes a second that it gets on any link."""
_LEAST_SHARE = 0.01
_MOST_LOAD = 0.6
_MOST_LOSS = 0.1
_STEP = 0.02
"""Of the capacity, by which the rate grows in each second of calm."""
_BURST = 256


class Allowance:
    """A token bucket, whose rate grows while the link has room and falls to a trickle as soon as it has none."""

    def __init__(self, now: float) -> None:
        self._rate = LEAST_RATE
        self._credit, self._at, self._judged_at = float(_BURST), now, now - 1.0
        self._best_round_trip = float("inf")

    def is_stale(self, now: float) -> bool:
        return now >= self._judged_at + 0.9

    def judge(self, status: Status, armed: bool, now: float) -> None:
        """In flight the link can fade faster than this can notice, so there it is a trickle always."""
        self._refill(now)
        seconds, self._judged_at = min(now - self._judged_at, 2.0), now
        capacity, round_trip = status.capacity or 0.0, status.round_trip or 0.0
        self._best_round_trip = min(self._best_round_trip, round_trip or float("inf"))
        least = max(LEAST_RATE, capacity * _LEAST_SHARE)
        load = max(status.utilisation, (status.sent.line_rate + status.received.line_rate) / (capacity or 1.0))
        missed = (1 - (share or 0.0) for share in (status.quality, status.remote_quality))
        lossy = max(status.sent.loss, status.received.loss, *missed) > _MOST_LOSS
        if lossy or status.state != "up" or status.slower:
            self._rate = LEAST_RATE
        elif armed:
            self._rate = least
        elif load > _MOST_LOAD or round_trip > 2 * self._best_round_trip + 0.2:
            self._rate = max(least, self._rate * 0.7)
        else:
            self._rate = max(least, min(self._rate + capacity * _STEP * seconds, capacity * _MOST_LOAD))

    def free_at(self, now: float) -> float:
        self._refill(now)
        return now - min(self._credit, 0.0) / self._rate

    def spend(self, size: int) -> None:
        self._credit -= size

    def _refill(self, now: float) -> None:
        self._credit, self._at = min(self._credit + (now - self._at) * self._rate, _BURST), now
