"""The manual, from its Markdown, and the API's description, since a field has no internet."""

import re
import subprocess
import sys
import threading
from functools import cache
from itertools import pairwise
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, HTMLResponse
from markupsafe import Markup

from mavsec.web.refusals import Refusal
from mavsec.web.views.rendering import render

router = APIRouter(include_in_schema=False)

FOLDER = Path(__file__).parents[1] / "manual"
GENERATED = ("reference/commands.md", "reference/routes.md", "reference/settings.md")
_PICTURE_POLICY = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
_generating = threading.Lock()


@cache
def files() -> dict[str, Path]:
    found = (path for path in FOLDER.rglob("*") if path.suffix in (".md", ".png", ".svg"))
    return {path.relative_to(FOLDER).as_posix(): path for path in found}


def _generated(name: str) -> str:
    with _generating:
        return _generate(name)


@cache
def _generate(name: str) -> str:
    """In a process of its own, since the page would never get back the memory that it takes."""
    return subprocess.check_output([sys.executable, "-P", "-m", "mavsec.reference", name], encoding="utf-8")


@router.get("/api/openapi.json")
def describe_api() -> Response:
    return Response(_generated("openapi.json"), media_type="application/json")


@router.get("/manual/{name:path}")
def manual(name: str) -> Response:
    if name in GENERATED:
        return _page(_generated(name))
    if (path := files().get(name)) is None:
        raise Refusal("not_found", "the manual has no such page")
    if path.suffix != ".md":
        return FileResponse(path, headers=_PICTURE_POLICY)
    return _page(path.read_text(encoding="utf-8"))


def _page(source: str) -> Response:
    from markdown_it import MarkdownIt  # a megabyte that most pages never need

    markdown = MarkdownIt("js-default")  # with tables, and without raw HTML
    tokens = markdown.parse(source)
    for token, text in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", "-".join(re.sub(r"[^\w\s-]", "", text.content.lower()).split()))
    body = Markup(markdown.renderer.render(tokens, markdown.options, {}))
    return HTMLResponse(render("manual.html", title=tokens[1].content.replace("`", ""), body=body))
