"""A SiK on the air, by its firmware's rules: time slots, windows that are lent, framing, a duty cycle and the search.

The two ends' windows never drift apart, and the radios have found each other when they start or reboot.
"""

import dataclasses
import functools
import math
from typing import NamedTuple

from mavsec.link.profile import Profile
from rfbench.frames import mavlink
from rfbench.sim.clock import Clock
from rfbench.sim.faults import Faults
from rfbench.sim.models import sik_framing
from rfbench.sim.models.sik_commands import SikCommands
from rfbench.sim.radio import Packet, Radio

_TICK = 15.67e-6
_LONGEST_WINDOW = 8122
_LEAST_ROOM, _TRAILER = 18, 3
_DUTY_MEMORY = 0.95
_NOISE, _WEAKEST, _STRONGEST = 40, 45, 200  # in the radio's own units, of about half a decibel
_FORGETS_FAR_SIGNAL, _STARTS_SEARCH = 3.0, 20.0  # seconds without a packet
_SEARCH = (3.0, 11.0)  # seconds of a clear path, as the firmware took on a simulated pair


class Board(NamedTuple):
    banner: str
    from_host: int
    to_host: int
    ecc: bool = False
    """Whether its firmware comes with error correction on."""


BOARDS = {
    "hm-trp": Board("SiK 2.2 on HM-TRP", 1849, 644),
    "hm-trp-1.9": Board("SiK 1.9 on HM-TRP", 1849, 644, ecc=True),
    "rfd900+": Board("RFD SiK 2.2 on RFD900P", 1023, 1023),
}


