"""Counts the firmware's cycles on both chips, and writes build/bench/mcu.json. Run it as `python -m bench.mcu`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from mavsec.mcu import Chip, run_selftest
from rfbench.mcu import EmulatedChip
from tools.probe import open_probe
from tools.probe.workload import PAPER, Workload

RESULT = Path("build/bench/mcu.json")
FIRMWARE = Path("build/firmware")
METHOD = {
    "cortex-m4": "modelled: the compiled code in Unicorn with a cost for each instruction, without flash wait states",
    "atmega2560": "counted: the compiled code in simavr, which is exact to the cycle",
}
# Volts, amperes and hertz, as the paper has them for E = V I t.
SUPPLY = {"cortex-m4": (3.3, 0.040, 168e6), "atmega2560": (5.0, 0.020, 16e6)}
RAM = {"cortex-m4": 128 * 1024, "atmega2560": 8 * 1024}
# The tool that sizes them, the image for a board, and the image that the emulator runs.
IMAGES = {
    "cortex-m4": ("arm-none-eabi-size", "stm32f405-8mhz.elf", "emulator/qemu.elf"),
    "atmega2560": ("avr-size", "atmega2560.elf", "atmega2560.elf"),
}


def _sizes(tool: str, image: str) -> tuple[int, int]:
    """Bytes of flash, and of RAM for variables."""
    line = subprocess.run([tool, FIRMWARE / image], check=True, capture_output=True, text=True).stdout.splitlines()[1]
    text, data, zeroed = map(int, line.split()[:3])
    return text + data, data + zeroed


def memory(chip: str) -> dict[str, int]:
    """The stack is the firmware's own high-water mark, after an enrolment and the whole self-test."""
    tool, image, emulated_image = IMAGES[chip]
    with tempfile.TemporaryDirectory() as folder, EmulatedChip(chip, Path(folder)) as emulated:
        emulated.enrol()
        with Chip(str(emulated.device)) as firmware:
            list(run_selftest(firmware))
            untouched = firmware.info().ram_untouched
    flash, variables = _sizes(tool, image)
    stack = RAM[chip] - _sizes(tool, emulated_image)[1] - untouched
    return {"flash": flash, "ram": variables, "stack": stack, "ram_free": RAM[chip] - variables - stack}


def measure(chip: str) -> dict[str, Any]:
    probe = open_probe(chip, count_cycles=True)
    workload = Workload(probe, bpv=chip == "cortex-m4")
    workload.renew(seed=1)
    groups = {"paper": workload.paper(), "product": workload.product(), "symmetric": workload.symmetric()}
    probe.machine.close()
    volts, amperes, hertz = SUPPLY[chip]
    energy = {
        row: round(volts * amperes * cycles / hertz * 1e3, 5)
        for rows in groups.values()
        for row, cycles in rows.items()
    }
    return groups | {"energy_mj": energy, "memory_bytes": memory(chip)}


def show(result: dict[str, Any]) -> None:
    table = Table("", "Cortex-M4 (modelled)", "of the paper's", "ATmega2560", "of the paper's", box=None)
    for column in table.columns[1:]:
        column.justify = "right"
    for row in PAPER["cortex-m4"]:
        cells = ((f"{result[chip][row]:,}", f"{result[chip][row] / PAPER[chip][row]:.0%}") for chip in PAPER)
        table.add_row(row, *(cell for pair in cells for cell in pair))
    for group in ("product", "symmetric", "memory_bytes"):
        m4, avr = (result[group][chip] for chip in PAPER)
        for row in m4:
            table.add_row(row, f"{m4[row]:,}", "", f"{avr[row]:,}" if row in avr else "", "")
    Console(width=100).print(table)


def main() -> None:
    measured = {chip: measure(chip) for chip in PAPER}
    result: dict[str, Any] = {chip: groups.pop("paper") for chip, groups in measured.items()}
    result |= {group: {chip: measured[chip][group] for chip in PAPER} for group in measured["cortex-m4"]}
    result |= {"paper": PAPER, "method": METHOD, "modelled": ["cortex-m4"]}
    RESULT.parent.mkdir(parents=True, exist_ok=True)
    RESULT.write_text(json.dumps(result, indent=2) + "\n")
    show(result)
    for chip, allowed in (("cortex-m4", 1), ("atmega2560", 2)):
        if over := [row for row, cycles in PAPER[chip].items() if result[chip][row] > allowed * cycles]:
            sys.exit(f"falls short: {chip} is too slow in: {', '.join(over)}")


if __name__ == "__main__":
    main()
