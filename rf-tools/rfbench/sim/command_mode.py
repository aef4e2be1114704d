"""A radio that `+++` between two silences switches from carrying data to taking commands."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from mavsec.link.profile import Profile
from rfbench.sim.clock import Clock
from rfbench.sim.faults import Faults
from rfbench.sim.native import Timer
from rfbench.sim.radio import Radio

GUARD = 1.0


class CommandRadio(Radio, ABC):
    """Settings live in three places: `registers` as typed, `active` in force, and `saved` over a power cut."""

    tuned_by: ClassVar[tuple[str, ...]]
    """The registers in which two radios must agree to hear each other."""
    peer: "CommandRadio"

    def __init__(self, name: str, clock: Clock, profile: Profile, faults: Faults, seed: int) -> None:
        super().__init__(name, clock, profile, faults, seed)
        self.saved = self._registers_for(profile)
        self.active = dict(self.saved)
        self.registers = dict(self.saved)
        self._tuning = [self.active[name] for name in self.tuned_by]
        self.commands: list[str] = []
        """Every line that it was given in command mode."""
        self._typed = ""
        self._pluses = 0
        self._last_byte = -math.inf
        self._guard = Timer(clock, self._enter)

    def power_cycle(self) -> None:
        self._leave()
        self._input.clear()
        self._timer.cancel()
        self.registers = dict(self.saved)
        self._apply()

    @abstractmethod
    def _registers_for(self, profile: Profile) -> dict[str, int]: ...

    @abstractmethod
    def _profile_for(self, registers: dict[str, int]) -> Profile: ...

    @abstractmethod
    def _type(self, character: str) -> None:
        """One character in command mode."""

    @abstractmethod
    def _reply(self, *lines: str) -> None: ...

    def _apply(self) -> None:
        if self.registers != self.active:
            self.active = dict(self.registers)
            self._tuning = [self.active[name] for name in self.tuned_by]
            self._retune(self._profile_for(self.active))

    def _enter(self) -> None:
        self.in_command_mode = True
        self._reply("OK")

    def _leave(self) -> None:
        self.in_command_mode = False
        self._typed = ""
        self._pluses = 0
        self._guard.cancel()

    def _from_host(self, data: bytes) -> None:
        now, last = self.clock.now, self._last_byte
        silent = now - last >= GUARD
        self._last_byte = (last if last > now else now) + len(data) * self._input.byte_time
        while self.in_command_mode and data:
            self._type(chr(data[0]))
            data = data[1:]
        if not data:
            return
        if silent or self._pluses:
            self._pluses = 0 if data.strip(b"+") else (0 if silent else self._pluses) + len(data)
            self._guard.set(self._last_byte + GUARD if self._pluses == 3 else math.inf)
        self._input.push(data)
        self._plan()
