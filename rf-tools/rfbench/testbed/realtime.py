"""Real radios behind the simulators' interface, so that an experiment is written once."""

import math
import random
import select
from collections.abc import Callable

from mavsec.link import Profile
from mavsec.system import process
from mavsec.system.clock import now
from rfbench.sim import Clock, Faults, Radio, RadioPair
from rfbench.testbed.device import LONGEST_WAIT, Device

TTY_BUFFER = 4096


class WallClock(Clock):
    """Waits for each action's time to come, and reads the radios meanwhile."""

    def __init__(self) -> None:
        super().__init__()
        process.keep_time()
        self.readers: dict[Device, Callable[[bytes], None]] = {}
        self._origin = now()

    def _elapsed(self) -> float:
        return now() - self._origin

    def run_to(self, time: float, done: Callable[[], object] | None = None, /) -> bool:
        while True:
            wait = min(self.next_time, time) - self._elapsed()
            ready = select.select(list(self.readers), [], [], min(max(wait, 0), LONGEST_WAIT))[0]
            elapsed = self._elapsed()
            if super().run_to(elapsed, done):
                return True
            for device in ready:
                self.readers[device](device.read(0))
            if super().run_to(elapsed, done):
                return True
            if elapsed >= time:
                return False


class RealRadio(Radio):
    """The tty's fill is worked out from the baud, as no ioctl gives it for a pty or a far machine.

    A wanted loss is made by dropping packet-sized pieces of what arrives.
    """

    def __init__(self, name: str, device: Device, clock: WallClock, profile: Profile, loss: float, seed: int) -> None:
        super().__init__(name, clock, profile, Faults(loss=loss), seed)
        self._device, self._dice = device, random.Random(f"{seed} {name}")
        self.drained_at = self._last_heard = 0.0
        self._left_of_packet, self._dropping = 0, False
        clock.readers[device] = self._heard

    @property
    def room(self) -> int:
        return max(TTY_BUFFER - math.ceil(max(self.drained_at - self.clock.now, 0) * self.profile.baud / 10), 0)

    def write(self, data: bytes) -> int:
        self._device.write(data)
        self.counters.line_bytes += len(data)
        self.drained_at = max(self.drained_at, self.clock.now) + self.profile.line_time(len(data))
        return len(data)

    def _heard(self, data: bytes) -> None:
        if self.faults.loss:
            if self.clock.now - self._last_heard > self.profile.line_time(len(data)) + 0.02:
                self._left_of_packet = 0
            self._last_heard, data = self.clock.now, self._survivors(data)
        if data:
            self.on_receive(data)

    def _survivors(self, data: bytes) -> bytes:
        kept = b""
        while data:
            if not self._left_of_packet:
                self._left_of_packet = self.profile.packet_size
                self._dropping = self._dice.random() < self.faults.loss
            piece, data = data[: self._left_of_packet], data[self._left_of_packet :]
            self._left_of_packet -= len(piece)
            kept += b"" if self._dropping else piece
        return kept


class RealPair(RadioPair):
    def __init__(self, model: str, profile: Profile, ground: Device, air: Device, loss: float, seed: int) -> None:
        clock = WallClock()
        super().__init__(model, profile, seed=seed, clock=clock)
        self.air = RealRadio("air", air, clock, profile, loss, seed)
        self.ground = RealRadio("ground", ground, clock, profile, loss, seed)
