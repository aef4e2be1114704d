"""The figures of a link's status. `mavsec.link` gives them as attributes, and `mavsec status --json` as keys.

Rates and shares cover the last few seconds; counts run from the start.
"""

from typing import Literal, TypedDict

State = Literal["searching", "up", "stalled"]
"""No session; a session whose peer answers; a session whose peer does not, in which this end still sends."""


class FlowFigures(TypedDict):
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


class CostFigures(TypedDict):
    message_id: int
    frames: int
    frame_bytes: int
    coded_bytes: int


class SignalFigures(TypedDict):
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
    age: float


class LinkFigures(TypedDict):
    state: State
    cipher: str
    silence: float | None
    """Seconds since the radio gave any byte; None if it never has."""
    greeted: float | None
    """Seconds since a hello or a unit of another node of this fleet; None if there never was one."""
    round_trip: float | None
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
    refused: dict[str, int]
    """Units, records and handshake messages refused, by cause: malformed, unauthentic, replayed, nonsense."""
    dropped: dict[str, int]
    """Frames, by cause: no_session, replaced, merged, expired, overflow, stale, restart, overtaken, cancelled."""
    wire_version: int | None
    """Of the session."""
    hears_peer: bool
    """While `stalled`, this says that only the direction away from this end is dead."""
    capacity: float | None
    """Bytes a second on the line that this direction was found to carry."""
    slower: bool
    """That is less than two thirds of what the settings promise."""
    quality: float | None
    """Share of the peer's packets that arrive, 0 to 1; None without a session."""
    remote_quality: float | None
    """The same for this end's packets."""
    old_epoch: bool
    """The session began under a pre-shared key that has since been replaced, so its next handshake may fail."""
    paths: int
    """Sessions with this peer, on this radio and others."""
    standby: bool
    """This path carries no frames for now, since another works."""
    far_utilisation: float
    """The peer's `utilisation`."""
    least_round_trip: float | None
    """What the path itself takes, with no queue."""