@dataclasses.dataclass(frozen=True)
class Slots:
    """In ticks."""

    byte: int
    packet: int
    """What a packet costs beside its bytes."""
    window: int
    silence: int

    @classmethod
    def of(cls, kilobits: int, ecc: bool) -> "Slots":
        byte = (8 + 8000 // kilobits) // 16 + 1
        base = 13 * byte + 13
        if ecc:
            byte *= 2
            base += 4 * byte
        window = min(3 * (base + (118 if ecc else 250) * byte), max(_LONGEST_WINDOW, 4 * base))
        return cls(byte, base + 3 * byte, window, 2 * base)

    @functools.cached_property
    def cycle(self) -> float:
        """Seconds."""
        return 2 * (self.window + self.silence) * _TICK


def _signal(quality: float | None) -> int:
    """There is no distance here, so the signal follows the share of packets that arrive."""
    return 0 if quality is None else round(_WEAKEST + (_STRONGEST - _WEAKEST) * quality**4)


class SikRadio(SikCommands):
    tuned_by = "AIR_SPEED", "NETID", "ECC", "MIN_FREQ", "MAX_FREQ", "NUM_CHANNELS"
    peer: "SikRadio"
    byte_delay = 20e-6
    """The CPU's seconds for a byte, by which a packet ends later than its sender reckons. Nobody has measured them.

    A radio hops as its window ends, so this can cut off the last packet in a window that it has lent. At 0 it cannot.
    """

    def __init__(self, name: str, clock: Clock, profile: Profile, faults: Faults, seed: int) -> None:
        super().__init__(name, clock, profile, faults, seed)
        self._closes_at = -math.inf  # the window that this radio may send in
        self._owner = self._resting = False
        self._duty = self._busy = 0.0
        self._held_since: float | None = None
        self._heard_at, self._heard_share = clock.now, 1.0
        self._reached_at = self._found_at = -math.inf
        self._quality: float | None = None  # `_heard_share` as of the last packet that it heard
        self._far_quality: float | None = None
        self._hop_at = math.inf  # when the peer stops listening to the packet that is on the air
        self._reporter = mavlink.MAVLink(None, ord("3"), ord("D"))
        self._slots = Slots.of(self.active["AIR_SPEED"], bool(self.active["ECC"]))
        self.become(BOARDS["hm-trp"])
        self._await_window(clock.now)

    def become(self, board: Board) -> None:
        """Imitates that board from now on."""
        self.banner, self.output.capacity = board.banner, board.to_host
        self._resize(dataclasses.replace(self.profile, buffer=board.from_host))
        if board.ecc:
            self.saved["ECC"] = 1
            self.power_cycle()

    def report_status(self) -> None:
        """Puts a RADIO_STATUS into the received data, wherever that happens to be."""
        self._reporter.seq = (self._reporter.seq + 1) % 256
        free = 100 - min(100 * (self.held - self.backlog) // self.profile.buffer, 100)
        far = _signal(self._far_quality) if self.clock.now < self._heard_at + _FORGETS_FAR_SIGNAL else 0
        signals = (_signal(self._quality), far, free, _NOISE, _NOISE if far else 0)
        message = mavlink.MAVLink_radio_status_message(*signals, self.peer.counters.lost % 0x10000, 0)
        if not self.in_command_mode:
            self.inject(bytes(message.pack(self._reporter, force_mavlink1=True)))

    def _await_window(self, after: float) -> None:
        cycle = self._slots.cycle
        offset = 0.0 if self.name == "air" else cycle / 2
        self.clock.at(offset + math.ceil((after - offset) / cycle) * cycle, self._open_window)

    def _open_window(self) -> None:
        slots, limit = self._slots, self.active["DUTY_CYCLE"]
        cycle = slots.cycle
        self._await_window(self.clock.now + cycle / 2)
        self._duty += (100 * self._busy / cycle - self._duty) * (1 - _DUTY_MEMORY)
        self._busy, self._resting = 0.0, limit < 100 and self._duty >= limit
        self._use_window(self.clock.now + slots.window * _TICK, owner=True)

    def _use_window(self, closes_at: float, owner: bool) -> None:
        if not self._resting:
            self._closes_at, self._owner = closes_at, owner
            self._plan()

    def _plan(self) -> None:
        if self.clock.now < self._closes_at and not self._on_air and self._timer.time == math.inf:
            self._timer.set(self.clock.now)

    def _send(self) -> None:
        slots, now = self._slots, self.clock.now
        fits = int((self._closes_at - now) / _TICK - slots.packet) // slots.byte if now < self._closes_at else 0
        room = fits % 256  # the firmware keeps it in one byte
        if fits < _LEAST_ROOM:
            self._closes_at = -math.inf
        elif room < _LEAST_ROOM:
            self._timer.set(now + (room + 1) * slots.byte * _TICK)
        else:
            size = self._packet_size(room - _TRAILER)
            self._busy += (slots.packet + size * slots.byte) * _TICK
            self._hop_at = math.inf if self._owner else self._closes_at
            if size:
                self._transmit(self._take(size))
            else:
                self._lend_window()

    def _packet_size(self, room: int) -> int:
        self._spill()
        if not (waiting := self._input.peek()):
            self._held_since = None
            return 0
        room = min(room, self.profile.packet_size)
        if not self.active["MAVLINK"]:
            return min(len(waiting), room)
        size, awaited, heartbeat = sik_framing.cut(waiting, room, bool(self.active["ECC"]))
        if awaited:
            self._held_since = self.clock.now if self._held_since is None else self._held_since
            byte = 65536 // (125 * self.active["SERIAL_SPEED"]) + 1  # in ticks: a little less than the line takes
            if self.clock.now <= self._held_since + awaited * byte * _TICK:
                return 0
        self._held_since = None
        if heartbeat:
            self.report_status()
        return size

    def _lend_window(self) -> None:
        """An empty packet gives the peer the rest of the window, if the peer hears it."""
        peer, closes_at, self._closes_at = self.peer, self._closes_at, -math.inf
        packet = Packet(self.name, self.clock.now, self.clock.now + self._air_time(0), b"")
        if not self._lost(packet) and self._owner:
            self.clock.at(packet.end, lambda: peer._use_window(closes_at, owner=False))

    def _lost(self, packet: Packet) -> bool:
        peer = self.peer
        cut_off = packet.end + len(packet.data) * self.byte_delay > self._hop_at
        if Radio._lost(self, packet) or cut_off or not peer._on_channel():
            peer._heard_share -= peer._heard_share / 16
            return True
        peer._heard_share += (1.0 - peer._heard_share) / 16
        peer._heard_at, peer._quality, peer._far_quality = self.clock.now, peer._heard_share, self._quality
        return False

    def _hears(self, packet: Packet) -> bool:
        return self._tuning == self.peer._tuning

    @property
    def searching(self) -> bool:
        return self.clock.now >= self._heard_at + _STARTS_SEARCH

    def _on_channel(self) -> bool:
        """Called for each packet that reaches this radio. While it searches the channels, it hears none."""
        now, before, self._reached_at = self.clock.now, self._reached_at, self.clock.now
        if not self.searching:
            return True
        if self._found_at <= self._heard_at or now > before + _SEARCH[1]:
            self._found_at = now + self._random.uniform(*_SEARCH)
        return now >= self._found_at

    def _retune(self, profile: Profile) -> None:
        super()._retune(profile)
        self._slots = Slots.of(self.active["AIR_SPEED"], bool(self.active["ECC"]))
        for radio in (self, self.peer):
            radio._heard_at = self.clock.now
