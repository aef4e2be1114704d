"""The vehicle's side of the parameter protocol, and sets of parameters to serve."""

import itertools
import math
import random
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rfbench import logs
from rfbench.frames import Message, Talker, decode, mavlink, message_id

FRAME_SIZE = 37
MOST_PARAMETERS = 0xFFFF
ROUND = 0.1
"""Seconds between the rounds of a listing."""

_GROUPS = "ATC_RAT BARO BATT CAM COMPASS EK3 FENCE GPS INS MNT MOT PSC RC RNGFND SERVO WPNAV"
_MEMBERS = "D ENABLE FILT I MAX MIN OFS_X OFS_Y OFS_Z OPTS P RATE TRIM TYPE"


class Parameter(NamedTuple):
    value: float
    """As it travels: ArduPilot converts an integer to a float, and PX4 puts the integer's bytes there."""
    type: int = mavlink.MAV_PARAM_TYPE_REAL32


def made_up_parameters(count: int, rng: random.Random, bytewise: bool) -> dict[str, Parameter]:
    """Names and values shaped like an autopilot's: groups of like names, many zeros, some calibrated floats."""
    if not 0 <= count <= MOST_PARAMETERS:
        raise ValueError(f"a vehicle can have 0 to {MOST_PARAMETERS} parameters, not {count}")
    groups, members = _GROUPS.split(), _MEMBERS.split()
    instances = range(1, math.ceil(count / len(groups) / len(members)) + 1)
    parameters = {}
    for group, instance, member in itertools.islice(itertools.product(groups, instances, members), count):
        name = f"{group[: 9 - len(str(instance))]}{instance}_{member}"
        if member in ("ENABLE", "OPTS", "TYPE", "MAX", "MIN", "TRIM"):
            whole = rng.choice((0, 0, 0, 1, 1, 2, 1100, 1500, 1900))
            value = struct.unpack("<f", struct.pack("<i", whole))[0] if bytewise else whole
            parameters[name] = Parameter(value, mavlink.MAV_PARAM_TYPE_INT32)
        else:
            value = rng.choice((0.0, 0.0, 1.0, round(rng.uniform(0, 20), 1), rng.gauss(0, 1)))
            parameters[name] = Parameter(struct.unpack("<f", struct.pack("<f", value))[0])
    return parameters


def parameters_of_log(path: Path) -> dict[str, Parameter]:
    """The autopilot's parameters that a log holds, in their order."""
    found: dict[str, tuple[int, Parameter]] = {}
    for _, frame in logs.read(path):
        message = decode(frame) if message_id(frame) == mavlink.MAVLINK_MSG_ID_PARAM_VALUE else None
        if message and message.get_srcComponent() == 1 and message.param_index < message.param_count:
            found[message.param_id] = message.param_index, Parameter(message.param_value, message.param_type)
    return {name: found[name][1] for name in sorted(found, key=lambda name: found[name][0])}


class ParameterServer:
    def __init__(self, talker: Talker, parameters: Mapping[str, Parameter], share: float, most: float) -> None:
        """`share` is the bytes a second that a listing may take. A round has at least one value, and `most` at most."""
        self.values = dict(parameters)
        self._say, self._names = talker.say, list(parameters)
        self._round = int(min(max(share * ROUND / FRAME_SIZE, 1), most))
        self._indices = {name: index for index, name in enumerate(self._names)}
        self._next = 0
        self.deadline = math.inf

    @property
    def listing(self) -> bool:
        return self.deadline < math.inf

    def receive(self, message: Message, now: float) -> None:
        match message.get_type():
            case "PARAM_REQUEST_LIST" if self._names:
                self._next, self.deadline = 0, now
            case "PARAM_REQUEST_READ":
                index = message.param_index if message.param_index >= 0 else self._indices.get(message.param_id, -1)
                if 0 <= index < len(self._names):
                    self._send(index)
            case "PARAM_SET" if message.param_id in self.values:
                self.values[message.param_id] = self.values[message.param_id]._replace(value=message.param_value)
                self._send(self._indices[message.param_id])

    def poll(self, now: float, paused: bool) -> None:
        if self.deadline > now:
            return
        for _ in range(0 if paused else min(self._round, len(self._names) - self._next)):
            self._send(self._next)
            self._next += 1
        self.deadline = max(self.deadline, now - ROUND / 2) + ROUND if self._next < len(self._names) else math.inf

    def _send(self, index: int) -> None:
        name = self._names[index]
        self._say.param_value_send(name.encode(), *self.values[name], len(self._names), index)
