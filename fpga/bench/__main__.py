"""Writes build/bench/fpga.json, and fails if a figure misses its limit. The argument is nextpnr's report."""

import json
import random
import sys
from pathlib import Path
from typing import Any

from rich import print as show
from rich.table import Table

from fpga.bench import cycles, host, reports
from fpga.sim import BUILD
from mavsec.offload.checks import AAD, PLAINTEXT

AT_MOST = {"core_cycles": 87, "core_luts": 2908, "bram": 0, "dsp": 0, "soc_cycles": 874}
AT_LEAST = {"fmax_mhz": 50}
PAPER = {"core_cycles": 874, "core_luts": 2908, "total_luts": 2908, "bram": 0, "dsp": 0, "fmax_mhz": 44}
METHOD = (
    "Cycles are from Verilator; a frame is 48 bytes with 28 of associated data, and a record 482 with 2. "
    "Area is from Yosys's synth_xilinx, with inverters and LUTs used as memory counted; the paper's is from Vivado. "
    "The clock is nextpnr's, for the whole SoC on a ULX3S. Nothing ran on hardware."
)


def measure(placement: Path) -> list[tuple[str, str, float]]:
    full = random.Random(0).randbytes(482)
    frame, record = cycles.of_core(AAD, PLAINTEXT), cycles.of_core(b"\0\0", full)
    soc_frame, soc_record = cycles.of_firmware(AAD, PLAINTEXT), cycles.of_firmware(b"\0\0", full)
    core, total = reports.area(BUILD / "gcm_core.json"), reports.area(BUILD / "gcm_spi.json")
    placed = reports.placed(placement)
    return [
        ("core_cycles", "Core: seal a frame, key loaded", frame.seal),
        ("core_cycles_other_key", "Core: the same after a frame under another key", frame.seal_after_other_key),
        ("core_cycles_new_key", "Core: expand a new key, and seal a frame", frame.load_key + frame.seal),
        ("core_cycles_open", "Core: open a frame", frame.open),
        ("core_cycles_record", "Core: seal a record", record.seal),
        ("core_cycles_record_open", "Core: open a record", record.open),
        ("soc_cycles", "Firmware: seal a frame, copying included", soc_frame.seal),
        ("soc_cycles_cold", "Firmware: the same with nothing in the caches", soc_frame.first_seal),
        ("soc_cycles_new_key", "Firmware: load a new key, and seal a frame", soc_frame.load_key + soc_frame.seal),
        ("soc_cycles_open", "Firmware: open a frame", soc_frame.open),
        ("soc_cycles_record", "Firmware: seal a record", soc_record.seal),
        ("c_cycles", "C on the same CPU: seal a frame", soc_frame.soft_seal),
        ("c_cycles_new_key", "C: expand a new key, and seal a frame", soc_frame.soft_load_key + soc_frame.soft_seal),
        ("c_cycles_record", "C: seal a record", soc_record.soft_seal),
        ("core_luts", "LUTs of the core, with four keys", core.luts),
        ("total_luts", "LUTs with SPI and both buffers", total.luts),
        ("total_flip_flops", "Flip-flops with SPI and both buffers", total.flip_flops),
        ("bram", "Block RAMs of the core", core.bram),
        ("total_bram", "Block RAMs with SPI and both buffers", total.bram),
        ("dsp", "DSP slices of the core", core.dsp),
        ("fmax_mhz", "Highest clock of the SoC, MHz", placed.fmax_mhz),
        ("soc_lut4", "Logic cells of the SoC on the ECP5", placed.used["TRELLIS_COMB"]),
        ("soc_bram", "Block RAMs of the SoC on the ECP5", placed.used["DP16KD"]),
        ("host_us_record", "This host: seal a record in software, µs of CPU", host.in_software(full)),
        ("serial_us_record", "A record's request and reply at 3 Mbaud, µs", host.on_the_line(full)),
    ]


def misses(figures: dict[str, Any]) -> list[str]:
    return [f"{key} is {figures[key]}, over {limit}" for key, limit in AT_MOST.items() if figures[key] > limit] + [
        f"{key} is {figures[key]}, under {limit}" for key, limit in AT_LEAST.items() if figures[key] < limit
    ]


def main() -> None:
    measured = measure(Path(sys.argv[1]))
    rows = [
        {"Key": key, "Figure": label, "Measured": value, "Paper": PAPER.get(key, "")} for key, label, value in measured
    ]
    result: dict[str, Any] = {"version": 1, "title": "The AES-256-GCM accelerator", "method": METHOD, "rows": rows}
    result |= {key: value for key, _, value in measured}
    path = BUILD.parent / "bench" / "fpga.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(result, indent=2) + "\n")

    table = Table(*rows[0], caption=METHOD)
    for row in rows:
        table.add_row(*map(str, row.values()))
    show(table)
    if missed := misses(result):
        sys.exit(f"falls short: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
