"""What a link reports of itself. `mavsec.link_figures` lists the attributes of `Status` and its parts."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal, Unpack

from mavsec._engine import lib
from mavsec.keys import Certificate
from mavsec.link_figures import CostFigures, FlowFigures, LinkFigures, SignalFigures

Cause = Literal[
    "foreign_fleet",
    "same_role",
    "cipher_mismatch",
    "version_mismatch",
    "mode_mismatch",
    "unnamed_peer",
    "revoked_peer",
    "twin",
    "place_held",
    "copied_challenge",
    "old_epoch",
]
EventKind = Literal["up", "stalled", "down", "rekeyed", "codec_reset"] | Cause

_STEPS_A_DECIBEL = 1.9  # of a SiK's signal register


@dataclass(frozen=True)
class Event:
    """Something for the log. `text` is one line, and says what to do if anything."""

    kind: EventKind
    text: str


class Flow(SimpleNamespace):
    def __init__(self, **figures: Unpack[FlowFigures]) -> None:
        super().__init__(**figures)


class MessageCost(SimpleNamespace):
    def __init__(self, **figures: Unpack[CostFigures]) -> None:
        super().__init__(**figures)


class Signal(SimpleNamespace):
    def __init__(self, *levels: int) -> None:
        """Those of `SignalFigures` in its order, but for the age."""
        super().__init__(**dict(zip(SignalFigures.__annotations__, (*levels, 0.0), strict=True)))

    def but(self, **changes: float) -> "Signal":
        vars(other := Signal.__new__(Signal)).update(vars(self), **changes)
        return other

    @property
    def dbm(self) -> float | None:
        return _dbm(self.rssi)

    @property
    def remote_dbm(self) -> float | None:
        return _dbm(self.remote_rssi)

    @property
    def margin(self) -> float | None:
        """Decibels by which the weaker direction's signal stands above its noise. Six more double the range."""
        ends = ((self.rssi, self.noise), (self.remote_rssi, self.remote_noise))
        return min(((rssi - noise) / _STEPS_A_DECIBEL for rssi, noise in ends if rssi), default=None)


class Received(bytes):
    """Bytes from the air, with the reports that were taken out from among them."""

    signals: list[Signal]


def seconds(microseconds: int) -> float:
    """One of the engine's times."""
    return microseconds * 1e-6 if abs(microseconds) < lib.MAVSEC_NEVER / 2 else math.copysign(math.inf, microseconds)


def _dbm(rssi: int) -> float | None:
    return rssi / _STEPS_A_DECIBEL - 127 if rssi else None


@dataclass(frozen=True, eq=False)
class Correspondent:
    """Whom `Link.manage` reaches. Each session has its own."""

    certificate: Certificate
    update_only: bool
    """The session carries no frames, and is no link."""


class Status(SimpleNamespace):
    """`LinkFigures`, and what a report has in other forms."""

    peer: bytes | None
    """The peer's certificate."""
    problem: Event | None
    """Why there is no session, if a peer was heard lately and refused."""
    sent: Flow
    received: Flow
    costs: list[MessageCost]
    """What this end has sent, dearest first."""
    signal: Signal | None
    """None if the radio has reported none lately."""
    warning: Event | None
    """Someone else was heard lately who claims this link: a twin, another vehicle, or a copier of challenges."""

    def __init__(self, sent: Flow, received: Flow, costs: list[MessageCost], **figures: Unpack[LinkFigures]) -> None:
        super().__init__(sent=sent, received=received, costs=costs, **figures)
        self.peer = self.problem = self.signal = self.warning = None
