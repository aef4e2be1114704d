"""What heartbeats tell of their senders, and the state of each vehicle."""

import struct
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mavsec.mavlink.definitions import HEARTBEAT, IDS, SYS_STATUS, dialect
from mavsec.mavlink.frame import Frame

Kind = Literal["autopilot", "station", "component"]

_HIGH_LATENCY2 = IDS["HIGH_LATENCY2"]
SIGNS_OF_LIFE = HEARTBEAT, _HIGH_LATENCY2
"""On a satellite link, an autopilot sends the second in place of all else."""

_HEARTBEAT = struct.Struct("<IBBB")
_SUMMARY = struct.Struct("<12xH10xBB12xbB")  # of HIGH_LATENCY2
_SUMMARY_PERIOD = 5.0
_SYS_STATUS = struct.Struct("<14xHh12xb")
_BATTERY_STATUS = struct.Struct("<10x10HhB2xb5x4H")
_UNKNOWN_VOLTAGE = 0xFFFF
_PAUSE = 5.0
"""Seconds without a message, after which it counts as stopped."""

_EQUIPMENT = frozenset({5, 18, 26, 27, *range(30, 35), *range(36, 43), 44})
"""Each MAV_TYPE that is no vehicle: an antenna tracker, a companion computer, a gimbal, a camera and the like."""

_ARDUPILOT_MODES = {
    **dict.fromkeys((2, 3, 4, 13, 14, 15, 29, 35, 43), "COPTER_MODE"),
    **dict.fromkeys((1, *range(19, 26)), "PLANE_MODE"),
    **dict.fromkeys((10, 11), "ROVER_MODE"),
    12: "SUB_MODE",
}
_PX4_MODES = {1: "MANUAL", 2: "ALTITUDE", 3: "POSITION", 5: "ACRO", 6: "OFFBOARD", 7: "STABILIZED", 10: "TERMINATION"}
_PX4_AUTO = 4
_PX4_AUTO_MODES = {
    1: "READY",
    2: "TAKEOFF",
    3: "HOLD",
    4: "MISSION",
    5: "RETURN",
    6: "LAND",
    8: "FOLLOW",
    9: "PRECLAND",
}


class Heartbeat(NamedTuple):
    custom_mode: int
    type: int
    autopilot: int
    base_mode: int
    component: int
    period: float = 1.0
    """Seconds until the next one is due."""

    @classmethod
    def read(cls, frame: Frame) -> "Heartbeat":
        """Takes one of `SIGNS_OF_LIFE`. Only ArduPilot's HIGH_LATENCY2 tells of arming, so others count as armed."""
        if frame.message_id == HEARTBEAT:
            mode, kind, autopilot, flags = _HEARTBEAT.unpack_from(frame.payload.ljust(_HEARTBEAT.size, b"\0"))
            return cls(mode, kind, autopilot, flags, frame.component)
        mode, kind, autopilot, _, flags = _SUMMARY.unpack_from(frame.payload.ljust(_SUMMARY.size, b"\0"))
        if autopilot != dialect.MAV_AUTOPILOT_ARDUPILOTMEGA:
            mode, flags = mode << 16, dialect.MAV_MODE_FLAG_SAFETY_ARMED
        return cls(mode, kind, autopilot, flags, frame.component, _SUMMARY_PERIOD)

    @property
    def kind(self) -> Kind:
        if self.type == dialect.MAV_TYPE_GCS:
            return "station"
        if self.component == dialect.MAV_COMP_ID_AUTOPILOT1 and self.type in _ARDUPILOT_MODES:
            return "autopilot"  # a vehicle's own component, whatever make it claims
        # Companion programs often claim a generic autopilot, and must not be able to report a vehicle disarmed.
        if self.autopilot == dialect.MAV_AUTOPILOT_INVALID or self.type in _EQUIPMENT:
            return "component"
        return "autopilot"

    @property
    def armed(self) -> bool:
        return bool(self.base_mode & dialect.MAV_MODE_FLAG_SAFETY_ARMED)

    @property
    def mode(self) -> str:
        name = None
        if self.autopilot == dialect.MAV_AUTOPILOT_ARDUPILOTMEGA and self.type in _ARDUPILOT_MODES:
            name = enum_name(_ARDUPILOT_MODES[self.type], self.custom_mode)
        elif self.autopilot == dialect.MAV_AUTOPILOT_PX4:
            main, sub = self.custom_mode >> 16 & 0xFF, self.custom_mode >> 24
            name = _PX4_AUTO_MODES.get(sub) if main == _PX4_AUTO else _PX4_MODES.get(main)
        return name or f"mode {self.custom_mode}"


def enum_name(enum: str, value: int) -> str | None:
    entry = dialect.enums[enum].get(value)
    return None if entry is None or entry.name.endswith("_ENUM_END") else str(entry.name.removeprefix(f"{enum}_"))


