"""One board, as a process that is stepped through time. `make board-emulators` builds both kinds.

order    until:64 | budget:32 | flags:32 | two sizes:32 | the radio's bytes | the port's
report   instructions:64 | stalls:64 | two bauds:32 | light, overruns, stack:32 | two sizes:32 | 0:32 | the bytes
"""

import os
import struct
import subprocess
from contextlib import suppress
from enum import IntEnum, IntFlag
from pathlib import Path
from typing import Literal, NamedTuple, Self

from mavsec.board import uf2
from mavsec.errors import MavsecError

Kind = Literal["rp2350", "host"]

_ROOT = Path(__file__).resolve().parents[3]
_BUILT = _ROOT / "build/board"
_ORDER, _REPORT = struct.Struct("<q4I"), struct.Struct("<2Q7I4x")
_FLASH_SIZE = uf2.PROVISION_AT + 5 * uf2.SECTOR
_RESTARTS, _POWER_CUT, _WATCHDOG_BIT = 20, 21, 22


class Cause(IntEnum):
    POWERED_ON = 0
    BROWNED_OUT = 1
    WATCHDOG_BIT = 2


class Flags(IntFlag):
    STATION_READS = 1
    NOISE_STUCK = 2
    HUNG = 4
    """The processor stands still. This and the next two are the RP2350's alone."""
    INSTANT = 8
    """Instructions and bytes take no time, as on the host."""
    COUNT_CACHE = 16
    """Misses of the flash's cache take their time too."""


class Figures(NamedTuple):
    instructions: int = 0
    stalls: int = 0
    """Cycles spent waiting for the flash."""
    radio_baud: int = 0
    port_baud: int = 0
    """0 for USB."""
    light: int = 0
    """1: the plain LED's pin is high. 2: it is low. 4: the WS2812 is lit."""
    overruns: int = 0
    stack: int = 0


class Board:
    """Its noise source gives the same at every start, unless `noise` is changed."""

    def __init__(self, kind: Kind, folder: Path, file: bytes) -> None:
        needed = _BUILT / ("host-gateway" if kind == "host" else "node_modules/rp2350js")
        if not needed.exists():
            raise MavsecError("the board's emulator is not built; run `make board-emulators` in a checkout of mavsec")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.kind, self.flash = kind, folder / "flash.bin"
        self.flags, self.figures, self.noise = Flags.STATION_READS, Figures(), 1
        self._process: subprocess.Popen[bytes] | None = None
        self._started: float | None = None
        self.flash.write_bytes(b"\xff" * _FLASH_SIZE)
        self.drop(file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.power_off()

    @property
    def powered(self) -> bool:
        return self._process is not None

    def drop(self, file: bytes) -> None:
        """Does what the boot ROM's drive does: erases the sectors that the file touches, writes it, and restarts."""
        self.power_off()
        flash, pages = bytearray(self.flash.read_bytes()), uf2.unpack(file)
        for sector in {at - at % uf2.SECTOR for at in pages}:
            flash[sector : sector + uf2.SECTOR] = b"\xff" * uf2.SECTOR
        for at, page in pages.items():
            flash[at : at + len(page)] = page
        self.flash.write_bytes(flash)
        self.reset()

    def reset(self, cause: Cause = Cause.POWERED_ON, cut: int = 0) -> None:
        """With `cut`, the power fails as that byte of the flash is changed, counted from 1."""
        self.power_off()
        emulator = ["node", str(_ROOT / "mcu-firmware/emulator/rp2350/main.js")]
        program = [str(_BUILT / "host-gateway")] if self.kind == "host" else emulator
        self._process = subprocess.Popen(
            [*program, str(self.flash), str(int(cause)), str(self.noise), str(cut)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"NODE_PATH": str(_BUILT / "node_modules"), "ASAN_OPTIONS": "detect_leaks=0"},
            process_group=0,
        )

    def power_off(self) -> None:
        if process := self._process:
            with suppress(BrokenPipeError), process:
                process.kill()
        self._process = self._started = None

    def step(self, start: float, end: float, radio: bytes, port: bytes, budget: int = 0) -> tuple[bytes, bytes]:
        """Runs from `start`, when these bytes begin to arrive, to `end`. Returns those for the radio and the port.

        With a `budget` of instructions, a chip that needs more is slow instead of late, and its FIFOs are bottomless.
        """
        if not (process := self._process):
            return b"", b""
        assert process.stdin and process.stdout
        self._started = start if self._started is None else self._started
        until = round((end - self._started) * 1e6)
        with suppress(BrokenPipeError):
            process.stdin.write(_ORDER.pack(until, budget, self.flags, len(radio), len(port)) + radio + port)
            process.stdin.flush()
        if report := process.stdout.read(_REPORT.size):
            *figures, to_radio, to_port = _REPORT.unpack(report)
            self.figures = Figures(*figures)
            return process.stdout.read(to_radio), process.stdout.read(to_port)
        if (code := process.wait()) == _POWER_CUT:
            self.power_off()
        elif code in (_RESTARTS, _WATCHDOG_BIT):
            self.flags &= ~Flags.HUNG
            self.reset(Cause.WATCHDOG_BIT if code == _WATCHDOG_BIT else Cause.POWERED_ON)
        else:
            raise MavsecError(f"the board's emulator failed with status {code}")
        return b"", b""
