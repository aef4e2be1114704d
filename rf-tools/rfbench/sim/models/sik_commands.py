"""The SiK's command mode: an echo, lines that end in CRLF, decimal registers, and no way out but ATO or a reboot."""

import dataclasses
import re

from mavsec.link.profile import Profile
from rfbench.sim.command_mode import CommandRadio

_PACKET, _ECC_PACKET = 250, 118
_LONGEST_LINE = 16
_BAUDS = {baud // 1000: baud for baud in (1200, 2400, 4800, 9600, 19_200, 38_400, 57_600, 115_200, 230_400)}
_AIR_SPEEDS = (2, 4, 8, 16, 19, 24, 32, 48, 64, 96, 128, 192, 250)
_LIMITS = {"AIR_SPEED": 250, "TXPOWER": 20, "ECC": 1, "MAVLINK": 2, "OPPRESEND": 1, "MAX_WINDOW": 131}


class SikCommands(CommandRadio):
    """Registers are numbered in the order of `registers`, so a test can imitate another board by changing it."""

    banner: str

    def _registers_for(self, profile: Profile) -> dict[str, int]:
        ecc = int(profile.packet_size == _ECC_PACKET)
        speeds = {"SERIAL_SPEED": profile.baud // 1000, "AIR_SPEED": round(profile.air_rate * (1 + ecc) / 1000)}
        framing = {"NETID": 25, "TXPOWER": 20, "ECC": ecc, "MAVLINK": 1, "OPPRESEND": 0}
        band = {"MIN_FREQ": 915_000, "MAX_FREQ": 928_000, "NUM_CHANNELS": 50, "DUTY_CYCLE": 100, "LBT_RSSI": 0}
        return {"FORMAT": 26, **speeds, **framing, **band, "MANCHESTER": 0, "RTSCTS": 0, "MAX_WINDOW": 131}

    def _profile_for(self, registers: dict[str, int]) -> Profile:
        return dataclasses.replace(
            self.profile,
            baud=_BAUDS.get(registers["SERIAL_SPEED"], self.profile.baud),
            packet_size=_ECC_PACKET if registers["ECC"] else _PACKET,
            air_rate=registers["AIR_SPEED"] * 1000 / (1 + registers["ECC"]),
        )

    def _reply(self, *lines: str) -> None:
        self.output.push("".join(line + "\r\n" for line in lines).encode())

    def _type(self, character: str) -> None:
        if character == "\r":
            line, self._typed = self._typed, ""
            self.commands.append(line)
            self._reply("", *self._run(line))
        elif len(self._typed) >= _LONGEST_LINE:
            self._leave()  # the firmware's guard against an escape sequence that came by chance
        elif " " <= character <= "~":
            self._typed += character.upper()
            self.output.push(character.upper().encode())

    def _run(self, line: str) -> list[str]:
        match line:
            case "AT":
                return ["OK"]
            case "ATI":
                return [self.banner]
            case "ATI5":
                return [f"S{number}:{name}={value}" for number, (name, value) in enumerate(self.registers.items())]
            case "AT&W":
                self.saved = dict(self.registers)
                return ["OK"]
            case "ATO":
                self._leave()
                return []
            case "ATZ":
                self._leave()
                self.clock.at(self.output.idle_at + 0.05, self.power_cycle)
                return []
        if not line.startswith("AT"):
            return []
        assignment = re.fullmatch(r"ATS(\d+)=(\d+)", line)
        return ["OK" if assignment and self._set(int(assignment[1]), int(assignment[2])) else "ERROR"]

    def _set(self, number: int, value: int) -> bool:
        if not 0 < number < len(self.registers):
            return False
        name = list(self.registers)[number]
        if value > _LIMITS.get(name, value) or (name == "SERIAL_SPEED" and value not in _BAUDS):
            return False
        self.registers[name] = next(speed for speed in _AIR_SPEEDS if speed >= value) if name == "AIR_SPEED" else value
        return True