class Battery(NamedTuple):
    volts: float | None = None
    amps: float | None = None
    percent: int | None = None
    heard: float | None = None
    summary: bool = True
    """From SYS_STATUS, which knows of one battery and of at most 65 V."""

    @classmethod
    def read(cls, frame: Frame, now: float) -> tuple[int, "Battery"]:
        """With its number. SYS_STATUS speaks of the first."""
        if frame.message_id == _HIGH_LATENCY2:
            percent = _SUMMARY.unpack_from(frame.payload.ljust(_SUMMARY.size, b"\0"))[3]
            return 0, cls(None, None, None if percent < 0 else percent, now)
        if summary := frame.message_id == SYS_STATUS:
            *cells, centiamps, percent = _SYS_STATUS.unpack_from(frame.payload.ljust(_SYS_STATUS.size, b"\0"))
            number = 0
        else:
            fields = _BATTERY_STATUS.unpack_from(frame.payload.ljust(_BATTERY_STATUS.size, b"\0"))
            centiamps, number, percent = fields[10:13]
            cells = [*fields[:10], *filter(None, fields[13:])]  # the last four cells say "none" with 0
        known = [millivolts for millivolts in cells if millivolts != _UNKNOWN_VOLTAGE]
        volts, amps = sum(known) / 1000 if known else None, None if centiamps == -1 else centiamps / 100
        return number, cls(volts, amps, None if percent < 0 else percent, now, summary)


@dataclass
class Vehicle:
    heartbeat: Heartbeat
    heard: float
    via: str
    peer: int | None = None
    """The node id of its gateway, if it is heard over a link."""
    batteries: dict[int, Battery] = field(default_factory=dict)

    @property
    def battery(self) -> Battery:
        """The emptiest, however old its figures are."""
        return min(self.batteries.values(), key=lambda each: (each.percent is None, each.percent), default=Battery())

    @property
    def volts(self) -> float | None:
        return self.battery.volts

    @property
    def amps(self) -> float | None:
        return self.battery.amps

    @property
    def battery_percent(self) -> int | None:
        return self.battery.percent

    def battery_age(self, now: float) -> float | None:
        return None if (heard := self.battery.heard) is None else now - heard

    def hear_battery(self, frame: Frame, now: float) -> None:
        number, new = Battery.read(frame, now)
        old = self.batteries.get(number, Battery())
        detailed = not old.summary and old.heard is not None and now - old.heard < _PAUSE
        if (new.volts, new.percent) != (None, None) and not (new.summary and detailed):
            self.batteries[number] = new

    def silence(self, now: float) -> float:
        """Seconds since it was heard, as if it sent a heartbeat each second."""
        return max(now - self.heard - (self.heartbeat.period - 1), 0.0)

    def hear_heartbeat(self, heartbeat: Heartbeat, via: str, peer: int | None, now: float) -> None:
        if peer is None and self.peer is not None and self.heartbeat.armed and not heartbeat.armed:
            return  # only its own link can call it disarmed, and no simulator on the ground that has its ids
        if self.silence(now) > _PAUSE and not heartbeat.armed:
            self.batteries.clear()  # it may have been switched off for a change of batteries
        self.heartbeat, self.heard, self.via = heartbeat, now, via
        self.peer = self.peer if peer is None else peer


class Vehicles:
    """The last known state of each autopilot, by system and component.

    One that falls silent while armed stays armed: it may well be flying.
    """

    LIMIT = 256
    MESSAGES = frozenset({*SIGNS_OF_LIFE, SYS_STATUS, IDS["BATTERY_STATUS"]})

    def __init__(self) -> None:
        self.known: dict[tuple[int, int], Vehicle] = {}
        self.on_arming: Callable[[], None] = lambda: None
        """Is called when there is a change in which are armed, or behind which peers."""

    @property
    def armed(self) -> list[int]:
        """The systems that were armed when last heard."""
        return sorted({system for (system, _), vehicle in self.known.items() if vehicle.heartbeat.armed})

    @property
    def armed_peers(self) -> set[int]:
        return {x.peer for x in self.known.values() if x.heartbeat.armed and x.peer is not None}

    def hear(self, frame: Frame, via: str, now: float, peer: int | None = None) -> None:
        """Takes one of `MESSAGES`, from the link with that peer or from an endpoint."""
        sender = frame.system, frame.component
        if frame.message_id in SIGNS_OF_LIFE and (heartbeat := Heartbeat.read(frame)).kind == "autopilot":
            self._hear_heartbeat(sender, heartbeat, via, peer, now)
        vehicle = self.known.get(sender) if frame.message_id != HEARTBEAT else None
        if vehicle and (frame.message_id != _HIGH_LATENCY2 or vehicle.heartbeat.period == _SUMMARY_PERIOD):
            vehicle.hear_battery(frame, now)

    def forget(self, system: int) -> None:
        self.known = {sender: vehicle for sender, vehicle in self.known.items() if sender[0] != system}
        self.on_arming()

    def keep(self, peers: Collection[int]) -> None:
        """Forgets those behind any other peer."""
        self.known = {sender: x for sender, x in self.known.items() if x.peer is None or x.peer in peers}
        self.on_arming()

    def _hear_heartbeat(
        self, sender: tuple[int, int], heartbeat: Heartbeat, via: str, peer: int | None, now: float
    ) -> None:
        vehicle = self.known.get(sender)
        before = (vehicle.heartbeat.armed, vehicle.peer) if vehicle else None
        if vehicle is None:
            if len(self.known) >= self.LIMIT:
                del self.known[
                    min(self.known, key=lambda key: (self.known[key].heartbeat.armed, self.known[key].heard))
                ]
            vehicle = self.known[sender] = Vehicle(heartbeat, now, via, peer)
        elif heartbeat.period <= vehicle.heartbeat.period or now - vehicle.heard > _PAUSE:  # a real one says more
            vehicle.hear_heartbeat(heartbeat, via, peer, now)
        if before != (vehicle.heartbeat.armed, vehicle.peer):
            self.on_arming()
