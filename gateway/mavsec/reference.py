"""The manual's pages of commands, settings and routes, and the API's description, made from the code.

`python -m mavsec.reference NAME` prints one, for the web page. `tools/manual.py` adds the pages to the site.
"""

import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from mavsec.cli.frame import build
from mavsec.cli.help import command_of, walk
from mavsec.config.model import Config
from mavsec.web.app import ROUTERS
from mavsec.web.guard import OPEN
from mavsec.web.refusals import Refused
from rfbench.cli.commands import app as rf_bench


def table(titles: str, rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in row) + " |" for row in rows]
    return "\n".join([f"| {titles} |", "|---" * len(titles.split("|")) + "|", *lines]) if lines else ""


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "Each command also explains itself with `--help`. [Running a gateway](running.md) has what they share."
    for name, app in (("mavsec", build()), ("rf-bench", rf_bench)):
        for context in walk(command_of(app), name):
            if context.parent is None or context.command.hidden:
                continue
            yield f"{'##' if context.parent.parent is None else '###'} {context.command_path}"
            yield inspect.cleandoc(context.command.help or "")
            shown = (each for each in context.command.params if not getattr(each, "hidden", False))
            yield table("Argument or option | Default | Meaning", map(parameter_row, shown))


def parameter_row(parameter: Any) -> tuple[str, str, str]:
    if parameter.param_type_name == "argument":
        usage = parameter.metavar or parameter.name.upper()
    else:
        usage = f"{' / '.join(parameter.opts + parameter.secondary_opts)} {parameter.metavar or ''}".strip()
    default = parameter.default
    plain = isinstance(default, str | int | float) and not isinstance(default, bool) and default != ""
    shown = parameter.show_default if isinstance(parameter.show_default, str) else f"`{default}`" if plain else ""
    return f"`{usage}`", shown, parameter.help or ""


def settings() -> Iterator[str]:
    yield "# Settings"
    yield "These are the keys of `mavsec.toml`. [Configuration](configuration.md) explains the file and has examples."
    schema = Config.model_json_schema()
    sections = {
        f"`[[{name}]]`" if "items" in field else f"`[{name}]`": field.get("items", field)["$ref"].rpartition("/")[2]
        for name, field in schema["properties"].items()
        if name != "version"
    }
    for title, name in {**sections, "Filters": "FilterConfig"}.items():
        model = schema["$defs"][name]
        rows = (setting_row(key, field, key in model.get("required", ())) for key, field in model["properties"].items())
        yield f"## {title}"
        yield table("Key | Default | Values | Meaning", rows)


def setting_row(key: str, field: dict[str, Any], required: bool) -> tuple[str, str, str, str]:
    field = field | field.get("anyOf", [{}])[0]
    default = "" if field.get("default") in (None, []) else f"`{json.dumps(field['default'])}`"
    values = ", ".join(f"`{each}`" for each in field.get("examples", ()))
    if "minimum" in field and "maximum" in field:
        values = f"{field['minimum']:,} to {field['maximum']:,}"
    return f"`{key}`", "required" if required else default, values, field["description"]


def openapi() -> dict[str, Any]:
    refused: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refused, "description": "Refused, with the cause."}}
    app = FastAPI(title="mavsec", version=version("mavsec"), responses=refused)
    for router in ROUTERS:
        app.include_router(router)
    document = app.openapi()
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
    for path in OPEN.intersection(document["paths"]):
        document["paths"][path]["get"]["security"] = []
    return document


def routes() -> Iterator[str]:
    yield "# Routes"
    yield "These are the routes of the [web API](web-api.md). `/api/openapi.json` has their bodies and answers."
    rows = (
        (f"`{method.upper()} {path}`", f"{route['summary'].capitalize()}. {route.get('description', '')}")
        for path, methods in openapi()["paths"].items()
        for method, route in methods.items()
    )
    yield table("Route | Does", rows)


PAGES = {f"reference/{page.__name__}.md": page for page in (commands, settings, routes)}


def markdown(name: str) -> str:
    return "\n\n".join(filter(None, PAGES[name]())) + "\n"


if __name__ == "__main__":
    text = json.dumps(openapi()) if sys.argv[1] == "openapi.json" else markdown(sys.argv[1])
    sys.stdout.buffer.write(text.encode())
