"""Puts the routes together, behind the guard."""

import html
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from mavsec.errors import MavsecError
from mavsec.web.guard import Guard
from mavsec.web.refusals import FieldProblem, Refusal, printable
from mavsec.web.routes import (
    account,
    air,
    board,
    companion,
    config,
    coprocessor,
    files,
    fleet,
    login,
    manual,
    node,
    pages,
    radios,
    rollouts,
    status,
    system,
    tools,
    update,
)
from mavsec.web.site import Site

ROUTERS = tuple(
    module.router
    for module in (
        login,
        pages,
        manual,
        status,
        config,
        node,
        coprocessor,
        board,
        fleet,
        rollouts,
        files,
        radios,
        tools,
        companion,
        air,
        system,
        update,
        account,
    )
)
_MAX_PROBLEMS = 20
ROUTES = [route for router in ROUTERS for route in router.routes]
"""Taken as they are: `include_router` would make a copy of each, with its own validators."""


def create_app(site: Site) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False, routes=ROUTES)
    app.state.site = site
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard, site=site)
    for kind in (MavsecError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _answer)
    return app


async def _answer(request: Request, error: Exception) -> Response:
    refusal = _refusal(error)
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        page = f'<!doctype html><html lang="en"><title>mavsec</title><p>{html.escape(printable(str(refusal)))}</p>'
        return HTMLResponse(page + '<a href="/">Dashboard</a>', refusal.status)
    return refusal.response()


def _refusal(error: Exception) -> Refusal:
    if isinstance(error, MavsecError):
        return Refusal.of(error)
    if isinstance(error, RequestValidationError):
        # FastAPI's own answer would repeat the input, which may be a key or a password.
        problems = [
            FieldProblem(
                field=printable(".".join(map(str, each["loc"][1:]))),
                message=printable(each["msg"].removeprefix("Value error, ")),
            )
            for each in error.errors()[:_MAX_PROBLEMS]
        ]
        text = "; ".join(": ".join(filter(None, (each.field, each.message))) for each in problems)
        return Refusal("invalid", text, *problems)
    if isinstance(error, HTTPException):
        refusal = Refusal("not_found" if error.status_code == 404 else "invalid", error.detail)
        refusal.status, refusal.headers = error.status_code, dict(error.headers or {})
        return refusal
    return Refusal("invalid", "the upload was cut off")
