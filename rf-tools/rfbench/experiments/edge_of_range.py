"""What a pilot is left with as packets are lost: telemetry, the position, commands and the heartbeat."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, product
from typing import NamedTuple

from rfbench.frames import Talker, from_autopilot, mavlink, message_id, sender
from rfbench.logs import Send
from rfbench.results import Cell, Plot, Recorder, Table, figure, key
from rfbench.results.statistics import mean, percentile
from rfbench.testbed import Testbed
from rfbench.testbed.schemes import SCHEMES, Scheme
from rfbench.testbed.traffic import Traffic
from rfbench.testbed.trial import Fate, Trial
from rfbench.vehicle import QGROUNDCONTROL

LOSSES = tuple(tenths / 10 for tenths in range(10))
COMPARED = ("plain", "mavsec")
SECONDS = 60
CLEAR = 5.0
"""Seconds of flight on a clear channel before the loss sets in."""
LOAD = 0.4
"""The most of the radio's rate that the simulated vehicle's streams take, so that plain is not overloaded."""
IN_TIME = 1.0
COMMAND_PERIOD = 1.013
"""Out of step with the heartbeats and with a radio's time slots."""
_COMMANDER = 253, mavlink.MAV_COMP_ID_MISSIONPLANNER
_SAMPLES = 10  # of the position's age, each second

FIGURES = [
    figure("delivered", f"Telemetry within {IN_TIME:g} s, %", 1),
    figure("position_age", "Age of the position, p95, s", 2),
    figure("answered", "Commands answered, %", 1),
    figure("heartbeat_gap", "Longest heartbeat gap, s", 1),
]


class Task(NamedTuple):
    scheme: Scheme
    sends: Sequence[Send]
    seconds: float
    repeat: int
    loss: float


def measure(bed: Testbed, task: Task) -> dict[str, Cell]:
    """The figures for the `seconds` under loss."""
    radios, start, end = bed.radios(task.repeat, 0.0), CLEAR, CLEAR + task.seconds
    trial = Trial(task.scheme, radios)
    radios.clock.after(CLEAR, lambda: setattr(radios, "faults", replace(radios.faults, loss=task.loss)))
    ids = next((sender(frame) for _, side, frame in task.sends if side == "air" and from_autopilot(frame)), (1, 1))
    vehicle, commands = Talker(*ids), list(_commands(ids, start, end))
    answers: dict[Fate, float] = {}  # each with the time of its command

    def answer(fate: Fate) -> None:
        if sender(fate.frame) == _COMMANDER:
            vehicle.say.command_ack_send(mavlink.MAV_CMD_USER_1, 0, 0, len(answers), *_COMMANDER)
            answers[trial.send("air", *vehicle.take())] = fate.time

    trial.on_arrival = answer
    fates = trial.play(heapq.merge(task.sends, commands))
    down = [fate for fate in fates if fate.side == "air" and fate not in answers]
    delays = [fate.delay for fate in down if fate.time >= start]
    trips = [fate.time + fate.delay - asked for fate, asked in answers.items() if fate.delay is not None]
    own = [fate for fate in down if sender(fate.frame) == ids]
    return {
        "delivered": 100 * sum(d is not None and d <= IN_TIME for d in delays) / len(delays) if delays else None,
        "position_age": age(_of(own, mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT), start, end),
        "answered": 100 * sum(trip <= QGROUNDCONTROL.command.seconds for trip in trips) / len(commands),
        "heartbeat_gap": longest_gap(_of(own, mavlink.MAVLINK_MSG_ID_HEARTBEAT), start, end),
    }


def age(fates: Sequence[Fate], start: float, end: float) -> float | None:
    """The 95th percentile, over time, of the age of the newest frame that has arrived."""
    arrivals = [(0.0, 0.0), *sorted((fate.time + fate.delay, fate.time) for fate in fates if fate.delay is not None)]
    times, newest = [at for at, _ in arrivals], list(accumulate((sent for _, sent in arrivals), max))
    moments = (start + step / _SAMPLES for step in range(round((end - start) * _SAMPLES)))
    return percentile([now - newest[bisect_right(times, now) - 1] for now in moments], 0.95) if fates else None


