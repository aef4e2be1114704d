"""A simulated packet radio.

Bytes that the host writes wait in its tty, cross the serial line, and gather in the radio's buffer. A packet leaves
when it is full or the line has been idle for the timeout, occupies the air, and crosses the far radio's serial line.
The cost is a few clock events a packet; nothing is done byte by byte.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from mavsec.link.profile import Profile
from rfbench.sim.clock import Clock
from rfbench.sim.faults import Fades, Faults
from rfbench.sim.native import Line, Timer

TTY_BUFFER = 4096


@dataclass(slots=True)
class Packet:
    """One transmission, as a listener hears it."""

    sender: str
    start: float
    end: float
    data: bytes
    collided: bool = False
    lost: bool = False
    """It did not reach the other radio, whatever the cause."""


@dataclass(slots=True)
class Counters:
    """Of what one radio was given to send."""

    line_bytes: int = 0
    packets: int = 0
    air_bytes: int = 0
    air_time: float = 0.0
    timeouts: int = 0
    """Packets that left before they were full."""
    lost: int = 0
    """Packets that did not arrive, collided ones included."""
    collided: int = 0
    corrupted: int = 0
    overflow: int = 0
    """Bytes that a full buffer dropped, in this radio or on their way out of the other."""


class Radio:
    """Sends whenever it has a packet, and cannot hear while it does. Other models override what differs."""

    output_buffer: ClassVar[int] = 4096
    full_duplex: ClassVar[bool] = False
    backs_off: ClassVar[bool] = False
    """It waits for random times, so that the seed matters even on a perfect channel."""
    peer: "Radio"

    def __init__(self, name: str, clock: Clock, profile: Profile, faults: Faults, seed: int) -> None:
        self.name = name
        self.clock = clock
        self.profile = profile
        self.faults = faults
        """For the packets that this radio sends."""
        self.fades = Fades(seed)
        self.counters = Counters()
        self.on_receive: Callable[[bytes], object] = lambda data: None
        self.host_baud: int | None = None
        """What the host's port is set to, if it may differ from the radio. If it does, every byte is garbled."""
        self.in_command_mode = False
        """If the model has one. What it receives is then dropped."""
        self.taps: list[Callable[[Packet], object]] = []
        self.output = Line(clock, profile.baud, self.output_buffer, self._to_host)
        self._random = random.Random(f"{seed} {name}")
        self._input = Line(clock, profile.baud, 0)
        self._resize(profile)
        self._timer = Timer(clock, self._send)
        self._on_air: Packet | None = None
        self._last_lost = False
        self._outage_ends = self._delivered_at = -math.inf
        self._withheld: list[bytes] | None = None

    @property
    def backlog(self) -> int:
        """Bytes in the host's tty."""
        return self._input.underway()

    @property
    def held(self) -> int:
        """Bytes that have been written and have not gone on the air."""
        return self._input.held

    @property
    def room(self) -> int:
        return TTY_BUFFER - self._input.underway()

    def write(self, data: bytes) -> int:
        """Takes what fits in the tty, as a write that does not block would, and returns the count."""
        data = data[: TTY_BUFFER - self._input.underway()]
        if data:
            self.counters.line_bytes += len(data)
            self._from_host(self._over_line(data, self.host_baud, self.profile.baud) if self.host_baud else data)
        return len(data)

    def inject(self, data: bytes) -> None:
        """Gives this radio's host some bytes, as if they had been received."""
        self.output.push(data)

    def outage(self, seconds: float) -> None:
        """Nothing that this radio sends arrives for so long."""
        self._outage_ends = max(self._outage_ends, self.clock.now + seconds)

    def withhold(self, seconds: float) -> None:
        """What this radio sends is jammed and recorded for so long, and then played to the other."""
        if self._withheld is not None:
            raise RuntimeError(f"the {self.name} radio's packets are already being withheld")
        kept: list[bytes] = []
        self._withheld = kept

        def play() -> None:
            self._withheld = None
            self.peer.inject(b"".join(kept))

        self.clock.after(seconds, play)

    def _from_host(self, data: bytes) -> None:
        self._input.push(data)
        self._plan()

    def _to_host(self, data: bytes) -> None:
        self.on_receive(self._over_line(data, self.profile.baud, self.host_baud) if self.host_baud else data)

    def _over_line(self, data: bytes, sent_at: int | None, read_at: int | None) -> bytes:
        if not sent_at or not read_at or sent_at == read_at:
            return data
        # A receiver that is too fast sees long runs of one level; one that is too slow, fewer and arbitrary bytes.
        if read_at > 1.5 * sent_at:
            return bytes(self._random.choices(b"\x00\x00\x80\xe0\xf8\xfe", k=len(data) * 2))
        return self._random.randbytes(max(len(data) * read_at // sent_at, 1))

    def _resize(self, profile: Profile) -> None:
        self.profile, self._input.capacity = profile, max(profile.buffer, profile.packet_size)

    def _retune(self, profile: Profile) -> None:
        self._resize(profile)
        self._input.byte_time = self.output.byte_time = 10 / profile.baud

    def _plan(self) -> None:
        if not self._on_air and self._input.held:
            self._timer.set(self._input.ready(self.profile.packet_size, self.profile.packet_timeout))

    def _send(self) -> None:
        self._spill()
        self._transmit(self._take(self.profile.packet_size))

    def _spill(self) -> None:
        """The buffer empties only into packets, so only then is it found to have overflowed."""
        if excess := self._input.spill():
            self.counters.overflow += excess

    def _take(self, limit: int) -> bytes:
        """The next packet's bytes."""
        data = self._input.take(limit)
        if len(data) < self.profile.packet_size:
            self.counters.timeouts += 1
        return data

    def _air_time(self, size: int) -> float:
        return (size + self.profile.air_overhead) * 8 / self.profile.air_rate

    def _transmit(self, data: bytes) -> None:
        now, counters = self.clock.now, self.counters
        duration = self._air_time(len(data))
        self._on_air = packet = Packet(self.name, now, now + duration, data)
        other = self.peer._on_air
        if other and other.end > now and self.faults.collisions and not self.full_duplex:
            packet.collided = other.collided = True
        counters.packets += 1
        counters.air_bytes += len(data)
        counters.air_time += duration
        self.clock.at(packet.end, self._land)

    def _land(self) -> None:
        packet, self._on_air = self._on_air, None
        assert packet
        if self._lost(packet):
            packet.lost = True
            self.counters.lost += 1
            self.counters.collided += packet.collided
        for tap in self.taps:
            tap(packet)
        faults = self.faults
        if packet.lost:
            self._on_loss(packet)
        else:
            corrupt = faults.corruption and self._random.random() < faults.corruption
            data = self._corrupt(packet.data) if corrupt else packet.data
            if faults.delay or faults.jitter or self._delivered_at > self.clock.now:
                self._delay(data)
            else:
                self._hand_over(data)
        self._plan()

    def _lost(self, packet: Packet) -> bool:
        faults = self.faults
        self._last_lost = struck = self._random.random() < (faults.loss and faults.chance_of_loss(self._last_lost))
        if faults.bit_errors:
            bits = 8 * (len(packet.data) + self.profile.air_overhead)
            struck |= self._random.random() > (1 - faults.bit_errors) ** bits
        if faults.fade and not struck:
            struck = self.fades.blocked(faults, self.clock.now)
        if struck and faults.only in (None, self.name):
            return True
        return packet.collided or packet.start < self._outage_ends or not self.peer._hears(packet)

    def _hears(self, packet: Packet) -> bool:
        """Whether this radio is set up to receive what the other sent."""
        return True

    def _on_loss(self, packet: Packet) -> None:
        """A damaged packet fails its checksum, and that is the end of it."""

    def _corrupt(self, data: bytes) -> bytes:
        self.counters.corrupted += 1
        changed = bytearray(data)
        changed[self._random.randrange(len(data))] ^= 1 << self._random.randrange(8)
        return bytes(changed)

    def _delay(self, data: bytes) -> None:
        due = self.clock.now + self.faults.delay + self._random.uniform(0, self.faults.jitter)
        self._delivered_at = max(self._delivered_at, due)
        self.clock.at(self._delivered_at, lambda: self._hand_over(data))

    def _hand_over(self, data: bytes) -> None:
        if self._withheld is not None:
            self._withheld.append(data)
        elif not self.peer.in_command_mode and (excess := self.peer.output.offer(data)):
            self.counters.overflow += excess
