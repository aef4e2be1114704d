"""Stretches of simulated traffic for codec_prior.py, in the many forms in which a link meets it."""

import random
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from pathlib import Path

from mavsec.mavlink import Frame
from mavsec.mavlink.checksum import checksum
from mavsec.mavlink.definitions import IDS
from rfbench import logs
from rfbench.logs import Send
from rfbench.vehicle import traffic

TICK = 0.016
UNDEFINED = 60_000
"""Added to a message's id, it makes one that has no definition."""
TEXTS = {IDS[name] for name in ("PARAM_VALUE", "STATUSTEXT")}
URGENT = {IDS[name] for name in ("HEARTBEAT", "ATTITUDE", "GLOBAL_POSITION_INT")}

Sends = Sequence[Send]


@dataclass
class Stretch:
    frames: list[bytes] = field(default_factory=list)
    labels: list[tuple[int, int]] = field(default_factory=list)


def simulators(paths: Sequence[Path]) -> list[list[Sends]]:
    """The flights of each simulator: the logs by their make of autopilot, and then rfbench's vehicle."""
    makes: dict[int, list[Sends]] = {}
    for path in paths:
        sends = list(logs.crossing(logs.read(path)))
        frames = (Frame(send.frame) for send in sends if send.side == "air")
        make = next(frame.payload[5] for frame in frames if frame.message_id == IDS["HEARTBEAT"])
        makes.setdefault(make, []).append(sends)
    return [*makes.values(), [traffic(120, seed=1)]]


def _rebuilt(frame: Frame, message: int, payload: bytes, v2: bool = True) -> bytes:
    head = bytes([0xFD, len(payload), 0, 0] if v2 else [0xFE, len(payload)])
    body = head + bytes([frame.sequence, frame.system, frame.component]) + message.to_bytes(3 if v2 else 1, "little")
    known = Frame(body + payload + bytes(2)).definition
    return body + payload + checksum(body[1:] + payload, known.extra if known else message % 256)


def _as_v1(sends: Sends, rng: random.Random) -> Iterator[Send]:
    for send in sends:
        frame = Frame(send.frame)
        if frame.definition and frame.message_id < 256:
            payload = frame.payload.ljust(255, b"\0")[: frame.definition.shortest]
            yield send._replace(frame=_rebuilt(frame, frame.message_id, payload, v2=False))


def _partly_undefined(sends: Sends, rng: random.Random) -> Iterator[Send]:
    share = rng.randrange(8)
    for send in sends:
        frame = Frame(send.frame)
        hidden = frame.message_id % 8 == share
        yield send._replace(frame=_rebuilt(frame, frame.message_id + UNDEFINED, frame.payload)) if hidden else send


def _doubled(sends: Sends, rng: random.Random) -> Iterator[Send]:
    """As by a second route, which lags a little."""
    lag = rng.choice([0, 2, 5])
    copies = [(place + lag + 0.5, send) for place, send in enumerate(sends) if rng.random() < 0.95]
    return (send for _, send in sorted([*enumerate(sends), *copies], key=lambda entry: entry[0]))


def _shared(sends: Sends, rng: random.Random) -> Iterator[Send]:
    """Some messages come from a second component, with numbers of its own."""
    share, component, counts = rng.randrange(5), rng.randrange(2, 250), [rng.randrange(256), rng.randrange(256)]
    for send in sends:
        frame = Frame(send.frame)
        other = frame.message_id % 5 == share
        counts[other] += 1
        frame.sequence, frame.component = counts[other] % 256, component if other else frame.component
        yield send._replace(frame=_rebuilt(frame, frame.message_id, frame.payload))


def _as_log(sends: Sends, rng: random.Random) -> Iterator[Send]:
    """The payloads as a log that is downloaded, which is much like an autopilot's own."""
    data, frame = b"".join(Frame(send.frame).payload for send in sends), Frame(sends[0].frame)
    for at in range(0, len(data) - 90, 90):
        frame.sequence = at // 90 % 256
        payload = at.to_bytes(4, "little") + b"\1\0\x5a" + data[at : at + 90]
        yield sends[0]._replace(frame=_rebuilt(frame, IDS["LOG_DATA"], payload))


