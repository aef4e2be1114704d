"""Who is at the two ends of the demo: the simulated vehicle and a station with errands, a log, or a guest vehicle."""

import math
from collections import deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from rfbench import logs
from rfbench.frames import from_autopilot, mavlink, sender
from rfbench.vehicle import MISSION_PLANNER, Job, Station, circuit

PAUSE = 2.0
STATION = 254
"""The demo station's system id, which leaves 255 to a real one."""


class Errands(Station):
    """A station that runs one job after another, and keeps a line about each."""

    def __init__(self) -> None:
        super().__init__(MISSION_PLANNER, system=STATION)
        self.lines: deque[str] = deque(maxlen=8)
        self.failures = 0
        self.in_range = True
        """While it is not, no job starts, and one that fails is tried again later."""
        self._disturbed = False
        self._left: deque[tuple[str, Callable[[float], Job]]] = deque(
            [
                ("Asked for the home position", lambda now: self.command(now, mavlink.MAV_CMD_GET_HOME_POSITION)),
                ("Read 200 parameters", self.download_parameters),
                ("Uploaded a mission of 6 items", lambda now: self.upload_mission(now, circuit(6))),
                ("Started the mission", lambda now: self.command(now, mavlink.MAV_CMD_MISSION_START)),
            ]
        )
        self._current: Job | None = None
        self._next_at = -math.inf

    def poll(self, now: float) -> list[bytes]:
        self._disturbed |= not self.in_range
        if (job := self._current) and job.done:
            self._current, self._next_at = None, now + PAUSE
            if job.ok or not self._disturbed:
                title = self._left.popleft()[0]
                self.lines.append(f"{title} in {job.seconds:.2f} s" if job.ok else f"Failed ({job.error}): {title}")
                self.failures += not job.ok
        elif not job and self._left and self.last_heartbeat and self.in_range and now >= self._next_at:
            self._current, self._disturbed = self._left[0][1](now), False
        return super().poll(now)


class Replayer:
    """One side of a log, at the speed it was flown. A log cannot answer, so what arrives goes to `beside`, if any."""

    def __init__(self, path: Path, side: logs.Side, beside: Station | None = None) -> None:
        self._sends, self._side, self._beside = logs.looped(path), side, beside
        self._next = next(self._sends)
        self._start: float | None = None

    @property
    def deadline(self) -> float:
        return (self._start or 0.0) + self._next.time

    def receive(self, frame: bytes, now: float) -> None:
        if self._beside:
            self._beside.receive(frame, now)

    def poll(self, now: float) -> list[bytes]:
        self._start = self._start or now
        frames = self._beside.poll(now) if self._beside else []
        while self.deadline <= now:
            if self._next.side == self._side:
                frames.append(self._next.frame)
            self._next = next(self._sends)
        return frames


class Onlooker:
    """Hears all that a guest vehicle's gateway routes, and says nothing."""

    deadline = math.inf

    def __init__(self, on_vehicle_frame: Callable[[bytes, float], object], station: Station, systems: set[int]) -> None:
        """The first autopilot that it hears becomes `station`'s vehicle, and one of `systems`."""
        self._on_vehicle_frame, self._station, self._systems = on_vehicle_frame, station, systems
        self.system: int | None = None

    def receive(self, frame: bytes, now: float) -> None:
        if self.system is None and from_autopilot(frame):
            self.system = sender(frame)[0]
            self._station.follow(self.system)
            self._systems.add(self.system)
        if sender(frame)[0] == self.system:
            self._on_vehicle_frame(frame, now)

    def poll(self, now: float) -> list[bytes]:
        return []


def vehicle_of(path: Path) -> int:
    """The system id of the log's first autopilot, or 1."""
    for _, side, frame in islice(logs.looped(path), 20_000):
        if side == "air" and from_autopilot(frame):
            return sender(frame)[0]
    return 1
