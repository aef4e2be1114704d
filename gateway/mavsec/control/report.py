"""The answer to `status`, which `mavsec status --json` prints.

Later versions may add keys, and keep these. Times are seconds, rates are bytes a second, and shares run from 0 to 1.
An `age` is the time since something last happened. Counts run from the start of the endpoint or the link.
"""

from typing import Literal, TypedDict

from mavsec.control.companion import AutopilotLogReport, RtkReport
from mavsec.link_figures import CostFigures, FlowFigures, LinkFigures, SignalFigures


class Problem(TypedDict):
    cause: str
    """Of a device or port: absent, permission, busy, not_serial, unresolved, no_address, unreachable, closed, other.
    Of a link: one of `mavsec.link.status.Cause`."""
    text: str


class Identity(TypedDict):
    name: str | None
    id: int
    role: Literal["air", "ground"]
    fingerprint: str


class NodeReport(Identity):
    fleet: str
    epoch: int
    expiry_warning: str | None
    revoked: bool
    unmerged: bool
    """The fleet was changed in two places, and only the master key can make one roster of that."""


class Seen(TypedDict):
    system: int
    component: int
    kind: Literal["autopilot", "station", "component"] | None
    """None until its heartbeat is heard."""
    age: float


FlowReport = FlowFigures


class CostReport(CostFigures):
    name: str


class SignalReport(SignalFigures):
    dbm: float | None
    remote_dbm: float | None
    margin: float | None


class LinkReport(LinkFigures):
    peer: Identity | None
    problem: Problem | None
    warning: Problem | None
    """Its cause may also be `system_taken`."""
    sent: FlowReport
    received: FlowReport
    costs: list[CostReport]
    signal: SignalReport | None


class PortReport(TypedDict):
    """What radios and endpoints both report. `in` is towards the gateway."""

    name: str
    state: Literal["opening", "open", "down", "probing", "released"]
    """Of the device or socket. A radio is `released` while a program has borrowed its device."""
    problem: Problem | None
    exposed: bool
    """Other machines may reach it."""
    peers: list[str]
    seen: list[Seen]
    frames_in: int
    bytes_in: int
    frames_out: int
    bytes_out: int
    looped: int
    """Frames that came back from there after the gateway had sent them, and were dropped."""
    looped_age: float | None
    filtered_in: int
    filtered_out: int
    rate_in: float
    rate_out: float
    noise_bytes: int
    """Bytes from an endpoint that were no frame."""
    dropped: int
    """Writes that the other side did not take in time."""
    refused: int
    """Connections and datagrams past a limit."""


class EndpointReport(PortReport):
    url: str
    read_only: bool
    baud: int | None
    """In use, which may not be the URL's. None unless it is a serial line whose baud sets its speed."""


class RadioReport(PortReport):
    """One link. A radio that vehicles share has one report for each."""

    vehicle: str | None
    """On a shared radio, the name of the vehicle that this link is for."""
    device: str
    model: str
    baud: int
    packet_size: int
    packet_timeout_ms: float
    line_capacity: float
    """What the radio carries in full packets, before compression and the link's overhead."""
    padding: bool
    compression: bool
    duty_cycle: float | None
    fixed_rate: int | None
    plain_frames: int
    """Unencrypted MAVLink frames heard on the radio while the link was not up. None is forwarded."""
    plain_age: float | None
    link: LinkReport


class VehicleReport(TypedDict):
    system: int
    component: int
    via: str
    age: float
    """Of its heartbeat. HIGH_LATENCY2 comes every 5 s, so 4 s are taken off its age."""
    autopilot: str | None
    type: str | None
    mode: str
    armed: bool
    volts: float | None
    amps: float | None
    battery_percent: int | None
    battery_age: float | None


class GuardReport(TypedDict):
    """A vehicle that was armed when last heard, and what it depends on."""

    system: int
    peer: int | None
    """The node id of its gateway. None if it is at one of this gateway's endpoints."""
    lost: bool
    peers: list[int]
    """The node ids of the peers that its links lead to."""
    radios: list[str]
    """The devices of those links."""


class TlogReport(TypedDict):
    folder: str
    file: str | None
    """The file being written."""
    files: list[str]
    """All that are being written, which with `per_vehicle` is one for each."""
    frames: int
    dropped: int
    problem: str | None


class AcceleratorReport(TypedDict):
    device: str
    kind: Literal["soc", "spi"]
    in_use: Literal["device", "software"]
    problem: str | None
    device_records: int
    software_records: int
    checks: int
    faults: int
    slots: int
    busy_keys: int
    """Those beyond `slots` push each other out of the device."""


class EventReport(TypedDict):
    age: float
    level: Literal["info", "warning", "error"]
    text: str


class Report(TypedDict):
    version: int
    pid: int
    uptime: float
    config: str
    obstacles: list[str]
    """Why it could not start again from the settings and keys that are now on the disk."""
    node: NodeReport | None
    coprocessor: str | None
    """`ready`, or why not. None if handshakes run in software."""
    coprocessor_protection: str | None
    """As `mavsec mcu info` gives it. None without a coprocessor."""
    coprocessor_crowded: bool
    """In the last 10 s, one vehicle's handshake had to wait for another's."""
    accelerator: AcceleratorReport | None
    armed: bool
    """Some vehicle was armed when last heard."""
    guards: list[GuardReport]
    radios: list[RadioReport]
    endpoints: list[EndpointReport]
    vehicles: list[VehicleReport]
    duplicates: int
    unroutable: int
    """Frames for a system that nobody has heard. They go everywhere."""
    tlog: TlogReport | None
    rtk: RtkReport | None
    autopilot_log: AutopilotLogReport | None
    events: list[EventReport]
    """The last lines of the log, oldest first."""


class Reloaded(TypedDict):
    changes: list[str]
    """One line for each, or none if nothing differs."""
    cuts_link: bool
    """A link, or the way to an autopilot or a ground station, is interrupted."""
    endangers: list[int]
    """The armed vehicles that depend on that."""