def _as_packed_parameters(sends: Sends, rng: random.Random) -> Iterator[Send]:
    """As in the file that ArduPilot offers: a type, two lengths, what is new of the name, and the value."""
    data, last, frame = b"", b"", Frame(sends[0].frame)
    for each in (Frame(send.frame) for send in sends):
        if each.message_id == IDS["PARAM_VALUE"]:
            value, name, kind = struct.unpack("<f4x16sB", each.payload.ljust(25, b"\0"))
            name, form = name.rstrip(b"\0"), {2: "b", 4: "h", 6: "i"}.get(kind, "f")
            common = max(size for size in range(len(name)) if last.startswith(name[:size]))
            data += bytes([1 + "bhif".index(form), (len(name) - common - 1) << 4 | common]) + name[common:]
            data, last = data + struct.pack(f"<{form}", value if form == "f" else int(value)), name
    for number, at in enumerate(range(0, len(data), 239)):
        frame.sequence = number % 256
        payload = struct.pack("<3BH6BI", 0, 255, 190, number, 0, 128, 239, 15, 0, 0, at) + data[at : at + 239]
        yield sends[0]._replace(frame=_rebuilt(frame, IDS["FILE_TRANSFER_PROTOCOL"], payload))


_Form = Callable[[Sends, random.Random], Iterator[Send]]
_FORMS: list[_Form | None] = [*[None] * 8, _as_v1, _as_v1, _partly_undefined, _doubled, _shared, _shared]


def _through_link(sends: Sends, rng: random.Random) -> Stretch:
    """With the labels of a link. A busy one drops some frames, sends the urgent ones first, and lets some lag."""
    entries, period = list(enumerate(sends)), rng.choice([0.05, 0.125, 0.125, 0.3])
    if rng.random() < 0.4:
        loss, lag, lagging = rng.choice([0, 0.03, 0.1, 0.3]), rng.choice([0, 0.5, 3]), rng.randrange(4)

        def turn(send: Send) -> tuple[float, int]:
            message = Frame(send.frame).message_id
            lane = 0 if message in URGENT else 2 if message % 4 == lagging and lag else 1
            return (send.time + lag * (lane == 2)) // period, lane

        entries = [entry for entry in entries if Frame(entry[1].frame).message_id in URGENT or rng.random() >= loss]
        entries.sort(key=lambda entry: turn(entry[1]))
    stretch, last = Stretch(), -int(2 ** rng.uniform(0, 20))
    tick = int(sends[0].time / TICK - 2 ** rng.uniform(0, 18))
    for place, send in entries:
        step = int(send.time / TICK) - tick
        step = 0 if 0 <= step * TICK < period else step
        stretch.frames.append(send.frame)
        stretch.labels.append((place - last - 1, step))
        last, tick = place, tick + step
    return stretch


def draw(flights: Sequence[Sends], size: int, rng: random.Random) -> Stretch:
    """About so many bytes of one direction, from a moment drawn by chance."""
    flight, luck = rng.choice(flights), rng.random()
    sends = [send for send in flight if send.side == "air"]
    form = _as_log if luck > 0.96 else rng.choice(_FORMS)
    if luck < 0.1:
        sends = [send for send in flight if send.side == "ground"] or sends
    elif luck < 0.25 and (texts := [send for send in sends if Frame(send.frame).message_id in TEXTS]):
        sends = list(_as_packed_parameters(texts, rng)) or texts if luck < 0.15 else texts
    sends = sends[rng.randrange(len(sends)) :]
    sends = sends[: 1 + sum(1 for _ in takewhile(lambda x: x < size, accumulate(len(x.frame) for x in sends)))]
    if form:
        sends = list(form(sends, rng)) or sends
    if rng.random() < 0.7:
        return _through_link(sends, rng)
    return Stretch([send.frame for send in sends], [(0, 0)] * len(sends))
