"""The SiK's command mode. Registers are found by name, since boards number them differently."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from mavsec.radios.models.sik import ECC_PACKET_SIZE, Sik
from mavsec.radios.setup.console import GUARD, CommandError, Console
from mavsec.radios.setup.dialect import Dialect, Report

_REGISTERS = {
    "baud": "SERIAL_SPEED",
    "air_rate": "AIR_SPEED",
    "network_id": "NETID",
    "power_dbm": "TXPOWER",
    "ecc": "ECC",
    "mavlink": "MAVLINK",
    "min_khz": "MIN_FREQ",
    "max_khz": "MAX_FREQ",
    "channels": "NUM_CHANNELS",
}
_IN_THOUSANDS = ("baud", "air_rate")
_BAUDS = (1200, 2400, 4800, 9600, 19_200, 38_400, 57_600, 115_200, 230_400, 460_800, 1_000_000)
_AIR_SPEEDS = (4, 8, 12, 16, 19, 24, 32, 48, 56, 64, 96, 100, 125, 128, 188, 192, 200, 224, 250, 500, 750)
_REBOOT = 1.0
_LOUD_AT_ZERO = re.compile(r"RFD ?900 ?(a|p|plus|\+)(?!\w)", re.IGNORECASE)


class SikDialect(Dialect):
    model = "sik"
    allowed: ClassVar[Mapping[str, Sequence[int]]] = {
        "baud": _BAUDS,
        "air_rate": [speed * 1000 for speed in _AIR_SPEEDS],
        "network_id": range(0x10000),
        "power_dbm": range(31),
        "ecc": (0, 1),
        "mavlink": (0, 1, 2),
        "min_khz": range(414_000, 976_001),
        "max_khz": range(414_000, 976_001),
        "channels": range(1, 52),
    }

    def objection(self, key: str, value: int, version: str) -> str | None:
        if (key, value) == ("power_dbm", 0) and _LOUD_AT_ZERO.search(version):
            return "an RFD900a or RFD900+ would then start at 20 dBm; use 1"
        return None

    def identify(self, console: Console) -> str | None:
        return next((line for line in console.ask("ATI", until=rb"(SiK.*|ERR|ERROR)\r") if "SiK" in line), None)

    def read(self, console: Console, version: str) -> Report:
        registers = self._registers(console)
        settings = {key: registers[name][1] for key, name in _REGISTERS.items() if name in registers}
        settings["baud"] = next((baud for baud in _BAUDS if baud // 1000 == settings["baud"]), console.baud)
        settings["air_rate"] *= 1000
        size = ECC_PACKET_SIZE if settings.get("ecc") else Sik.packet_size
        described = {"baud": console.baud, "packet_size": size, "air_rate": settings["air_rate"]}
        band = (settings["min_khz"], settings["max_khz"]) if {"min_khz", "max_khz"} <= settings.keys() else None
        advice = []
        if settings.get("ecc"):
            advice.append(
                "Error correction, which older firmware comes with, halves the rate: set ecc=0 on both radios."
            )
        return Report(console.port.name, self.model, version, console.baud, settings, described, band, advice)

    def write(self, console: Console, settings: Mapping[str, int]) -> None:
        registers = self._registers(console)
        for key, value in settings.items():
            console.command(f"ATS{registers[_REGISTERS[key]][0]}={value // 1000 if key in _IN_THOUSANDS else value}")
        console.command("AT&W")
        console.ask("ATZ", until=rb"ATZ\r")
        console.listen(_REBOOT)
        console.set_baud(settings.get("baud", console.baud))
        console.listen(GUARD)
        if not console.enter():
            raise CommandError(f"the radio on {console.port.name} did not answer at {console.baud} baud after a reboot")

    def leave(self, console: Console) -> None:
        console.ask("ATO", until=rb"ATO\r")

    def _registers(self, console: Console) -> dict[str, tuple[int, int]]:
        """Each name's number and value."""
        lines = console.ask("ATI5", until=rb"=\d+\r", quiet=0.25 + 640 / console.baud)
        matches = (re.fullmatch(r"S(\d{1,3}): ?(\w+)=(\d{1,10})", line) for line in lines)
        registers = {match[2]: (int(match[1]), int(match[3])) for match in matches if match}
        if not {"SERIAL_SPEED", "AIR_SPEED"} <= registers.keys():
            raise CommandError(f"the radio on {console.port.name} did not answer ATI5")
        return registers
