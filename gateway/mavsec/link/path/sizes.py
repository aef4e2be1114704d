"""Loss by the size of a record, for radios that make up their own packets.

A fade takes long and short packets alike, and then long records are best. Bit errors take the long ones. So each size
keeps its own count, and one that has not been tried lately is given the benefit of the doubt.
"""

import bisect
import math

SIZES = (64, 88, 125, 180, 255, 504)

_OVERHEAD = 36
_MEMORY = 15.0  # seconds
_DOUBT = 3.0  # how many records the benefit of the doubt counts for
_LEAD = 1.15  # by which a smaller size must carry more


class Sizes:
    def __init__(self, air_overhead: int) -> None:
        self._air_overhead = air_overhead
        self._sent, self._arrived = [0.0] * len(SIZES), [0.0] * len(SIZES)
        self._at = 0.0
        self.best = SIZES[-1]

    def record(self, size: int, lost: bool) -> None:
        index = min(bisect.bisect_left(SIZES, size), len(SIZES) - 1)
        self._sent[index] += 1
        self._arrived[index] += not lost

    def choose(self, largest: int, now: float) -> None:
        fade, self._at = math.exp(min(self._at - now, 0) / _MEMORY), now
        self._sent = [count * fade for count in self._sent]
        self._arrived = [count * fade for count in self._arrived]
        self.best, most = SIZES[-1], 0.0
        if sum(self._arrived) > 0.95 * sum(self._sent):
            return
        for index in reversed(range(min(bisect.bisect_left(SIZES, largest) + 1, len(SIZES)))):
            size = min(SIZES[index], largest)
            carried = (size - _OVERHEAD) / (size + self._air_overhead) * self._survival(index)
            if carried > most * _LEAD:
                self.best, most = size, carried

    def _survival(self, index: int) -> float:
        """At best a record does as well as a shorter one, or as a longer one does byte for byte."""
        hope = 1.0
        for other, (sent, arrived) in enumerate(zip(self._sent, self._arrived, strict=True)):
            if other != index and sent > _DOUBT:
                hope = min(hope, ((arrived + 1) / (sent + 1)) ** min(SIZES[index] / SIZES[other], 1))
        return (self._arrived[index] + _DOUBT * hope) / (self._sent[index] + _DOUBT)
