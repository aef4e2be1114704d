"""The demo's screen."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Column, Table
from rich.text import Text

from mavsec.control.report import LinkReport, Report
from rfbench.demo.journey import Journey
from rfbench.demo.ledger import WINDOW, Ledger, Stream
from rfbench.demo.listener import Listener
from rfbench.results.model import printable
from rfbench.vehicle import Station

ROWS = 10
MAP_COLUMNS = 20
BAR = 28
TRACE = 56
_LEVELS = "▁▂▃▄▅▆▇█"


@dataclass
class Scene:
    title: str
    ledger: Ledger
    journey: Journey
    listener: Listener
    station: Station
    notes: list[str]
    errands: Sequence[str]
    track: deque[tuple[int, int]] = field(default_factory=lambda: deque(maxlen=400))

    def follow(self) -> None:
        position = self.station.latest("GLOBAL_POSITION_INT")
        if position and (position.lat or position.lon):
            self.track.append((position.lat, position.lon))


def screen(scene: Scene, air: Report, ground: Report, now: float) -> RenderableType:
    halves = Table.grid(expand=True)
    halves.add_column(ratio=1)
    halves.add_column(ratio=1)
    halves.add_row(
        Panel(_delivered(scene, ground), title="What the ground station gets", border_style="green", height=ROWS + 2),
        Panel(_overheard(scene.listener), title="What a listener on the air gets", border_style="red", height=ROWS + 2),
    )
    lines = [Text(line) for line in scene.errands][-4:] + [Text(line, style="bold") for line in scene.journey.lines()]
    lines += [Text(note, style="cyan") for note in scene.notes]
    state = Text("\n".join([link_line(air), *device_lines(air)]), style="dim")
    rates = Panel(Group(_rates(scene.ledger, now), _reception(scene.journey, ground, now), state), border_style="blue")
    return Group(Text(scene.title, style="bold"), halves, rates, *lines)


def link_line(air: Report) -> str:
    link = air["radios"][0]["link"]
    parts = [f"Link {link['state']}", link["cipher"]]
    if link["sent"]["compression"]:
        parts.append(f"frames coded to {link['sent']['compression']:.0%}")
    return ", ".join([*parts, f"retransmissions: {link['retransmissions']}"])


def signal_words(link: LinkReport) -> str:
    """Of the ground gateway. Where the radio gives no signal strength, the share of packets stands alone."""
    if link["state"] != "up":
        return "no link"
    signal, share = link["signal"], f"{link['quality'] or 0:.0%} of packets"
    return f"{signal['dbm']:.0f} dBm, {share}" if signal and signal["dbm"] else share


def _reception(journey: Journey, ground: Report, now: float) -> RenderableType:
    """The whole flight so far, in at most `TRACE` columns."""
    link, shares = ground["radios"][0]["link"], list(journey.quality)
    trace = Text(no_wrap=True)
    for share in shares[:: max(math.ceil(len(shares) / TRACE), 1)]:
        colour = "green" if share > 0.8 else "yellow" if share else "red"
        trace.append(_LEVELS[round(share * (len(_LEVELS) - 1))], colour)
    grid = Table.grid(Column(width=19), Column(), padding=(0, 1))
    grid.add_row("Signal", Text(f"{signal_words(link)} ({journey.phase(now)})", "" if link["state"] == "up" else "red"))
    grid.add_row("So far", trace)
    return grid


def device_lines(air: Report) -> list[str]:
    lines = [f"Coprocessor: {air['coprocessor']}"] if air["coprocessor"] else []
    if fpga := air["accelerator"]:
        lines.append(f"Accelerator: {fpga['device_records']:,} records, and {fpga['software_records']:,} in software")
    return lines


def _delivered(scene: Scene, ground: Report) -> RenderableType:
    facts = {}
    for vehicle in ground["vehicles"][:1]:
        facts["Mode"] = printable(vehicle["mode"])
        facts["State"] = "armed" if vehicle["armed"] else "disarmed"
    if position := scene.station.latest("GLOBAL_POSITION_INT"):
        facts["Lat"], facts["Lon"] = f"{position.lat / 1e7:.6f}°", f"{position.lon / 1e7:.6f}°"
        facts["Height"] = f"{position.relative_alt / 1000:.1f} m"
        facts["Speed"] = f"{math.hypot(position.vx, position.vy) / 100:.1f} m/s"
    if attitude := scene.station.latest("ATTITUDE"):
        facts["Roll"], facts["Pitch"] = (f"{math.degrees(angle):+.1f}°" for angle in (attitude.roll, attitude.pitch))
    if status := scene.station.latest("SYS_STATUS"):
        facts["Battery"] = f"{status.voltage_battery / 1000:.2f} V"
    facts["Frames"] = f"{scene.ledger.secure.frames:,}"
    grid = Table.grid(expand=True)
    grid.add_column(width=19, no_wrap=True)
    grid.add_column(no_wrap=True, overflow="crop", ratio=1)
    words = Text("\n").join(Text.assemble((f"{name:8}", "dim"), value) for name, value in facts.items())
    grid.add_row(words, _map(scene.track))
    return grid


def _map(track: Sequence[tuple[int, int]]) -> Text:
    """North is up, and the scale fits the track. A character is twice as high as it is wide."""
    cells = [[" "] * MAP_COLUMNS for _ in range(ROWS)]
    if track:
        shrink = math.cos(math.radians(track[0][0] / 1e7))
        norths, easts = [lat for lat, _ in track], [lon * shrink for _, lon in track]
        span = max(max(norths) - min(norths), max(easts) - min(easts), 3000)
        top, left = (max(norths) + min(norths) + span) / 2, (max(easts) + min(easts) - span) / 2
        for north, east in zip(norths, easts, strict=True):
            row, column = round((top - north) / span * (ROWS - 1)), round((east - left) / span * (MAP_COLUMNS - 1))
            cells[row][column] = "·"
        cells[row][column] = "X"
    text = Text("\n".join(map("".join, cells)), no_wrap=True)
    text.highlight_regex("·+", "green")
    text.highlight_words(["X"], "bold yellow")
    return text


def _overheard(listener: Listener) -> RenderableType:
    lines = [
        Text.assemble(
            (f"{packet.sender:7}", "dim"),
            (packet.data[:12].hex(" "), "dim strike" if packet.lost else ""),
            no_wrap=True,
            overflow="crop",
        )
        for packet in list(listener.packets)[3 - ROWS :]
    ]
    return Group(
        *lines,
        Text(),
        Text(f"{listener.bytes_heard:,} bytes, {listener.entropy:.2f} bits each"),
        Text(f"{listener.frames_read} MAVLink frames readable", style="bold"),
    )


def _rates(ledger: Ledger, now: float) -> RenderableType:
    rows: list[tuple[str, Stream, str]] = [
        ("The vehicle sends", ledger.offered, "white"),
        ("mavsec delivers", ledger.secure, "green"),
        ("Plain MAVLink would", ledger.plain, "yellow"),
    ]
    full = max(*(stream.rate(now) for _, stream, _ in rows), 1.0)
    grid = Table.grid(Column(), Column(), Column(justify="right"), Column(justify="right"), padding=(0, 1))
    for name, stream, colour in rows:
        rate, delay = stream.rate(now), stream.delay(now - WINDOW)
        bar = Text(("━" * round(BAR * rate / full)).ljust(BAR), style=colour)
        grid.add_row(name, bar, f"{rate:,.0f} B/s", f"{delay:.2f} s late" if delay else "")
    return grid


def progress_line(scene: Scene, ground: Report, now: float) -> str:
    """In place of the screen, where there is no terminal."""
    ledger = scene.ledger
    longest = max((packet.data for packet in scene.listener.packets), key=len, default=b"")  # short ones are framing
    offered, secure, plain = (stream.rate(now) for stream in (ledger.offered, ledger.secure, ledger.plain))
    return (
        f"{scene.journey.elapsed:3.0f} s, {scene.journey.phase(now)}, {signal_words(ground['radios'][0]['link'])}: "
        f"sent {offered:5,.0f} B/s, delivered {secure:5,.0f} B/s (plain would: {plain:3,.0f}); "
        f"on the air: {longest[:12].hex(' ') or 'nothing'}"
    )


def summary(scene: Scene, air: Report) -> list[str]:
    ledger, listener = scene.ledger, scene.listener

    def outcome(stream: Stream) -> str:
        return f"{stream.frames / max(ledger.offered.frames, 1):.1%} of them, a median {stream.delay() or 0:.2f} s late"

    return [
        f"The vehicle sent {ledger.offered.frames:,} frames, {ledger.offered.size:,} bytes.",
        f"mavsec delivered {outcome(ledger.secure)}, byte for byte.",
        f"Plain MAVLink on the same simulated radios, in the same weather: {outcome(ledger.plain)}.",
        f"A listener heard {listener.bytes_heard:,} bytes and could read {listener.frames_read} MAVLink frames.",
        *(f"{line}." for line in (*scene.errands, *scene.journey.lines(), *device_lines(air))),
    ]
