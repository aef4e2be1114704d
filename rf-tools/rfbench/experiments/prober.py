"""Measurements of a link from outside, with raw bytes. Of the radios it knows only the baud."""

import itertools
import math
import random
import statistics
from collections.abc import Sized
from functools import partial
from typing import NamedTuple

from mavsec.errors import MavsecError
from rfbench.sim import RadioPair
from rfbench.testbed.transfer import Transfer, transfer

TRIES = 5
LOSS_PACKETS = 100
LONGEST_WAIT = 10.0
SLOTTED = 0.02
"""Seconds by which one byte's delays differ, between their quartiles, on a radio that waits for a time slot."""


class Slots(NamedTuple):
    cycle: float
    moment: float
    """One of the times, shortly after a slot has closed, at which a write waits for the next one."""


class Prober:
    def __init__(self, radios: RadioPair, baud: int, rng: random.Random) -> None:
        self._radios, self._clock, self._byte_time, self._rng = radios, radios.clock, 10 / baud, rng
        self._patience = LONGEST_WAIT
        self.slots: Slots | None = None
        self.byte_delay = self._get_acquainted()

    def first_packet(self, size: int) -> float | None:
        """When the far radio began to hand it over. A host can only be late, so the earliest of some tries counts."""
        times: list[float] = []
        for _ in range(8 * TRIES):
            result = self._send(size)
            if result.reads and result.sent.startswith(result.received[:8]):
                time, data = result.reads[0]
                times.append(time - len(data) * self._byte_time)
            if len(times) == TRIES:
                break
        return min(times, default=None)

    def _noise(self, size: int) -> bytes:
        """Without the bytes that begin a MAVLink frame, at which a SiK would cut its packets."""
        return self._rng.randbytes(size).translate(bytes.maketrans(b"\xfd\xfe", b"\x7d\x7e"))

    def loss(self, packet_size: int) -> float:
        return statistics.fmean(self._send(packet_size).seconds is None for _ in range(LOSS_PACKETS))

    def goodput(self, packet_size: int, packets: int) -> float:
        """Bytes a second that arrive while the line is kept full, for at least so many packets and four seconds."""
        clock, radio, start = self._clock, self._radios.ground, self._clock.now
        reads: list[tuple[float, int]] = [(start, 0)]
        self._radios.air.on_receive = lambda data: reads.append((clock.now, reads[-1][1] + len(data)))
        while clock.now < start + 4 or reads[-1][1] < packets * packet_size:
            if clock.now > reads[-1][0] + LONGEST_WAIT + self._patience:
                raise MavsecError("the link stopped carrying data under load")
            radio.write(self._noise(radio.room // packet_size * packet_size))
            clock.run(0.05)
        rate = statistics.linear_regression(*zip(*reads[1:], strict=True)).slope
        while clock.run_until(partial(_longer, reads, len(reads)), self._patience):
            pass
        return rate

    def _send(self, size: int) -> Transfer:
        """In step with the time slots, if there are any, so that the wait for one is always the same."""
        if self.slots:
            cycle, moment = self.slots
            self._clock.run_to(moment + cycle * math.ceil((self._clock.now - moment) / cycle))
        return transfer(self._radios, self._noise(size), self._patience)

    def _get_acquainted(self) -> float:
        """Learns how long to wait for anything, and any time slots. Returns one byte's median delay."""
        arrivals = self._single_bytes(12)
        if len(arrivals) < 3:
            raise MavsecError("almost nothing crosses this link; check the radios' channel, baud and antennas")
        low, middle, high = statistics.quantiles(arrivals.values())
        if high - low > SLOTTED or max(arrivals.values()) - low > 3 * SLOTTED:
            self.slots = _slots(self._single_bytes(80))
        return middle

    def _single_bytes(self, count: int) -> dict[float, float]:
        """Delays by the time of arrival, of bytes written at random moments."""
        arrivals: dict[float, float] = {}
        for _ in range(count):
            self._clock.run(self._rng.random() * 0.25)
            if delay := self._send(1).seconds:
                arrivals[self._clock.now] = delay
                self._patience = 0.3 + 256 * self._byte_time + 12 * max(arrivals.values())
        return arrivals


def _slots(arrivals: dict[float, float]) -> Slots | None:
    """A byte that had to wait arrives as a slot opens. None if those arrivals keep no beat."""
    least, most = min(arrivals.values(), default=0), max(arrivals.values(), default=0)
    openings = [time for time, delay in arrivals.items() if delay > least + SLOTTED]
    if len(openings) < 10:
        return None
    gaps = [later - earlier for earlier, later in itertools.pairwise(openings)]
    cycle = sum(gaps) / sum(round(gap / min(gaps)) for gap in gaps)
    if statistics.median(abs(math.remainder(gap, cycle)) for gap in gaps) > SLOTTED / 4:
        return None
    return Slots(cycle, openings[-1] - 0.9 * most)


def _longer(items: Sized, length: int) -> bool:
    return len(items) > length
