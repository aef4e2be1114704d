"""Where ArduPilot and PX4 differ: mode numbers, patience in a mission upload, and how they follow RADIO_STATUS."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from rfbench.frames import mavlink

Behaviour = Literal["hold", "mission", "return", "land"]
REPORT_LIFETIME = 5.0
"""Seconds after which an autopilot takes a silent radio to be gone."""


class Firmware(ABC):
    autopilot: int
    modes: ClassVar[dict[int, tuple[str, Behaviour]]]
    mission_retry: float
    """Seconds after which a mission item is asked for again."""
    mission_patience: float
    """Seconds without an item after which an upload is given up."""
    pause_at: int
    """Parameters wait while txbuf is this or less."""
    most_listed: float
    """Parameters in one round of a listing, on a port without RTS and CTS."""

    def __init__(self) -> None:
        self._txbuf, self._reported = 100, -REPORT_LIFETIME

    def mode_for(self, behaviour: Behaviour) -> int:
        return next(number for number, (_, does) in self.modes.items() if does == behaviour)

    def report(self, txbuf: int, now: float) -> None:
        self._txbuf, self._reported = txbuf, now
        self._steer(txbuf)

    def transfers_paused(self, now: float) -> bool:
        return self._txbuf <= self.pause_at and now - self._reported < REPORT_LIFETIME

    @abstractmethod
    def _steer(self, txbuf: int) -> None: ...

    @abstractmethod
    def interval(self, nominal: float, transferring: bool, now: float) -> float:
        """The time between a stream's frames as flow control has it now."""

    @abstractmethod
    def commanded_mode(self, main: int, sub: int) -> int:
        """The mode that MAV_CMD_DO_SET_MODE's second and third parameters name."""


class ArduPilot(Firmware):
    """Adds a delay to every stream, and slows streams fourfold during a transfer."""

    autopilot = mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
    modes: ClassVar[dict[int, tuple[str, Behaviour]]] = {
        5: ("LOITER", "hold"),
        0: ("STABILIZE", "hold"),
        2: ("ALT_HOLD", "hold"),
        3: ("AUTO", "mission"),
        4: ("GUIDED", "hold"),
        6: ("RTL", "return"),
        9: ("LAND", "land"),
        16: ("POSHOLD", "hold"),
        17: ("BRAKE", "hold"),
    }
    mission_retry, mission_patience, pause_at, most_listed = 1.0, 8.0, 50, 5
    _delay_ms = 0

    def transfers_paused(self, now: float) -> bool:
        """Copter 4.5.7 never forgets a report. Later versions do, and pause only at 33."""
        return self._txbuf <= self.pause_at

    def _steer(self, txbuf: int) -> None:
        if txbuf < 50 and self._delay_ms < 2000:
            self._delay_ms += 60 if txbuf < 20 else 20
        elif txbuf > 90:
            self._delay_ms = max(0, self._delay_ms - (40 if txbuf > 95 and self._delay_ms > 200 else 20))

    def interval(self, nominal: float, transferring: bool, now: float) -> float:
        return (nominal + self._delay_ms / 1000) * (4 if transferring else 1)

    def commanded_mode(self, main: int, sub: int) -> int:
        return main


class Px4(Firmware):
    """Multiplies every stream's rate."""

    autopilot = mavlink.MAV_AUTOPILOT_PX4
    modes: ClassVar[dict[int, tuple[str, Behaviour]]] = {
        0x0304_0000: ("HOLD", "hold"),
        0x0001_0000: ("MANUAL", "hold"),
        0x0002_0000: ("ALTITUDE", "hold"),
        0x0003_0000: ("POSITION", "hold"),
        0x0204_0000: ("TAKEOFF", "hold"),
        0x0404_0000: ("MISSION", "mission"),
        0x0504_0000: ("RETURN", "return"),
        0x0604_0000: ("LAND", "land"),
    }
    mission_retry, mission_patience, pause_at, most_listed = 0.25, 5.0, 34, math.inf
    _multiplier = 1.0

    def _steer(self, txbuf: int) -> None:
        step = 0.8 if txbuf < 25 else 0.975 if txbuf < 35 else 1.025 if txbuf > 50 else 1.0
        self._multiplier = min(max(self._multiplier * step, 0.05), 1.0)

    def interval(self, nominal: float, transferring: bool, now: float) -> float:
        if now - self._reported > REPORT_LIFETIME:
            self._multiplier = 1.0
        return nominal / self._multiplier

    def commanded_mode(self, main: int, sub: int) -> int:
        return main << 16 | sub << 24


FIRMWARES: dict[str, type[ArduPilot | Px4]] = {"ardupilot": ArduPilot, "px4": Px4}
