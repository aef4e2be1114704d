"""Updating the appliance, and going back."""

from collections.abc import Iterator
from typing import Annotated, Any

from anyio import from_thread
from fastapi import APIRouter, Depends, Query, Request

from mavsec.appliance import system
from mavsec.appliance.layout import Layout
from mavsec.appliance.update import requests
from mavsec.web.refusals import Refusal
from mavsec.web.routes.common import Outcome, SiteOf


def _require_appliance() -> None:
    if not system.available():
        raise Refusal("not_appliance", "this is no mavsec appliance, so update mavsec the way that you installed it")


router = APIRouter(prefix="/api/system/update", tags=["appliance"], dependencies=[Depends(_require_appliance)])

_RAW: dict[str, Any] = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}


@router.get("")
def read_update() -> dict[str, Any]:
    """The version, the progress of an update, and how the last one ended."""
    return dict(requests.state())


@router.get("/possible")
def check_update(site: SiteOf, size: Annotated[int, Query(ge=0, description="Of the file, in bytes.")]) -> Outcome:
    """Refuses now what would be refused after the upload had begun."""
    requests.require_possible(Layout.of_config(site.file.path), size)
    return Outcome(message="The file can be sent.")


@router.put("", openapi_extra=_RAW)
def install_update(request: Request, site: SiteOf, allow_older: bool = False) -> Outcome:
    """The body is the file. The answer comes once it has arrived, and `GET` then tells what becomes of it."""
    layout = Layout.of_config(site.file.path)
    requests.require_possible(layout, int(request.headers.get("content-length", 0)))
    with requests.receiving(layout) as write:
        for piece in _body(request):
            write(piece)
    requests.install(allow_older)
    return Outcome(message="The file has arrived. The top of the page shows what becomes of it.")


@router.post("/back")
def go_back(site: SiteOf) -> Outcome:
    requests.go_back(Layout.of_config(site.file.path))
    return Outcome(message="Going back. The top of the page shows what becomes of it.")


@router.delete("/outcome")
def dismiss_outcome() -> Outcome:
    requests.dismiss()
    return Outcome(message="Dismissed.")


def _body(request: Request) -> Iterator[bytes]:
    """For a worker thread, so that a slow card does not hold up the other requests."""
    stream = request.stream()

    async def following() -> bytes:
        return await anext(stream, b"")

    while piece := from_thread.run(following):
        yield piece
