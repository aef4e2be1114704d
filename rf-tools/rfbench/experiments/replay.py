"""A user's own flight through a radio, at the speed it was flown."""

import math
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, groupby, islice
from pathlib import Path

from rfbench.experiments.stretches import LEAD_IN, Outcome, Stretch, Task, play
from rfbench.experiments.survey import Survey
from rfbench.experiments.throughput import milliseconds
from rfbench.frames import decode, mavlink, message_name
from rfbench.results import Cell, Plot, Recorder, Table, figure, key
from rfbench.results.model import printable
from rfbench.results.statistics import mean
from rfbench.testbed import Testbed
from rfbench.testbed.schemes import SCHEMES, Scheme
from rfbench.testbed.trial import Fate

BUCKETS = 80
MOST_TEXTS = 100
FRAMES_WORTH_REPEATING = 40_000
STRETCH = {"simulated": 300.0, "measured": 60.0}
"""Seconds of the log in one trial. Real radios take real time, and Ctrl-C loses the trial under way."""
_SIDES = {"air": "air to ground", "ground": "ground to air"}


@dataclass(slots=True)
class _Sum:
    frames: int = 0
    offered: int = 0
    delivered: int = 0
    delays: "array[float]" = field(default_factory=lambda: array("f"))

    def add(self, sizes: Sequence[int], delays: Sequence[float | None]) -> None:
        came = [delay for delay in delays if delay is not None]
        self.frames += len(sizes)
        self.offered += (offered := sum(sizes))
        self.delivered += offered if len(came) == len(delays) else sum(compress(sizes, [x is not None for x in delays]))
        self.delays.fromlist(came)

    def merge(self, other: "_Sum") -> None:
        self.frames += other.frames
        self.offered += other.offered
        self.delivered += other.delivered
        self.delays += other.delays

    def cells(self) -> dict[str, Cell]:
        delays = sorted(self.delays)  # once, for both percentiles
        return {
            "frames": self.frames,
            "arrived": 100 * len(delays) / self.frames,
            "delay_p50": milliseconds(delays, 0.5),
            "delay_p95": milliseconds(delays, 0.95),
        }


class Replay:
    """Making one reads the log, and simulated radios begin to play it meanwhile. Close it to stop them."""

    def __init__(self, bed: Testbed, path: Path, repeats: int | None, on_reading: Callable[[int], object]) -> None:
        self._bed, self._wanted_repeats = bed, repeats
        self._log = Survey(path, STRETCH[bed.source], on_reading)
        self._outcomes = bed.run_all(play, self._tasks())
        self._early = list(islice(self._outcomes, int(bed.source == "simulated")))
        self._log.finish()

    @property
    def repeats(self) -> int:
        worth_repeating = self._bed.source == "simulated" and self._log.frames <= FRAMES_WORTH_REPEATING
        return self._wanted_repeats or (3 if worth_repeating else 1)

    def close(self) -> None:
        self._outcomes.close()

    def run(self, record: Recorder) -> None:
        log, played = self._log, 0
        record.say(f"{printable(log.path.name)}: {log.seconds:,.0f} s; {log.tally}.")
        tables = [record.table(table) for table in _tables(self._bed)]
        passes = sum(len(self._schemes(repeat)) for repeat in range(self.repeats))
        accounts: dict[str, _Account] = {}
        for repeat, outcomes in groupby(chain(self._early, self._outcomes), lambda done: done[0].repeat):
            accounts |= {scheme.title: _Account(log) for scheme in self._schemes(repeat)}
            try:
                for task, outcome in outcomes:
                    accounts[task.scheme.title].add_stretch(task.stretch, outcome)
                    played += len(outcome.delays)
                    record.reach(played / log.frames / passes)
            finally:
                for title, account in accounts.items():
                    account.write(tables, scheme=title, repeat=repeat)
        down = {"direction": _SIDES["air"]}
        plain, secure = (mean(tables[0], "arrived", scheme=scheme, **down) for scheme in ("plain", "mavsec"))
        if plain is not None and secure is not None:
            verdict = f"{plain:.1f}% would have arrived in plain and {secure:.1f}% with mavsec"
            record.say(f"Of the vehicle's frames, {verdict}.")

    def _schemes(self, repeat: int) -> list[Scheme]:
        """What chance has no part in is played once, and stands for every repeat."""
        schemes = SCHEMES["plain"], SCHEMES["mavsec"]
        return [scheme for scheme in schemes if not (repeat and self._bed.is_certain(scheme))]

    def _tasks(self) -> Iterator[Task]:
        yield from (Task(self._log.first, scheme, 0) for scheme in self._schemes(0))
        self._log.finish()
        for repeat in range(self.repeats):
            for stretch in islice(self._log.stretches(), 0 if repeat else 1, None):
                # mavsec takes longer, and workers finish closer together if the short task comes last.
                yield from (Task(stretch, scheme, repeat) for scheme in reversed(self._schemes(repeat)))


