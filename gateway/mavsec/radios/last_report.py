"""All that each radio said when it was last asked, so that its settings can be shown without pausing its link."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.radios.setup import Report

FILE_NAME = "radio-reports.json"
VERSION = 1
_LARGEST_FILE = 1 << 16


def load(state: Path, device: str) -> Report | None:
    with suppress(LookupError, TypeError):
        return Report(**_reports(state)[device])
    return None


def keep(state: Path, report: Report) -> None:
    """A copy that cannot be written is done without."""
    with suppress(OSError, MavsecError), files.locked(state):
        document = {"version": VERSION, "reports": _reports(state) | {report.device: asdict(report)}}
        files.write_atomic(state / FILE_NAME, json.dumps(document).encode(), mode=files.PUBLIC)


def _reports(state: Path) -> dict[str, Any]:
    with suppress(MavsecError, ValueError, LookupError, TypeError):
        document = json.loads(files.read_limited(state / FILE_NAME, _LARGEST_FILE))
        return dict(document["reports"]) if document["version"] == VERSION else {}
    return {}
