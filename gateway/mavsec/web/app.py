"""Puts the routes together, behind the guard."""

import html
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from mavsec.errors import MavsecError
from mavsec.web.guard import OPEN, Guard
from mavsec.web.refusals import FieldProblem, Refusal, Refused, printable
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


def create_app(site: Site) -> FastAPI:
    refused: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refused, "description": "Refused, with the cause."}}
    app = FastAPI(openapi_url=None, redirect_slashes=False, responses=refused)
    app.state.site = site
    for router in ROUTERS:
        app.include_router(router)
    app.add_api_route("/api/openapi.json", lambda: _describe(app), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard, site=site)
    for kind in (MavsecError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _answer)
    return app


def _describe(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title="mavsec", version=version("mavsec"), routes=app.routes)
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
    for path in OPEN.intersection(document["paths"]):
        document["paths"][path]["get"]["security"] = []
    return document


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