def longest_gap(fates: Sequence[Fate], start: float, end: float) -> float | None:
    """A gap that is still open at the end counts up to there."""
    arrivals = sorted(at for fate in fates if fate.delay is not None and (at := fate.time + fate.delay) < end)
    gaps = (later - earlier for earlier, later in pairwise([0.0, *arrivals, end]) if later > start)
    return max(gaps) if fates else None


def _of(fates: Sequence[Fate], message: int) -> list[Fate]:
    return [fate for fate in fates if message_id(fate.frame) == message]


def _commands(vehicle: tuple[int, int], start: float, end: float) -> Iterator[Send]:
    station = Talker(*_COMMANDER)
    for count in range(max(int((end - start) / COMMAND_PERIOD), 1)):
        station.say.command_long_send(*vehicle, mavlink.MAV_CMD_USER_1, 0, count, 0, 0, 0, 0, 0, 0)
        yield Send(start + count * COMMAND_PERIOD, "ground", *station.take())


def run(
    bed: Testbed,
    record: Recorder,
    traffic: Traffic,
    repeats: int,
    seconds: float = SECONDS,
    losses: Sequence[float] = LOSSES,
    schemes: Sequence[Scheme] = tuple(map(SCHEMES.__getitem__, COMPARED)),
) -> None:
    table = record.table(_table(bed, seconds))
    plan = list(product(range(repeats), losses, schemes))

    def tasks() -> Iterator[Task]:
        for repeat in range(repeats):
            sends = traffic.as_flown(CLEAR + seconds, repeat, LOAD * bed.profile.rate)
            yield from (Task(scheme, sends, seconds, repeat, loss) for loss, scheme in product(losses, schemes))

    for (repeat, loss, scheme), (_, figures) in zip(record.steps(plan), bed.run_all(measure, tasks()), strict=True):
        table.add(loss=100 * loss, scheme=scheme.title, repeat=repeat, **figures)
    for scheme in schemes:
        record.say(_verdict(table, scheme.title))


def _verdict(table: Table, scheme: str) -> str:
    limit, held = QGROUNDCONTROL.link_lost, None
    for loss in sorted({float(row["loss"] or 0) for row in table.rows}):
        gap = mean(table, "heartbeat_gap", scheme=scheme, loss=loss)
        if gap is None or gap > limit:
            break
        held = loss
    reach = "at no loss that was tried" if held is None else f"up to {held:g}% packet loss"
    return f"{scheme}: the longest heartbeat gap is within a station's {limit:g} s {reach}."


def _table(bed: Testbed, seconds: float) -> Table:
    how = "lose packets independently" if bed.source == "simulated" else "have further packets dropped in software"
    method = (
        f"The link comes up and flies {CLEAR:g} s on a clear channel. Then, for {seconds:g} s, the radios {how}, both "
        f"ways. A log plays at its own speed; the simulated vehicle sends at most {LOAD:g} times the radio's rate. "
        "The position's age is that of the newest GLOBAL_POSITION_INT on the ground, sampled ten times a second. "
        "A command goes up about once a second, is never sent again, and counts if its answer is back within "
        f"QGroundControl's {QGROUNDCONTROL.command.seconds:g} s."
    )
    plot = Plot(
        title="Telemetry, the position, commands and the heartbeat against packet loss.",
        x="loss",
        y=[column.key for column in FIGURES],
        series=["scheme"],
        logarithmic=["position_age", "heartbeat_gap"],
    )
    columns = [key("loss", "Packets lost, %"), key("scheme", "Scheme"), *FIGURES]
    title = "Against packet loss"
    return Table(name="range", title=title, source=bed.source, method=method, columns=columns, plots=[plot])
