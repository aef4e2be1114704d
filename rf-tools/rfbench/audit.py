"""Watches a simulated pair from outside: what arrived, how late, and whether anything arrived that must not."""

import itertools
import math
import random
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rfbench.frames import Talker, decode, message_id, sender
from rfbench.logs import Send, Side
from rfbench.sim import Pair

HEARTBEAT, ATTITUDE, POSITION, COMMAND, ACK = 0, 30, 33, 76, 77
STICKS = (69, 70)
_ORDERED = (ATTITUDE, POSITION, COMMAND, *STICKS)
_LIFETIMES = {HEARTBEAT: 2.0, COMMAND: 2.0, 23: 2.0, 73: 2.0} | dict.fromkeys(STICKS, 1.0)
_PROBES: dict[Side, tuple[int, int]] = {"air": (240, 1), "ground": (241, 190)}
_OTHER: dict[Side, Side] = {"air": "ground", "ground": "air"}
_USER_COMMANDS = range(31010, 31015)  # by turns, since a link drops a late answer that could pass for the next one's
_MEMORY = 200.0  # a frame that takes longer counts as wrong


@dataclass(slots=True)
class Sent:
    at: float
    message: int
    delay: float = math.inf


@dataclass(frozen=True)
class Figures:
    delivered: float
    """Share of frames. Stick input, which may be replaced, is judged by its wait alone."""
    delay_p95: float
    commands_answered: float
    command_p50: float
    command_p90: float
    attitude_age_p95: float
    stick_wait_p95: float
    heartbeat_gap: float
    line_bytes: int
    in_time: float = 0.0
    """Share of frames that arrived within a second."""


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(share * len(values)), len(values) - 1)] if values else 0.0


