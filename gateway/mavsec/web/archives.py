"""Support bundles, which hold no key, password or token."""

import dataclasses
import json
import platform
from importlib.metadata import version
from typing import Any

import tomlkit

from mavsec import doctor
from mavsec.operations.backups import SETTINGS, zipped
from mavsec.web.site import Site

VERSION = 1


def support_bundle(site: Site) -> bytes:
    """The settings go without their comments, where people keep passwords."""
    saved, snapshot = site.file.read(), site.monitor.snapshot
    about = {"format": "mavsec support bundle", "version": VERSION, "python": platform.python_version()}
    about |= {"mavsec": version("mavsec"), "system": platform.platform()}
    mistakes = [{"line": each.line} for each in saved.error.problems] if saved.error else []
    reports: dict[str, Any] = {
        "about": about | {"mistakes_in_settings": mistakes},
        "status": snapshot.status,
        "doctor": [dataclasses.asdict(each) for each in doctor.examine(saved.config, snapshot.status)],
        "preflight": snapshot.verdict and dataclasses.asdict(snapshot.verdict),
        "history": {name: list(map(dataclasses.asdict, points)) for name, points in snapshot.history.items()},
    }
    texts = {f"{name}.json": json.dumps(report, indent=2) for name, report in reports.items()}
    return zipped({**texts, SETTINGS: tomlkit.dumps(saved.tables or {}), "gateway.log": site.journal.text()})
