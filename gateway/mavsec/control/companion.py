"""The parts of `status` on RTK corrections and the autopilot's own log. Units are as in `report`."""

from typing import Literal, TypedDict

from mavsec.mavlink.signing import Signing

SourceCause = Literal[
    "no_password",
    "password",
    "mount",
    "refused",
    "certificate",
    "unreachable",
    "closed",
    "silent",
    "not_rtcm",
    "device",
]
Fix = Literal["no GPS", "no fix", "2D", "3D", "DGPS", "RTK float", "RTK fixed", "static", "PPP"]


class SourceProblem(TypedDict):
    cause: SourceCause
    text: str


class SourceReport(TypedDict):
    address: str
    problem: SourceProblem | None
    flowing: float | None
    """Seconds since the first message after the last silence."""
    age: float | None
    """Of the last observations."""
    base_age: float | None
    """Of the last message with the base's position."""
    messages: int
    damaged: int
    """Messages whose CRC was wrong."""
    rates: dict[str, float]
    """By RTCM message number, over the last 10 s."""
    epochs: float
    """Sets of observations a second."""


class RoverReport(TypedDict):
    system: int
    fix: Fix | None
    """The best of its receivers'. None if it has reported none lately."""
    satellites: int | None
    age: float | None
    """The newest observations that are known to have reached its autopilot came from the base this long ago."""
    arriving: float | None
    """The share of the RTCM messages that reached it whole, over the last 10 s."""
    signing: Signing


class RtkReport(TypedDict):
    source: SourceReport | None
    """None if this gateway has none, and only passes corrections on."""
    vehicles: list[RoverReport]


class AutopilotLogReport(TypedDict):
    system: int | None
    """None until ArduPilot or PX4 is heard at an endpoint."""
    ready: bool
    """A flight that began now would be recorded."""
    file: str | None
    """The file being written."""
    bytes: int
    """Received from the autopilot."""
    gaps: int
    """Places at which data is missing, in the present file or else the last."""
    problem: str | None
