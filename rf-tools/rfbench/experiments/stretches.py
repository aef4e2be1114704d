"""A long log as trials that can run side by side. Each starts with the end of the one before, to fill the queues."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from rfbench.logs import Send, Side
from rfbench.sim import SecurePair
from rfbench.testbed import Testbed
from rfbench.testbed.schemes import Scheme
from rfbench.testbed.trial import Trial

LEAD_IN = 10.0
MOST_FRAMES = 20_000


class Stretch(NamedTuple):
    sends: list[tuple[float, Side, bytes]]
    """Plain tuples, which pickle several times faster than Send."""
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


def stretches(sends: Iterable[Send], seconds: float) -> Iterator[Stretch]:
    taken: list[tuple[float, Side, bytes]] = []
    lead_in = 0
    for time, side, frame in sends:
        if len(taken) > lead_in and (time > taken[lead_in][0] + seconds or len(taken) >= MOST_FRAMES):
            yield Stretch(taken, lead_in)
            taken = [send for send in taken[-MOST_FRAMES // 10 :] if send[0] > time - LEAD_IN]
            lead_in = len(taken)
        taken.append((time, side, frame))
    yield Stretch(taken, lead_in)


def play(bed: Testbed, task: Task) -> Outcome:
    (sends, lead_in), before = task.stretch, Counter[int]()
    trial, start = Trial(task.scheme, bed.radios(task.repeat)), sends[0][0]

    def spent() -> Counter[int]:
        total = Counter[int]()
        for end in (trial.pair.air, trial.pair.ground) if isinstance(trial.pair, SecurePair) else ():
            total.update({cost.message_id: cost.coded_bytes for cost in end.link.status(end.now).costs})
        return total

    def parts() -> Iterator[list[tuple[float, Side, bytes]]]:
        shifted = [(time - start, side, frame) for time, side, frame in sends]
        yield shifted[:lead_in]
        before.update(spent())
        yield shifted[lead_in:]

    delays = [fate.delay for fate in trial.play(chain.from_iterable(parts()))]
    return Outcome(delays[lead_in:], spent() - before)
