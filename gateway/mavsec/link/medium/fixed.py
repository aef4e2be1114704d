"""The fixed-rate mode: each end sends the same records in every period, whatever it has to say.

The air keeps time. The ground follows the end of the air's turn, and runs a little slow when it misses that.
"""

from mavsec.link.limits import MIN_RECORD, NEVER, RECORD_OVERHEAD
from mavsec.link.medium.timing import Timing
from mavsec.link.profile import Profile

_LARGEST = 156
_SLACK = 0.015


def period(radio: Profile) -> float:
    return max(0.25, 2 * radio.latency if radio.duplex else 16 * Timing(radio).hop)


def highest_total(radio: Profile) -> int:
    """Bytes a second, both ends together."""
    if radio.duplex:
        return int(2 * radio.assured_rate)
    return int(radio.rate * (1 - 2 * (Timing(radio).hop + _SLACK) / period(radio)))


class FixedRate:
    def __init__(self, timing: Timing, rate: int, leads: bool) -> None:
        radio = timing.radio
        self.period, self._leads = period(radio), leads
        unit = 1 if radio.duplex else radio.packet_size
        least = int(-(-(MIN_RECORD + 12) // unit) * unit / self.period) + 1
        most = min(int(radio.assured_rate) if radio.duplex else highest_total(radio) - least, 0xFFFF)
        if not least <= rate <= most:
            allowed = f"use {least} to {most} bytes a second" if least <= most else "it is too slow for any"
            raise ValueError(f"this radio cannot keep a fixed rate of {rate}: {allowed}")
        units = int(rate * self.period) // unit
        self.records = -(-units // max(1, _LARGEST // unit))
        self.record_size = units // self.records * unit
        self.stream_rate = self.records * (self.record_size - RECORD_OVERHEAD - 3) / self.period
        self.due = self._began = -NEVER

    def began(self, now: float) -> None:
        on_time = self.due if now - self.due < self.period / 2 else now
        self._began, self.due = on_time, on_time + self.period + (0 if self._leads else _SLACK)

    def peer_finished(self, at: float) -> None:
        if not self._leads and at - self._began > self.period / 2:
            self.due = at
