"""RTK corrections, the MAVLink signing key, and the autopilot's own logs."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from mavsec import files
from mavsec.autopilot_log.notes import Notes
from mavsec.config.secrets import Secrets
from mavsec.errors import MavsecError
from mavsec.operations import companion
from mavsec.operations.settings import Plan
from mavsec.rtk.ntrip import Mount
from mavsec.system import disk
from mavsec.tlog.folder import AUTOPILOT, list_logs
from mavsec.web.ranges import send_range
from mavsec.web.refusals import Refusal, beside
from mavsec.web.routes.common import Body, Outcome, Short, SiteOf, attachment
from mavsec.web.site import Site

router = APIRouter(prefix="/api", tags=["corrections and the autopilot's log"])


class Source(Body):
    source: Short | None = Field(default=None, description="As `rtk.source`. Null switches corrections off.")
    user: Short | None = None
    password: Short | None = Field(default=None, description="Null keeps the stored one. It can never be read back.")
    send_position: bool = False


class Search(Body):
    caster: Short
    near: Short | None = Field(default=None, description="Latitude and longitude. Default: where the vehicle is.")


class Signing(Body):
    passphrase: Short = Field(description="As it was typed into the ground station, or the key in hexadecimal.")


class AutopilotLog(BaseModel):
    name: str
    size: int
    recording: bool = Field(description="The gateway is still writing it.")
    gaps: int | None = Field(description="Places at which data is missing. Null if that record is damaged.")
    skipped: int = Field(description="Single messages that the autopilot says it could not log.")
    cut: bool = Field(description="It ends while the vehicle was armed.")


@router.put("/rtk")
def use_source(body: Source, site: SiteOf) -> Plan:
    return companion.use_source(site.settings, body.source, body.user, body.password, body.send_position, on_trial=True)


@router.post("/rtk/mounts")
def list_mounts(body: Search, site: SiteOf) -> list[Mount]:
    """A caster's mount points with RTCM 3, nearest first. The caster is not told the position."""
    return companion.list_mounts(site.file.path, body.caster, body.near)


@router.put("/signing-key")
def store_signing_key(body: Signing, site: SiteOf) -> Outcome:
    """For the gateway's own frames to an autopilot that signs."""
    with beside("passphrase"):
        companion.set_signing_key(site.file.path, body.passphrase)
    return Outcome(message="The key is stored.")


@router.delete("/signing-key")
def forget_signing_key(site: SiteOf) -> Outcome:
    companion.set_signing_key(site.file.path, None)
    return Outcome(message="The key is deleted.")


@router.get("/autopilot-logs")
def list_autopilot_logs(site: SiteOf) -> list[AutopilotLog]:
    """Newest first."""
    found, status = [], site.monitor.snapshot.status
    report = status["autopilot_log"] if status else None
    current = Path(report["file"]).name if report and report["file"] else None
    for path in reversed(_logs(site)):
        notes, recording = Notes.load(path), path.name == current
        with suppress(FileNotFoundError):
            found.append(
                AutopilotLog(
                    name=path.name,
                    size=path.stat().st_size,
                    recording=recording,
                    gaps=notes.gaps if notes else None,
                    skipped=notes.skipped if notes else 0,
                    cut=bool(notes and notes.in_flight and not recording),
                )
            )
    return found


@router.get("/autopilot-logs/{name}", response_class=Response)
def download_autopilot_log(name: str, request: Request, site: SiteOf) -> Response:
    """A `Range` header resumes a download."""
    for path in _logs(site):
        if path.name == name:
            with files.explained("read", path):
                file = disk.open_unless_link(path)
            return send_range(request, file, os.fstat(file.fileno()), attachment(name))
    raise Refusal("not_found", "there is no such log; the oldest are deleted to make room")


def live_context(site: Site) -> dict[str, Any]:
    """For `live/companion.html`."""
    config, status = site.file.read().config, site.monitor.snapshot.status
    try:
        logs: list[AutopilotLog] | str = list_autopilot_logs(site)
    except MavsecError as error:
        logs = str(error)
    return {
        "rtk": status and status["rtk"],
        "autopilot_log": status and status["autopilot_log"],
        "autopilot_logs": logs,
        "keeps_autopilot_logs": config.tlog.autopilot is not None,
        "has_signing_key": Secrets.load(site.file.path).signing_key is not None,
    }


def _logs(site: Site) -> list[Path]:
    """Never a link, which could lead to the keys."""
    folder = site.file.logs_folder()
    with files.explained("read", folder or ""), suppress(FileNotFoundError):
        return (
            [path for path in list_logs(folder, AUTOPILOT) if not path.is_symlink() and path.is_file()]
            if folder
            else []
        )
    return []
