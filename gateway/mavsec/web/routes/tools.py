"""Logs, the support bundle and bench runs."""

import os
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from mavsec import files, sealing
from mavsec.keys import Recipient
from mavsec.system import disk
from mavsec.tlog.folder import list_logs
from mavsec.web import archives
from mavsec.web.bench import BenchState, FileName
from mavsec.web.refusals import Refusal, invalid
from mavsec.web.routes.common import Body, Forceable, Outcome, Short, SiteOf, Upload, download
from mavsec.web.routes.files import send_file
from mavsec.web.site import Site

router = APIRouter(prefix="/api", tags=["tools"])


class Tlog(BaseModel):
    name: str
    size: int
    recording: bool = Field(description="The gateway is still writing it.")


class Sealing(Body):
    key: Upload = Field(description="A sealing key's public half.")


class BenchRequest(Forceable):
    radio: Short | None = None
    seconds: int = Field(default=20, ge=5, le=300)


@router.get("/log", response_class=Response)
def download_log(site: SiteOf) -> Response:
    """The gateway's log, as far as the page has seen it."""
    return download("gateway.log", site.journal.text())


@router.get("/tlogs")
def list_tlogs(site: SiteOf) -> list[Tlog]:
    """Newest first."""
    found, status = [], site.monitor.snapshot.status
    current = {Path(file).name for file in status["tlog"]["files"]} if status and status["tlog"] else set()
    for path in reversed(_tlogs(site)):
        with suppress(FileNotFoundError):
            found.append(Tlog(name=path.name, size=path.stat().st_size, recording=path.name in current))
    return found


@router.get("/tlogs/{name}", response_class=Response)
def download_tlog(name: str, site: SiteOf) -> Response:
    for path in _tlogs(site):
        if path.name == name:
            with files.explained("read", path):
                file = disk.open_unless_link(path)
            return send_file(name, file, os.fstat(file.fileno()).st_size)
    raise Refusal("not_found", "there is no such log; the oldest are deleted to make room")


@router.post("/tlog-key")
def seal_tlogs(body: Sealing, site: SiteOf) -> Outcome:
    """Stores a public sealing key beside the settings, and sets `tlog.seal_to`."""
    recipient, node, saved = body.key.read("key", Recipient.from_bytes), site.node(), site.file.read()
    if node and (fault := sealing.recipient_fault(recipient, node)):
        raise invalid("key", fault)
    site.settings.require_settled()
    path = site.file.path.with_name(f"seal-{recipient.certificate.node_id:08x}.pub")
    tables = saved.tables or {}
    text = site.settings.text_for(saved.revision, tables | {"tlog": tables.get("tlog", {}) | {"seal_to": path.name}})
    with files.explained("write", path):
        files.write_atomic(path, recipient.to_bytes(), mode=files.PUBLIC)
    plan = site.settings.save(saved.revision, text, force=False)
    return Outcome(message=f"New logs are sealed for {recipient.name}.", notes=plan.notes)


@router.get("/support", response_class=Response)
def download_support_bundle(site: SiteOf) -> Response:
    """Status, findings, settings and log, as a zip file. It holds no key, password, token or position."""
    return download("mavsec-support.zip", archives.support_bundle(site))


@router.get("/bench")
def read_bench(site: SiteOf) -> BenchState:
    return site.bench.state()


@router.post("/bench")
def start_bench(body: BenchRequest, site: SiteOf) -> Outcome:
    """Measures the live link, with probes that the far gateway echoes."""
    site.bench.start(body.radio, body.seconds, body.force)
    return Outcome(message="The bench run has started.")


@router.delete("/bench")
def stop_bench(site: SiteOf) -> Outcome:
    site.bench.stop()
    return Outcome(message="Stopped. The results so far are kept.")


@router.get("/bench/{name}", response_class=Response)
def download_bench_file(name: FileName, site: SiteOf) -> Response:
    return download(name, site.bench.read(name))


def _tlogs(site: Site) -> list[Path]:
    """Never a link, which could lead to the keys."""
    with files.explained("read", folder := site.logs_folder), suppress(FileNotFoundError):
        return [path for path in list_logs(folder) if path.is_file() and not path.is_symlink()]
    return []
