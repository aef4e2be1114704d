"""Support bundles, which hold no key, password or token."""

import dataclasses
import json
import platform
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import tomlkit

from mavsec import doctor
from mavsec.config import Config
from mavsec.config.problems import holds_login
from mavsec.operations.backups import SETTINGS, zipped
from mavsec.operations.config_file import Saved
from mavsec.web.site import Site

VERSION = 1

_HEADING = re.compile(r"\s*\[+\s*[\w.]*\s*\]*")
_SETTING = re.compile(r"""\s*([\w.-]+)\s*=((?:[^#"']|"[^"#]*"?|'[^'#]*'?)*)""")
_WITHHELD = "(withheld)"


def support_bundle(site: Site) -> bytes:
    """The settings go without their comments, where people keep passwords."""
    saved, snapshot = site.file.read(), site.monitor.snapshot
    about = {"format": "mavsec support bundle", "version": VERSION, "python": platform.python_version()}
    about |= {"mavsec": version("mavsec"), "system": platform.platform()}
    mistakes = [{"line": each.line} for each in saved.error.problems] if saved.error else []
    status = snapshot.status | {"obstacles": []} if snapshot.status and saved.error else snapshot.status

    def shareable(findings: list[doctor.Finding]) -> list[doctor.Finding]:
        others = (each for each in findings if each.code != "bad_settings" or not saved.error)
        return list(dict.fromkeys([*_mistakes(saved), *others]))

    verdict, examined = snapshot.verdict, doctor.examine(saved.config, snapshot.status)
    reports: dict[str, Any] = {
        "about": about | {"mistakes_in_settings": mistakes},
        "status": status,
        "doctor": [dataclasses.asdict(each) for each in shareable([*examined, *verdict.findings])],
        "preflight": dataclasses.asdict(dataclasses.replace(verdict, findings=shareable(verdict.findings))),
        "history": {name: list(map(dataclasses.asdict, points)) for name, points in snapshot.history.items()},
    }
    texts = {f"{name}.json": json.dumps(report, indent=2) for name, report in reports.items()}
    settings = _shareable(saved.text if saved.error else tomlkit.dumps(saved.tables or {}), damaged=bool(saved.error))
    return zipped({**texts, SETTINGS: settings, "gateway.log": site.journal.text()})


def _shareable(text: str, damaged: bool) -> str:
    """Line for line. In a damaged file anything may be a password, so only the values of known settings stay."""
    public, lines = _public_settings(), []
    for line in text.split("\n"):
        if setting := _SETTING.match(line):
            known = setting[1].rpartition(".")[2] in public and not holds_login(line)
            value = (setting[2] if damaged else line.partition("=")[2]).strip()
            shown = (known if damaged else not _is_secret(line.partition("=")[0])) and not _is_secret(value)
            lines.append(f"{setting[1]} = " + (value if shown else f'"{_WITHHELD}"'))
        elif heading := _HEADING.match(line):
            lines.append(heading[0] if damaged else line)
        else:
            lines.append(line if not damaged else f"# {_WITHHELD}" if line.partition("#")[0].strip() else "")
    return "\n".join(lines)


def _mistakes(saved: Saved) -> Iterator[doctor.Finding]:
    """A message may quote its line, so it stays only where that line does."""
    shown = _shareable(saved.text, damaged=True).split("\n")
    for problem in saved.error.problems if saved.error else ():
        line = shown[problem.line - 1] if problem.line and problem.line <= len(shown) else ""
        secret = _WITHHELD in line or _is_secret(problem.key or "") or "@" in problem.message
        message = "it is not valid" if secret and problem.key else problem.message
        cause = ": ".join(filter(None, (f"line {problem.line}" if problem.line else "", problem.key, message)))
        yield doctor.Finding("bad_settings", "settings file", cause, "mend the settings file")


def _public_settings() -> set[str]:
    schema = Config.model_json_schema()
    names = {name for table in (schema, *schema["$defs"].values()) for name in table.get("properties", ())}
    return {name for name in names if not _is_secret(name)} - {"user"}  # where people add their password


def _is_secret(name: str) -> bool:
    return "password" in name.lower()
