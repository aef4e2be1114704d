"""The figures that the firmware's and the accelerator's own benchmarks have left, as tables."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mavsec.errors import MavsecError
from mavsec.files import read_limited
from rfbench.results import Recorder, Table, figure, key

_CHIPS = ("cortex-m4", "atmega2560")


def _firmware(found: Any) -> Table:
    chips = [chip for chip in _CHIPS if chip in found]
    table = Table(
        name="firmware",
        title="The coprocessor's firmware",
        source="simulated",
        method=" ".join(f"{chip}: {found['method'][chip]}" for chip in chips),
        columns=[
            key("chip", "Chip"),
            key("operation", "Operation"),
            figure("cycles", "Cycles"),
            figure("paper_cycles", "The papers' cycles"),
        ],
    )
    for chip in chips:
        for operation, paper in found["paper"][chip].items():
            table.add(chip=chip, operation=operation, cycles=found[chip].get(operation), paper_cycles=paper)
    return table


def _accelerator(found: Any) -> Table:
    labels = list(dict.fromkeys(label for row in found["rows"] for label in row))
    names = {label: f"accelerator_{index}" for index, label in enumerate(labels)}
    columns = [key(name, label) for label, name in names.items()]
    table = Table(name="accelerator", title=found["title"], source="simulated", method=found["method"], columns=columns)
    for row in found["rows"]:
        table.add(**{names[label]: cell for label, cell in row.items()})
    return table


def include(record: Recorder, folder: Path) -> None:
    readers: list[tuple[str, str, Callable[[Any], Table]]] = [
        ("firmware", "mcu.json", _firmware),
        ("accelerator", "fpga.json", _accelerator),
    ]
    for device, name, read in readers:
        if not (folder / name).exists():
            record.say(f"The {device}'s figures are left out: its benchmark has not written {folder / name}.")
            continue
        try:
            table = read(json.loads(read_limited(folder / name, 1 << 20)))
            record.table(Table.model_validate(table.model_dump(warnings=False)))
        except (MavsecError, ValueError, LookupError, TypeError, AttributeError):
            record.say(f"The {device}'s figures are left out: {folder / name} is damaged; run its benchmark again.")
