"""The login form, which works without scripts."""

import asyncio
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from mavsec.operations import access
from mavsec.web.guard import PAGES
from mavsec.web.refusals import Refusal, invalid
from mavsec.web.routes.common import SiteOf, address_of
from mavsec.web.sessions import LIFETIME
from mavsec.web.site import Site
from mavsec.web.views.rendering import render

router = APIRouter(include_in_schema=False)

_REFUSAL_DELAY = 0.5
"""With the limit on connections, this bounds the CPU that a flood can take."""


@router.get("/login")
async def form(site: SiteOf, code: str = "") -> Response:
    """The link that `mavsec ground` opens brings the one-time code."""
    return _form(site, code=code)


@router.post("/login")
async def log_in(request: Request, site: SiteOf) -> Response:
    fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
    password = fields.get("password", "")
    try:
        if access.has_password(site.folder):
            cookie = await site.sessions.log_in(address_of(request), password)
        elif password != fields.get("again"):
            raise invalid("again", "the two passwords differ")
        else:
            cookie = await site.sessions.claim(address_of(request), fields.get("code", ""), password)
    except Refusal as refusal:
        if refusal.code == "throttled":
            await asyncio.sleep(_REFUSAL_DELAY)
        return _form(site, refusal, fields.get("code", ""))
    response = RedirectResponse(_destination(request, site), 303)
    set_cookie(response, site, cookie)
    return response


def set_cookie(response: Response, site: Site, cookie: str) -> None:
    response.set_cookie(site.cookie_name, cookie, LIFETIME, secure=site.secure, httponly=True, samesite="strict")


def _destination(request: Request, site: Site) -> str:
    wanted, config = request.query_params.get("next", ""), site.file.read().config
    if wanted.partition("?")[0] in PAGES:
        return wanted
    return "/" if config.radio or config.endpoint else "/setup"


def _form(site: Site, refusal: Refusal | None = None, code: str = "") -> Response:
    first = not access.has_password(site.folder)
    page = render("login.html", first=first, appliance=site.appliance, refusal=refusal, code=code, access=access)
    if refusal is None:
        return HTMLResponse(page)
    return HTMLResponse(page, 429 if refusal.code == "throttled" else 401, refusal.headers)
