"""Whether each record should have a packet to itself, on a radio that would else fill its packets.

A break costs a packet's overhead twice. It gains nothing where packets are lost whatever their length, and much where
bit errors take the long ones. Only trying tells these apart, so under heavy loss a part of the time goes the other way.
"""

import math

_HEAVY = 0.6  # of records lost
_MEMORY, _SPELL, _SPELLS = 20.0, 0.5, 5  # one spell in so many is a trial
_COST = 1.5
_DOUBT = 8


class Breaks:
    def __init__(self) -> None:
        self._sent, self._arrived = [0.0, 0.0], [0.0, 0.0]  # without, with
        self._at = 0.0

    def record(self, alone: bool, lost: bool, now: float) -> None:
        fade, self._at = math.exp(min(self._at - now, 0) / _MEMORY), now
        self._sent, self._arrived = ([count * fade for count in each] for each in (self._sent, self._arrived))
        self._sent[alone] += 1
        self._arrived[alone] += not lost

    def wanted(self, loss: float, free: bool, now: float) -> bool:
        """`free` says that breaks cost nothing."""
        if loss < _HEAVY or free:
            return loss >= _HEAVY
        packed, alone = ((got + 1) / (sent + _DOUBT) for got, sent in zip(self._arrived, self._sent, strict=True))
        return (alone > _COST * packed) != (int(now / _SPELL) % _SPELLS == 0)