class _Account:
    """One pass's fates, summed by direction, by message and by time."""

    def __init__(self, log: Survey) -> None:
        self._bucket = max(math.ceil(log.seconds / BUCKETS), 1)
        self._end = 0.0
        self._times = defaultdict[tuple[str, int], _Sum](_Sum)
        self._messages = {number: _Sum() for number in log.messages}
        self._beats: dict[str, float] = {}
        self._gaps = defaultdict[str, float](float)
        self._texts: list[Fate] = []
        self._coded = Counter[int]()

    def add_stretch(self, stretch: Stretch, outcome: Outcome) -> None:
        self._coded.update(outcome.coded)
        own, delays = slice(stretch.lead_in, None), outcome.delays
        times, sides, frames = stretch.times[own], stretch.sides[own], stretch.frames[own]
        sizes, self._end = list(map(len, frames)), times[-1]
        start = 0
        while start < len(times):
            bucket = int(times[start] // self._bucket)
            part = slice(start, bisect_left(times, (bucket + 1) * self._bucket, start))
            for side in set(sides[part]):
                sent = [sender == side for sender in sides[part]]
                self._times[side, bucket].add(list(compress(sizes[part], sent)), list(compress(delays[part], sent)))
            start = part.stop
        messages = defaultdict[int, list[int]](list)
        for place, number in enumerate(stretch.messages[own]):
            messages[number].append(place)
        for number, total in self._messages.items():
            total.add([sizes[place] for place in messages[number]], [delays[place] for place in messages[number]])
        for place in messages[mavlink.MAVLINK_MSG_ID_HEARTBEAT]:
            if (delay := delays[place]) is not None:
                side, arrival = sides[place], times[place] + delay
                self._gaps[side] = max(self._gaps[side], arrival - self._beats.get(side, arrival))
                self._beats[side] = arrival
        for place in messages[mavlink.MAVLINK_MSG_ID_STATUSTEXT][: MOST_TEXTS - len(self._texts)]:
            self._texts.append(Fate(times[place], sides[place], frames[place], frames[place], delays[place]))

    def write(self, tables: Sequence[Table], **run: Cell) -> None:
        totals, timeline, messages, texts = tables
        seconds = max(self._end, 1.0)
        sides = defaultdict[str, _Sum](_Sum)
        for (side, _), total in self._times.items():
            sides[side].merge(total)
        for side, total in sorted(sides.items()):
            rates = {"offered": total.offered / seconds, "delivered": total.delivered / seconds}
            totals.add(**run, direction=_SIDES[side], **total.cells(), **rates, gap=self._gaps.get(side))
        for (side, bucket), total in sorted(self._times.items()):
            start = bucket * self._bucket
            span = min(self._bucket, max(seconds - start, 1.0))
            timeline.add(**run, direction=_SIDES[side], time=start, **total.cells(), delivered=total.delivered / span)
        for number, total in self._messages.items():
            if total.frames:
                cost = self._coded[number] if self._coded else total.delivered
                each = cost / len(total.delays) if total.delays else None
                sizes = {"log_kb": total.offered / 1000, "cost_kb": cost / 1000}
                messages.add(**run, message=message_name(number), **total.cells(), **sizes, cost_each=each)
        for fate, text in _readable(self._texts):
            delay = None if fate.delay is None else 1000 * fate.delay
            texts.add(**run, time=round(fate.time, 2), text=text, arrived=100 * (delay is not None), delay=delay)


def _readable(fates: Iterable[Fate]) -> Iterator[tuple[Fate, str]]:
    return ((fate, printable(message.text)) for fate in fates if (message := decode(fate.frame)))


def _tables(bed: Testbed) -> list[Table]:
    scheme, frames, arrived = key("scheme", "Scheme"), figure("frames", "Frames"), figure("arrived", "Arrived, %", 1)
    delays = [figure("delay_p50", "Median delay, ms"), figure("delay_p95", "Delay p95, ms")]
    delivered = figure("delivered", "Delivered, B/s")
    totals = Table(
        name="totals",
        title="The whole flight",
        source=bed.source,
        method=f"The log is played at its own speed, in stretches of up to {STRETCH[bed.source]:g} s that each follow "
        f"{LEAD_IN:g} s of warm-up. It cannot react: a real autopilot would slow its streams when mavsec's "
        "RADIO_STATUS asks, and a real station would ask again for what is lost. A frame that mavsec replaces with a "
        "newer one counts as lost, as much of a joystick's stream does. Heartbeat gaps include the log's own.",
        columns=[
            key("direction", "Direction"),
            scheme,
            figure("offered", "Offered, B/s"),
            delivered,
            arrived,
            *delays,
            figure("gap", "Longest heartbeat gap, s", 1),
        ],
    )
    course = Plot(
        title="What arrived, and how late, through the flight.",
        x="time",
        y=["delivered", "arrived", "delay_p95"],
        series=["scheme"],
        facet=["direction"],
        logarithmic=["delay_p95"],
    )
    timeline = Table(
        name="timeline",
        title="Through the flight",
        source=bed.source,
        method="By the time of sending.",
        columns=[
            key("direction", "Direction"),
            key("time", "Time in the log, s"),
            scheme,
            frames,
            delivered,
            arrived,
            *delays,
        ],
        plots=[course],
        headline=False,
    )
    dearest = Plot(
        title="The messages that make the most bytes in the log.",
        x="message",
        y=["cost_kb", "cost_each", "arrived"],
        series=["scheme"],
        kind="bar",
        most_bars=12,
    )
    messages = Table(
        name="messages",
        title="Which messages cost the most",
        source=bed.source,
        method="The cost is the bytes of the frames that were carried: as they are in plain, and after coding with "
        "mavsec, whose records add their own overhead to all messages together.",
        columns=[
            key("message", "Message"),
            scheme,
            frames,
            figure("log_kb", "In the log, kB", 1),
            figure("cost_kb", "Cost, kB", 1),
            figure("cost_each", "Cost a frame, B", 1),
            arrived,
            *delays,
        ],
        plots=[dearest],
        headline=False,
    )
    texts = Table(
        name="texts",
        title="Status texts",
        source=bed.source,
        method=f"The first {MOST_TEXTS} that the pilot should have seen.",
        columns=[key("time", "Time, s"), key("text", "Text"), scheme, arrived, figure("delay", "Delay, ms")],
        headline=False,
    )
    return [totals, timeline, messages, texts]
