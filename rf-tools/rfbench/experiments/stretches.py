"""A long log as trials that can run side by side. Each starts with the end of the one before, to fill the queues."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from rfbench.frames import message_id
from rfbench.logs import Side
from rfbench.sim import SecurePair
from rfbench.testbed import Testbed
from rfbench.testbed.schemes import Scheme
from rfbench.testbed.trial import Trial

LEAD_IN = 10.0
MOST_FRAMES = 20_000
_Send = tuple[float, Side, bytes]


class Stretch(NamedTuple):
    """Sends in columns, which reach a worker several times faster than rows."""

    times: tuple[float, ...]
    sides: tuple[Side, ...]
    frames: tuple[bytes, ...]
    messages: tuple[int, ...]
    """The frames' ids."""
    lead_in: int
    """So many of the first sends belong to the stretch before."""


class Task(NamedTuple):
    stretch: Stretch
    scheme: Scheme
    repeat: int


class Outcome(NamedTuple):
    delays: list[float | None]
    coded: Counter[int]
    """Bytes that mavsec spent on each message id."""


def stretches(sends: Iterable[_Send], seconds: float) -> Iterator[Stretch]:
    taken: list[_Send] = []
    lead_in, until = 0, math.inf
    for send in sends:
        if send[0] > until or len(taken) >= MOST_FRAMES:
            yield _in_columns(taken, lead_in)
            taken = [earlier for earlier in taken[-MOST_FRAMES // 10 :] if earlier[0] > send[0] - LEAD_IN]
            lead_in = len(taken)
        if len(taken) == lead_in:
            until = send[0] + seconds
        taken.append(send)
    if taken:
        yield _in_columns(taken, lead_in)


def _in_columns(sends: list[_Send], lead_in: int) -> Stretch:
    times, sides, frames = zip(*sends, strict=True)
    return Stretch(times, sides, frames, tuple(map(message_id, frames)), lead_in)


def play(bed: Testbed, task: Task) -> Outcome:
    (times, sides, frames, _, lead_in), before = task.stretch, Counter[int]()
    trial, start = Trial(task.scheme, bed.radios(task.repeat)), times[0]

    def spent() -> Counter[int]:
        total = Counter[int]()
        for end in (trial.pair.air, trial.pair.ground) if isinstance(trial.pair, SecurePair) else ():
            total.update({cost.message_id: cost.coded_bytes for cost in end.link.status(end.now).costs})
        return total

    def parts() -> Iterator[Iterable[_Send]]:
        sends = zip([time - start for time in times], sides, frames, strict=True)
        yield islice(sends, lead_in)
        before.update(spent())
        yield sends

    delays = [fate.delay for fate in trial.play(chain.from_iterable(parts()))]
    return Outcome(delays[lead_in:], spent() - before)
