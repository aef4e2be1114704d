"""A plot's axis: its limits, where a value lies along it, and its round numbers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

_PADDING = 0.05
_FINEST = 1e-4
"""Values that differ by less than this share of their size are drawn as one."""
_LIMIT = 1e100


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def around(cls, values: Sequence[float], logarithmic: bool = False, from_zero: bool = False) -> "Scale":
        """It is logarithmic only if a value is above 0, and else starts from 0 only if none is below."""
        values = [min(max(value, -_LIMIT), _LIMIT) for value in values]
        if logarithmic and (powers := [math.log10(value) for value in values if value > 1 / _LIMIT]):
            low, high = min(powers), max(powers)
            padding = max((high - low) * _PADDING, 0.02)
            return cls(10 ** (low - padding), 10 ** (high + padding), logarithmic=True)
        low, high = min(values, default=0.0), max(values, default=0.0)
        if from_zero and low >= 0:
            return cls(0.0, high * (1 + _PADDING) if high > 1 / _LIMIT else 1.0)
        size = max(-low, high) if max(-low, high) > 1 / _LIMIT else 1.0
        padding = _PADDING * (high - low if high - low > size * _FINEST else size)
        return cls(low - padding, high + padding)

    def share(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end. What lies beyond is put at the end."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def ticks(self, length: float, room: Callable[[str], float]) -> list[tuple[float, str]]:
        """The finest round numbers, as shares and labels, that fit in `length` if each takes its `room`."""
        for values in self._rounds():
            ticks = [(self.share(value), f"{value:zg}") for value in values if self.low <= value <= self.high]
            if all((b - a) * length >= (room(one) + room(other)) / 2 for (a, one), (b, other) in pairwise(ticks)):
                break
        return ticks

    def _rounds(self) -> Iterator[list[float]]:
        """Ever coarser sets of round numbers."""
        if self.logarithmic and self.high > 5 * self.low:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            yield [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
            for stride in count(1):
                yield [10.0**power for power in powers if power % stride == 0]
        for power in count(math.floor(math.log10(self.high - self.low)) - 1):
            for step in (digit * 10.0**power for digit in (1, 2, 2.5, 5)):
                yield [n * step for n in range(math.floor(self.low / step), math.ceil(self.high / step) + 1)]
