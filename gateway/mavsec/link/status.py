"""What a link reports of itself. Rates and shares cover the last few seconds; counts run from the start."""

import math
from dataclasses import dataclass, field
from typing import Literal

from mavsec._engine import lib
from mavsec.keys import Certificate

State = Literal["searching", "up", "stalled"]
"""No session; a session whose peer answers; a session whose peer does not, in which this end still sends."""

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


@dataclass(frozen=True)
class Flow:
    """One direction."""

    frames: int
    frame_bytes: int
    line_bytes: int
    records: int
    frame_rate: float
    """MAVLink bytes a second."""
    line_rate: float
    """Bytes a second on the radio's serial line."""
    loss: float
    """Share of units lost on the air, before repair."""
    compression: float | None
    """Coded size over plain size."""


@dataclass(frozen=True)
class MessageCost:
    message_id: int
    frames: int
    frame_bytes: int
    coded_bytes: int


@dataclass(frozen=True)
class Signal:
    """What the radio says of itself, in the units of RADIO_STATUS. Anyone in range can forge it."""

    rssi: int
    remote_rssi: int
    """As the far radio hears this one; 0 while the radios do not hear each other."""
    noise: int
    remote_noise: int
    txbuf: int
    """Percent free."""
    errors: int
    repaired: int
    age: float = 0.0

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


@dataclass(frozen=True)
class Status:
    state: State
    peer: bytes | None
    """The peer's certificate."""
    cipher: str
    problem: Event | None
    """Why there is no session, if a peer was heard lately and refused."""
    silence: float | None
    """Seconds since the radio gave any byte; None if it never has."""
    greeted: float | None
    """Seconds since a hello or a unit of another node of this fleet; None if there never was one."""
    round_trip: float | None
    sent: Flow
    received: Flow
    air_time: float
    """Share of the time that this end's transmitter is on."""
    utilisation: float
    """Traffic offered over what the link can carry; above 1 is overload."""
    txbuf: int
    """The figure for RADIO_STATUS that steers an autopilot towards what the link can carry."""
    queue_delay: float
    queued: int
    retransmissions: int
    """Units of repair symbols."""
    handshakes: int
    rekeys: int
    refused: dict[str, int] = field(default_factory=dict)
    """Units, records and handshake messages refused, by cause: malformed, unauthentic, replayed, nonsense."""
    dropped: dict[str, int] = field(default_factory=dict)
    """Frames, by cause: no_session, replaced, merged, expired, overflow, stale, restart, overtaken, cancelled."""
    costs: list[MessageCost] = field(default_factory=list)
    """What this end has sent, dearest first."""
    wire_version: int | None = None
    """Of the session."""
    hears_peer: bool = False
    """While `stalled`, this says that only the direction away from this end is dead."""
    capacity: float | None = None
    """Bytes a second on the line that this direction was found to carry."""
    slower: bool = False
    """That is less than half of what the settings promise."""
    quality: float | None = None
    """Share of the peer's packets that arrive, 0 to 1; None without a session."""
    remote_quality: float | None = None
    """The same for this end's packets."""
    signal: Signal | None = None
    """None if the radio has reported none lately."""
    warning: Event | None = None
    """Someone else was heard lately who claims this link: a twin, another vehicle, or a copier of challenges."""
    old_epoch: bool = False
    """The session began under a pre-shared key that has since been replaced, so its next handshake may fail."""
    paths: int = 0
    """Sessions with this peer, on this radio and others."""
    standby: bool = False
    """This path carries no frames for now, since another works."""
    far_utilisation: float = 0.0
    """The peer's `utilisation`."""
    least_round_trip: float | None = None
    """What the path itself takes, with no queue."""
