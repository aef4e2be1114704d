"""The pages, and the parts of them that are fetched again each second."""

import time
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from mavsec.doctor.paths import in_use
from mavsec.errors import MavsecError
from mavsec.operations.config_file import Saved
from mavsec.operations.troubles import troubles
from mavsec.radios import MODELS, REGIONS
from mavsec.radios.setup.operations import DIALECTS
from mavsec.web import tls
from mavsec.web.bench import links
from mavsec.web.routes import companion, node, tools
from mavsec.web.routes.common import SiteOf
from mavsec.web.site import Site
from mavsec.web.tokens import digest
from mavsec.web.views import air, bench, dashboard, fields
from mavsec.web.views.chain import is_up
from mavsec.web.views.findings import listed
from mavsec.web.views.rendering import render

router = APIRouter(include_in_schema=False)

Context = dict[str, Any]
_WITH_A_VERDICT = ("dashboard", "setup", "tools", "keys")
"""Keys has one on each node's update."""


@router.get("/")
def dashboard_page(request: Request, site: SiteOf) -> Response:
    return _page(request, site, "dashboard", live=dashboard.render_parts(site.monitor.snapshot, site.appliance))


@router.get("/air")
def air_page(request: Request, site: SiteOf, peer: int | None = None, settings: str = "") -> Response:
    return _page(request, site, "air", **air.page(site, peer, settings))


@router.get("/setup")
def setup_page(request: Request, site: SiteOf) -> Response:
    config = site.file.read().config
    context = {
        "models": MODELS,
        "regions": REGIONS,
        "ports": site.radios.ports(),
        "config": config,
        "keys": node.read_keys(site),
    }
    context |= {"log_folder": site.file.setting_for(site.default_logs), "only_role": site.only_role}
    return _page(request, site, "setup", **context, **_link_test(site))


@router.get("/settings")
def settings_page(request: Request, site: SiteOf) -> Response:
    saved = site.file.read()
    hidden = {"web.enabled", *(["web.listen"] if site.fixed_listen else [])}
    return _page(request, site, "settings", form=fields.form(saved, hidden), ports=site.radios.ports())


@router.get("/keys")
def keys_page(request: Request, site: SiteOf) -> Response:
    return _page(request, site, "keys", keys=node.read_keys(site), ports=site.radios.ports(), own=_own(site))


@router.get("/tools")
def tools_page(request: Request, site: SiteOf) -> Response:
    config, report = site.file.read().config, site.radios.report
    return _page(
        request,
        site,
        "tools",
        config=config,
        ports=site.radios.ports(),
        report=report,
        allowed=DIALECTS[report.model].allowed if report else {},
        **_live_tools(site),
    )


@router.get("/system")
def system_page(request: Request, site: SiteOf) -> Response:
    fingerprint = tls.fingerprint(site.folder) if site.secure else None
    return _page(
        request,
        site,
        "system",
        tokens=_or_error(site.tokens.all),
        fingerprint=fingerprint,
        device=site.device.state(fresh=True),
    )


@router.get("/live")
def live_parts(request: Request, site: SiteOf, page: str = "", peer: int | None = None) -> Response:
    frame = _frame(request, site, page)
    parts = render("live/frame.html", **frame)
    if page == "dashboard":
        parts += "".join(dashboard.render_parts(frame["snapshot"], site.appliance))
    elif page == "air":
        parts += render("live/air.html", **air.live(site, peer))
    elif page == "keys":
        parts += render("live/keys.html", rollouts=frame["rollouts"], own=_own(site))
    elif page == "setup":
        parts += render("live/link_test.html", **_link_test(site))
    elif page == "tools":
        context = _live_tools(site)
        parts += render("live/tools.html", **context) + render("live/companion.html", **context)
    return HTMLResponse(parts)


def _page(request: Request, site: Site, name: str, **context: Any) -> Response:
    return HTMLResponse(render(f"{name}.html", page=name, **_frame(request, site, name) | context))


def _frame(request: Request, site: Site, page: str) -> Context:
    """What every page shows."""
    snapshot, device = site.monitor.snapshot, site.device.state()
    saved, trial = _with_trial(site)
    identity = snapshot.status and snapshot.status["node"]
    if page in _WITH_A_VERDICT:
        site.air.want()
    work = site.air_worker.work
    return {
        "is_ground": bool(identity and identity["role"] == "ground"),
        "air_work": work if work and (page == "air" or (work.kind == "change" and work.state != "done")) else None,
        "csrf": request.state.session.csrf,
        "snapshot": snapshot,
        "link": dashboard.link_state(snapshot),
        "troubles": troubles(snapshot.status) if snapshot.status and page == "settings" else [],
        "holds": _holds(site, trial),
        "saved": saved,
        "trial": trial,
        "undone": site.settings.undone,
        "device": device,
        "wifi_kept": site.device.wifi_kept,
        "rollouts": _or_error(site.rollouts.all),
        "stored": digest(
            repr(
                (
                    saved.revision,
                    identity,
                    snapshot.status and list(links(snapshot.status).items()),
                    device and {**device, "trial": None},
                )
            )
        )[:16],
    }


def _holds(site: Site, trial: float | None) -> list[str]:
    """The codes of those refusals whose cause is still there. The page takes any other off."""
    status = site.monitor.snapshot.status
    holds = {
        "not_running": not status,
        "armed": status and status["armed"],
        "no_link link_down": not (status and all(is_up(radio) for radio in in_use(status))),
        "on_trial": trial is not None or site.air_worker.running,
        "busy": (status and status["armed"]) or site.air_worker.running or site.radios.busy or site.bench.running,
        "trouble": status and troubles(status),
    }
    return [codes for codes, held in holds.items() if held]


def _with_trial(site: Site) -> tuple[Saved, float | None]:
    """Of one moment, since the page takes a trial that ends with its revision unchanged for kept."""
    while True:
        saved, trial = site.file.read(), site.settings.seconds_left
        if site.file.read().revision == saved.revision:
            return saved, trial


def _own(site: Site) -> str:
    return own.certificate.fingerprint if (own := site.node()) else ""


def _link_test(site: Site) -> Context:
    snapshot = site.monitor.snapshot
    return dashboard.summary(snapshot) | {"headline": dashboard.link_test(snapshot), "appliance": site.appliance}


def _live_tools(site: Site) -> Context:
    snapshot, run = site.monitor.snapshot, site.bench.state()
    return {
        "appliance": site.appliance,
        "examined": snapshot,
        "found": listed(snapshot.verdict.findings, snapshot.status),
        "age": time.monotonic() - snapshot.time,
        "keeps_tlogs": site.file.logs_folder() is not None,
        "tlogs": _or_error(lambda: tools.list_tlogs(site)),
        "companion": companion.live_context(site),
        "log": site.journal.lines()[-40:],
        "run": run,
        "bench_links": links(snapshot.status) if snapshot.status else {},
        "results": bench.results(run.results),
    }


def _or_error(read: Callable[[], Any]) -> Any:
    """One unreadable thing must not take the whole page with it."""
    try:
        return read()
    except MavsecError as error:
        return str(error)
