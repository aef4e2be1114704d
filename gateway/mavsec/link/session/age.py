"""How old the peer's frames may be, judged by our own clock alone.

An echo says "I had your record n when my clock read t". That was after we sent record n, so it ties the peer's clock
to ours from one side. Whoever delays a record can only make frames look older than they are, never younger.
With no new echo the bound loosens as fast as two clocks can drift apart.
"""

from collections import deque

from mavsec.link.limits import CLOCK_DRIFT, CLOCK_SLEW, ECHO_INTERVAL, MOST_SLEWED, NEVER

_ECHOES = 4  # older ones are forgotten, so that a clock that stood still in a suspended laptop heals


class PeerClock:
    def __init__(self) -> None:
        self._echoes: deque[tuple[float, float]] = deque(maxlen=_ECHOES)  # the peer's time, and ours less that
        self._began = -NEVER

    def echoed(self, sent_at: float, peer_time: float) -> None:
        """Of each few seconds' echoes, keeps the one that was under way for least time."""
        echo = peer_time, sent_at - peer_time
        if sent_at >= self._began + ECHO_INTERVAL:
            self._echoes.append(echo)
            self._began = sent_at
        elif echo[1] > self._echoes[-1][1]:
            self._echoes[-1] = echo

    def age(self, peer_time: float, now: float) -> float:
        """The most seconds that can have passed since the peer's clock read `peer_time`."""
        offsets = (offset - _drift(abs(peer_time - then)) for then, offset in self._echoes)
        return now - peer_time - max(offsets, default=-NEVER)


def _drift(seconds: float) -> float:
    return min(CLOCK_SLEW * seconds, MOST_SLEWED + CLOCK_DRIFT * seconds)
