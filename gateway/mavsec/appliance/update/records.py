"""What the updater stores. The releases on both sides of an update read it, so unknown keys are passed over."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from mavsec import files
from mavsec.appliance.layout import Layout
from mavsec.appliance.update.release import NO_KEY, Release
from mavsec.errors import MavsecError

VERSION = 1


@dataclass
class _Stored:
    @classmethod
    def load(cls, path: Path) -> Self:
        """A missing or damaged file gives the defaults: which root starts is in config.txt, and never here."""
        blank = cls()
        with suppress(MavsecError, ValueError, LookupError, TypeError):
            stored: dict[str, Any] = json.loads(files.read_limited(path, 1 << 16))
            known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
            if stored["version"] == VERSION and all(type(known[name]) is type(getattr(blank, name)) for name in known):
                return cls(**known)
        return blank

    def save(self, path: Path) -> None:
        with files.explained("write", path):
            files.write_atomic(path, json.dumps({"version": VERSION, **asdict(self)}, indent=2).encode() + b"\n")


@dataclass
class Record(_Stored):
    """On the data partition."""

    roots: dict[str, str] = field(default_factory=dict)
    """The version in each root that has been kept once, and is still whole."""
    stage: str = ""
    """How far the attempt got: `copying`, `restarting` or `trial`. Empty if there is none."""
    target: str = ""
    target_version: str = ""
    working: list[str] = field(default_factory=list)
    """What worked before the restart, and must work again."""
    cause: str = ""
    """Why the trial was given up."""
    outcome: str = ""
    failed: bool = False
    dismissed: bool = False

    def conclude(self, outcome: str, *, failed: bool) -> None:
        self.stage, self.cause, self.working = "", "", []
        self.outcome, self.failed, self.dismissed = outcome, failed, False

    def keep(self) -> None:
        self.roots[self.target] = self.target_version
        self.conclude(f"Version {self.target_version} passed its trial, and is kept.", failed=False)


@dataclass
class Job(_Stored):
    """In /run, from the request until mavsec-update.service ends."""

    source: str = "upload"
    """`upload`, `card`, or `spare` for going back."""
    allow_older: bool = False
    percent: int = 0


class Software(TypedDict):
    version: str
    previous: str | None
    """The version that going back leads to."""
    unable: str | None
    """Why this image takes no updates."""
    phase: Literal["idle", "installing", "restarting", "trial"]
    percent: int
    outcome: str | None
    """How the last attempt ended, until that is dismissed."""
    failed: bool


def software(layout: Layout) -> Software:
    # The job first: it outlasts the record's last change, so no moment between the two looks idle.
    percent = Job.load(layout.update_job).percent if layout.update_job.exists() else None
    release, record = Release.running(layout.top), Record.load(layout.update_record)
    phase: Literal["idle", "installing", "restarting", "trial"] = "idle" if percent is None else "installing"
    if record.stage in ("restarting", "trial"):
        phase = "trial" if record.stage == "trial" else "restarting"
    return {
        "version": release.version,
        "previous": record.roots.get(release.spare),
        "unable": None if release.has_key else NO_KEY,
        "phase": phase,
        "percent": percent or 0,
        "outcome": None if record.dismissed or phase != "idle" else record.outcome or None,
        "failed": record.failed,
    }


def require_ready(now: Software, *, going_back: bool) -> None:
    if now["phase"] == "trial":
        raise MavsecError("this version is on trial; wait for the result, or reboot to return to the one before")
    if now["phase"] != "idle":
        raise MavsecError("an update is being installed; wait for it")
    if going_back and not now["previous"]:
        raise MavsecError("this card holds no other version to go back to")
    if not going_back and now["unable"]:
        raise MavsecError(now["unable"])
