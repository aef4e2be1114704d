"""A link's packet size, timeout, rate and loss, from outside.

Write n bytes to a quiet radio, and note when the far radio starts to hand over the first packet. Below the packet size
that time is the timeout plus a time for each byte; from the packet size on it is constant, since the first packet
leaves as soon as it is full. The break is the packet size, and the drop there is the timeout. A radio with time
slots shows the same break once every write keeps step with its slots.
"""

import random
import statistics
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import tomlkit

from rfbench.experiments.prober import LOSS_PACKETS, Prober
from rfbench.results import Plot, Recorder, Table, figure, key
from rfbench.testbed import Testbed

GRID = (1, 2, 4, 6, 9, 16, 24, 40, 72, 128, 200, 256, 280)
"""Sizes to try first. The last two lie beyond any packet that can be found."""


class Break(NamedTuple):
    packet_size: int
    """The smallest size tried that lies on the level part."""
    below: int
    """The largest that lies on the slope."""
    timeout: float


def find_break(first_packet: Mapping[int, float]) -> Break:
    """Of all ways to cut the points into a slope and a level, takes the one that fits best."""
    sizes = sorted(first_packet)
    fits = []
    for cut in range(2, len(sizes) - 1):
        left, right = sizes[:cut], sizes[cut:]
        slope, start = statistics.linear_regression(left, [first_packet[size] for size in left])
        level = statistics.median(first_packet[size] for size in right)
        error = sum(abs(start + slope * size - first_packet[size]) for size in left)
        error += sum(abs(level - first_packet[size]) for size in right)
        fits.append((round(error, 7), Break(right[0], left[-1], max(start + slope * right[0] - level, 0.0))))
    return min(fits)[1]


def run(bed: Testbed, record: Recorder, repeats: int) -> None:
    found = record.table(
        Table(
            name="found",
            title="What the link is",
            source=bed.source,
            method=f"The rate is what arrives while the line is kept full, corrected for the loss. The loss is of "
            f"{LOSS_PACKETS} single packets a repeat, from the near radio to the far one.",
            columns=[
                figure("packet_size", "Packet, B"),
                figure("timeout", "Timeout, ms", 1),
                figure("rate", "Rate, B/s"),
                figure("loss", "Packets lost, %", 1),
                figure("byte_delay", "One byte's delay, ms", 1),
            ],
        )
    )
    curve = record.table(
        Table(
            name="first_packet",
            title="When the first packet arrives",
            source=bed.source,
            method="A block is written to a quiet radio. Below the packet size it waits for the timeout; from there on "
            "the first packet leaves when it is full. The break is the packet size, and the drop is the timeout.",
            columns=[key("size", "Bytes written"), figure("time", "First packet, ms", 2)],
            plots=[Plot(title="The first packet's delay against the size written.", x="size", y=["time"])],
            headline=False,
        )
    )
    rng = random.Random(bed.seed)
    for repeat in range(repeats):
        prober = Prober(bed.radios(repeat), bed.profile.baud, rng)
        points: dict[int, float] = {}
        edge = _search(prober, points, record.steps(GRID, (repeat + 0.6) / repeats))
        for size, time in points.items():
            curve.add(size=size, time=1000 * time, repeat=repeat)
        packet_size = edge.packet_size if edge else 1
        loss = prober.loss(packet_size)
        goodput = prober.goodput(packet_size, packets=2 * LOSS_PACKETS if loss else 20)
        found.add(
            repeat=repeat,
            packet_size=edge and edge.packet_size,
            timeout=edge and 1000 * edge.timeout,
            rate=min(goodput / (1 - loss), bed.profile.baud / 10) if loss < 1 else None,
            loss=100 * loss,
            byte_delay=1000 * prober.byte_delay,
        )
        record.reach((repeat + 1) / repeats)
    _advise(bed, record, found)


def _search(prober: Prober, points: dict[int, float], grid: Iterable[int]) -> Break | None:
    """Tries the grid, and then halves the gap at the break until none is left."""
    for size in grid:
        if (time := prober.first_packet(size)) is not None:
            points[size] = time
    while len(points) > 4:
        edge = find_break(points)
        if edge.packet_size == edge.below + 1:
            return edge
        size = (edge.below + edge.packet_size) // 2
        if (time := prober.first_packet(size)) is None:
            break
        points[size] = time
    return None


def _advise(bed: Testbed, record: Recorder, found: Table) -> None:
    def middle(name: str) -> float | None:
        values = [cell for row in found.rows if isinstance(cell := row[name], int | float)]
        return statistics.median_low(values) if values else None

    packet_size, timeout, rate = middle("packet_size"), middle("timeout"), middle("rate")
    settings: dict[str, Any] = {"baud": bed.profile.baud}
    if (
        packet_size is None
        or timeout is None
        or 2 * [row["packet_size"] for row in found.rows].count(packet_size) <= len(found.rows)
    ):
        record.say(
            "The repeats do not agree on a packet size, so the model's own stays. Try again with the radios closer."
        )
    elif bed.model.slotted:  # it has no timeout, and its windows cut packets short
        fitting = (size for size in bed.model.packet_sizes if size >= packet_size)
        settings["packet_size"] = min(fitting, default=packet_size)
    else:
        settings |= {
            "packet_size": packet_size,
            "packet_timeout_ms": round(timeout) if timeout > 10 else round(timeout, 1),
        }
    model = bed.model
    try:
        planned = model.profile(**settings).rate
    except ValueError as error:
        record.say(f"This is not the radio that was named: {error}. Check --model.")
        settings = {"baud": bed.profile.baud}
        planned = model.profile(**settings).rate
    if rate and rate < 0.9 * planned:
        settings["rate"] = round(0.95 * rate)
        record.say(f"The link carries less than the {planned:,.0f} B/s that mavsec would plan on, so set `rate`.")
    record.say("Put this in the configuration of both gateways, each with its own device:")
    radio = {"device": bed.device, "model": model.name, **settings, "probe": False}
    record.results.configuration = tomlkit.dumps({"radio": [radio]})
