"""An SRF, with its command mode: no echo, lines that end in CR, and hexadecimal numbers."""

import dataclasses
import re

from mavsec.link.profile import Profile
from rfbench.sim.clock import Clock
from rfbench.sim.command_mode import CommandRadio
from rfbench.sim.faults import Faults
from rfbench.sim.native import Timer
from rfbench.sim.radio import Packet

_IDLE_EXIT = 5.0
_AIR_RATES = (250_000, 38_400, 1200, 100_000, 50_000)
_RANGES = {
    "BD": range(1200, 115_201),
    "PK": range(12, 241),
    "RO": range(0x10000),
    "DR": range(1, 6),
    "CH": range(1, 7),
    "CN": range(256),
    "CS": range(256),
    "PL": range(9),
    "ID": range(0xF000),
    "EE": range(2),
}


class SrfRadio(CommandRadio):
    tuned_by = "DR", "CH", "CN", "ID", "EE"

    def __init__(self, name: str, clock: Clock, profile: Profile, faults: Faults, seed: int) -> None:
        super().__init__(name, clock, profile, faults, seed)
        self.usb = False
        """A USB model has no baud to read or set."""
        self._idle = Timer(clock, self._leave)

    def _registers_for(self, profile: Profile) -> dict[str, int]:
        rate = min(_AIR_RATES, key=lambda rate: abs(rate - profile.air_rate))
        timing = {"BD": profile.baud, "PK": profile.packet_size, "RO": round(profile.packet_timeout * 1000)}
        return {**timing, "DR": _AIR_RATES.index(rate) + 1, "CH": 5, "CN": 0, "CS": 200, "PL": 8, "ID": 0x5AA5, "EE": 0}

    def _profile_for(self, registers: dict[str, int]) -> Profile:
        return dataclasses.replace(
            self.profile,
            baud=registers["BD"],
            packet_size=registers["PK"],
            packet_timeout=registers["RO"] / 1000,
            air_rate=_AIR_RATES[registers["DR"] - 1],
        )

    def _hears(self, packet: Packet) -> bool:
        return len(packet.data) <= self.profile.packet_size and self._tuning == self.peer._tuning

    def _reply(self, *lines: str) -> None:
        self._idle.set(self.clock.now + _IDLE_EXIT)
        self.output.push("".join(line + "\r" for line in lines).encode())

    def _leave(self) -> None:
        self._idle.cancel()
        super()._leave()

    def _type(self, character: str) -> None:
        if character != "\r":
            self._typed = self._typed[-40:] + character.upper()
            return
        line, self._typed = self._typed, ""
        self.commands.append(line)
        self._reply(*self._run(line))
        if line == "ATDN":
            self._leave()
        elif line == "ATAC":
            self.clock.at(self.output.idle_at + 0.001, self._apply)  # it answers at the old baud

    def _run(self, line: str) -> list[str]:
        if line == "ATWR":
            self.saved = dict(self.registers)
        if line in ("AT", "ATAC", "ATWR", "ATDN"):
            return ["OK"]
        if line == "ATVR":
            firmware = "0.41" if self.saved["RO"] == 100 else "0.95"
            return [f"{firmware} {'USB' if self.usb else 'UART'}SRF", "OK"]
        match = re.fullmatch("AT([A-Z]{2}) ?([0-9A-F]*)", line)
        if not match or match[1] not in _RANGES or (self.usb and match[1] == "BD"):
            return ["ERR"]
        name, digits = match.groups()
        if not digits:
            return [f"{self.registers[name]:0{2 if name == 'PK' else 1}X}", "OK"]
        if int(digits, 16) not in _RANGES[name]:
            return ["ERR"]
        self.registers[name] = int(digits, 16)
        return ["OK"]
