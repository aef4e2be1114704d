"""What monitoring reads."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from mavsec import doctor
from mavsec.control import Client
from mavsec.doctor import Finding, Verdict
from mavsec.web import metrics
from mavsec.web.monitor import Snapshot
from mavsec.web.routes.common import Forceable, Outcome, SiteOf
from mavsec.web.site import Site

router = APIRouter(tags=["status"])


@router.get("/healthz", response_class=PlainTextResponse)
async def health() -> str:
    """Says only that the page runs, since anyone may ask."""
    return "ok\n"


@router.get("/api/status")
async def read_status(site: SiteOf) -> dict[str, Any]:
    """`running`, `fit`, and while the gateway runs all that `mavsec status --json` prints. Renewed each second."""
    snapshot = site.monitor.snapshot
    return {**(snapshot.status or {}), "running": snapshot.status is not None, "fit": snapshot.fit}


@router.get("/api/doctor")
def run_doctor(site: SiteOf) -> list[Finding]:
    """What is wrong, and the cure. With the gateway stopped, it also tries the devices."""
    saved, snapshot = site.file.read(), _with_air_end(site)
    if saved.error:
        raise saved.error
    if snapshot.status or any(finding.code == "not_answering" for finding in snapshot.verdict.findings):
        return [finding for finding in snapshot.verdict.findings if finding.code != "no_radio"]
    return doctor.examine(saved.config, None)


@router.get("/api/preflight")
def run_preflight(site: SiteOf) -> Verdict:
    """The margins over the last 10 s. Unless a vehicle is armed, a ground end also asks its air ends."""
    snapshot = _with_air_end(site)
    margins = [replace(each, measured=each.measured and round(each.measured, 2)) for each in snapshot.verdict.margins]
    return Verdict(snapshot.fit, margins, snapshot.verdict.findings)


@router.post("/api/vehicles/{system}/dismiss")
def dismiss_vehicle(system: int, body: Forceable, site: SiteOf) -> Outcome:
    """Has the gateway forget a vehicle that has gone."""
    with Client(site.file.path) as gateway:
        gateway.dismiss(system, body.force)
    site.monitor.await_sample()
    return Outcome(message="The vehicle is forgotten until it is heard again.")


@router.get("/metrics", response_class=PlainTextResponse)
async def read_metrics(site: SiteOf) -> Response:
    """For Prometheus."""
    return Response(metrics.render(site.monitor.snapshot), media_type=metrics.CONTENT_TYPE)


def _with_air_end(site: Site) -> Snapshot:
    if site.air.wait(site.monitor.snapshot.status):
        site.monitor.await_sample()  # which holds the answer
    return site.monitor.snapshot
