"""RTK corrections. A message comes in up to four fragments, and is useless without one of them, or a few seconds late.

So when there are too many, whole messages are dropped, and those of the older epoch first.
"""

from mavsec.link.limits import NEVER
from mavsec.link.queue import catalogue, kinds
from mavsec.link.queue.lanes import Entry, Lane

_EPOCH_GAP = 0.2  # a base station sends each epoch as one burst
_OVERTAKEN, _TOO_LATE = 0.7, 1.2  # how long a message may wait if a newer epoch does too, and at all
_FRAGMENTED, _INDEX = 1, 6


class Corrections:
    def __init__(self) -> None:
        self.lane = Lane()
        self._epoch_at = self._last_at = -NEVER
        self._verdicts: dict[bytes, tuple[int, bool]] = {}  # by sender, on the message that its last fragment was of

    def added(self, entry: Entry) -> None:
        if entry.at - self._last_at > _EPOCH_GAP:
            self._epoch_at = entry.at
        self._last_at = entry.at

    def wanted(self, entry: Entry, now: float) -> bool:
        """Call once for each frame, as it reaches the front."""
        wanted = now - entry.at < (_OVERTAKEN if entry.at < self._epoch_at else _TOO_LATE)
        flags = kinds.fields(entry.frame, ((0, 1),))[0]
        if entry.message == catalogue.GPS_RTCM_DATA and flags & _FRAGMENTED:
            sequence, verdict = self._verdicts.get(entry.sender, (-1, False))
            wanted = verdict if flags & _INDEX and sequence == flags >> 3 else wanted
            self._verdicts[entry.sender] = flags >> 3, wanted
        return wanted