class Audit:
    """Adds a vehicle and a station of its own, which trade heartbeats and a command about once a second."""

    def __init__(self, pair: Pair[Any], seed: int = 0, probes: bool = True) -> None:
        self.pair = pair
        self.violations: list[str] = []
        """Each wrong, doubled, late or backward frame."""
        self.arrived = 0
        self._random = random.Random(seed)
        self._talkers = {side: Talker(*ids) for side, ids in _PROBES.items()}
        self._copies: dict[tuple[Side, bytes], list[Sent]] = defaultdict(list)
        self._history: deque[tuple[float, tuple[Side, bytes]]] = deque()
        self._newest: dict[tuple[tuple[int, int], int], float] = {}
        self._numbers = itertools.count(1)
        self._window: list[Sent] | None = None
        self._commands: dict[int, Sent] = {}
        self._beats: dict[Side, deque[float]] = {side: deque(maxlen=1000) for side in _PROBES}
        for side in _PROBES:
            getattr(pair, _OTHER[side]).on_frame = partial(self._arrive, side)
            if probes:
                self._heartbeat(side)
        if probes:
            self._command()

    def send(self, side: Side, frame: bytes) -> None:
        now = self.pair.now
        sent = Sent(now, message_id(frame))
        self._copies[side, frame].append(sent)
        self._history.append((now, (side, frame)))
        while now - self._history[0][0] > _MEMORY:
            key = self._history.popleft()[1]
            del self._copies[key][0]
            if not self._copies[key]:
                del self._copies[key]
        if self._window is not None:
            self._window.append(sent)
        getattr(self.pair, side).send(frame)

    def play(self, sends: Iterable[Send]) -> None:
        start = self.pair.now
        for at, side, frame in sends:
            self.pair.clock.at(start + at, partial(self.send, side, frame))

    def measure(self, seconds: float, warm_up: float = 5.0, drain: float = 5.0) -> Figures:
        """Runs the pair, and judges the frames that are sent between the warm-up and the drain."""
        pair, radios = self.pair, (self.pair.radios.air, self.pair.radios.ground)
        window: list[Sent] = []
        self._window = window
        pair.run(warm_up)
        start, line_bytes = pair.now, -sum(radio.counters.line_bytes for radio in radios)
        pair.run(seconds)
        end = pair.now
        line_bytes += sum(radio.counters.line_bytes for radio in radios)
        pair.run(drain)
        self._window = None

        owed = [sent for sent in window if start <= sent.at < end and sent.message not in STICKS]
        delays = [sent.delay for sent in owed if sent.delay < math.inf]
        trips = [command.delay for command in self._commands.values() if start <= command.at < end]
        beats = [[start, *(at for at in side if start < at < end), end] for side in self._beats.values()]
        return Figures(
            delivered=len(delays) / max(len(owed), 1),
            delay_p95=percentile(delays, 0.95),
            commands_answered=sum(trip < math.inf for trip in trips) / max(len(trips), 1),
            command_p50=percentile(trips, 0.5),
            command_p90=percentile(trips, 0.9),
            attitude_age_p95=percentile(_ages([s for s in window if s.message == ATTITUDE], start, end), 0.95),
            stick_wait_p95=percentile(_waits([s for s in window if s.message in STICKS], start, end), 0.95),
            heartbeat_gap=max(b - a for side in beats for a, b in itertools.pairwise(side)),
            line_bytes=line_bytes,
            in_time=sum(delay <= 1 for delay in delays) / max(len(owed), 1),
        )

    def _heartbeat(self, side: Side) -> None:
        self._talkers[side].say.heartbeat_send(6 if side == "ground" else 2, 8, 0, 0, 4)
        self.send(side, *self._talkers[side].take())
        self.pair.clock.after(self._random.uniform(0.9, 1.1), partial(self._heartbeat, side))

    def _command(self) -> None:
        number = next(self._numbers)
        self._commands[number] = Sent(self.pair.now, COMMAND)
        self._commands.pop(number - 1000, None)
        command = _USER_COMMANDS[number % len(_USER_COMMANDS)]
        self._talkers["ground"].say.command_long_send(*_PROBES["air"], command, 0, number, 0, 0, 0, 0, 0, 0)
        self.send("ground", *self._talkers["ground"].take())
        self.pair.clock.after(self._random.uniform(0.5, 1.5), self._command)

    def _arrive(self, side: Side, frame: bytes) -> None:
        now, message = self.pair.now, message_id(frame)
        self.arrived += 1
        copies = self._copies.get((side, frame), [])
        waiting = [copy for copy in copies if copy.delay == math.inf]
        if not waiting:
            self.violations.append(f"{'doubled' if copies else 'wrong'} frame {frame.hex()} at {now:.3f}")
            return
        if message in _ORDERED:
            later = [copy for copy in waiting if copy.at >= self._newest.get((sender(frame), message), 0)]
            if not later:
                self.violations.append(f"message {message} went backwards at {now:.3f}")
            waiting = later or waiting
        # Equal bytes recur when a sequence number wraps, so take the oldest copy that is not stale.
        sent = next((copy for copy in waiting if now - copy.at < 2), waiting[-1])
        sent.delay = now - sent.at
        if message in _ORDERED:
            self._newest[sender(frame), message] = sent.at
        if sent.delay > _LIFETIMES.get(message, math.inf):
            self.violations.append(f"message {message} was {sent.delay:.3f} s late at {now:.3f}")
        if sender(frame) == _PROBES[side]:
            self._probe_arrived(side, message, decode(frame))

    def _probe_arrived(self, side: Side, message: int, fields: Any) -> None:
        if message == HEARTBEAT:
            self._beats[side].append(self.pair.now)
        elif message == COMMAND:
            self._talkers["air"].say.command_ack_send(fields.command, 0, 0, int(fields.param1), *_PROBES["ground"])
            self.pair.clock.after(0.002, partial(self.send, "air", *self._talkers["air"].take()))
        elif command := self._commands.get(fields.result_param2):
            command.delay = self.pair.now - command.at


def _ages(frames: list[Sent], start: float, end: float) -> list[float]:
    """The age of the newest that has arrived, twenty times a second."""
    arrivals = deque(sorted((sent.at + sent.delay, sent.at) for sent in frames))
    ages, newest = [], frames[0].at if frames else math.inf
    for step in range(int((end - start) * 20) if frames else 0):
        now = start + step / 20
        while arrivals and arrivals[0][0] <= now:
            newest = max(newest, arrivals.popleft()[1])
        ages.append(now - newest)
    return ages


def _waits(frames: list[Sent], start: float, end: float) -> list[float]:
    """For each frame, the time until it or a newer one arrived."""
    waits, arrival = [], math.inf
    for sent in reversed(frames):
        arrival = min(arrival, sent.at + sent.delay)
        if start <= sent.at < end:
            waits.append(arrival - sent.at)
    return waits
