"""How fast management may send. The link puts its messages last, but once sent they still fill radios and the air."""

from mavsec.link import Status

LEAST_RATE = 10.0
"""Bytes a second that it gets on any link."""
_SHARE_IN_FLIGHT = 0.01
_BURST = 256
_RUN_OUT = 5.0
"""Seconds after arming in which the parts of a log that were asked for before still leave, and so block no reply."""


class Allowance:
    """No limit on the ground. In flight it is a token bucket, since a link can fade faster than anyone can notice."""

    def __init__(self, now: float) -> None:
        self._rate = LEAST_RATE
        self._credit, self._at, self._judged_at, self._free_until = float(_BURST), now, now - 1.0, now

    def is_stale(self, now: float) -> bool:
        return now >= self._judged_at + 0.9

    def judge(self, status: Status, armed: bool, now: float) -> None:
        self._refill(now)
        self._judged_at, self._rate = now, max(LEAST_RATE, (status.capacity or 0.0) * _SHARE_IN_FLIGHT)
        if not armed:
            self._free_until = now + _RUN_OUT

    def free_at(self, now: float) -> float:
        self._refill(now)
        return now if now < self._free_until else now - min(self._credit, 0.0) / self._rate

    def spend(self, size: int) -> None:
        if self._at >= self._free_until:
            self._credit -= size

    def _refill(self, now: float) -> None:
        self._credit, self._at = min(self._credit + (now - self._at) * self._rate, _BURST), now
