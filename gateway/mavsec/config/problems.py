"""Says what is wrong with a configuration, in the file's own terms."""

import json
import re
import typing
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mavsec.config.values import KeyProblem, UnknownName, nearest
from mavsec.errors import MavsecError, printable

MAX_PROBLEMS = 20

Path = tuple[str | int, ...]

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "string": 'text in "quotes"',
    "path": 'a path in "quotes"',
    "tuple": "a list in [brackets]",
    "dict": "a table",
    "model": "a table",
}
_BOUNDS = {
    "greater_than_equal": "must be at least {ge}, not {given}",
    "less_than_equal": "must be at most {le}, not {given}",
    "string_too_short": "must not be empty",
    "string_too_long": "must be at most {max_length} characters long",
    "too_long": "may be given at most {max_length} times",
}


@dataclass(frozen=True)
class Problem:
    path: Path
    """The setting, such as `("radio", 0, "baud")`. Empty if the file as a whole is at fault."""
    message: str
    line: int | None = None

    @property
    def key(self) -> str:
        """`baud in radio 1`, or `web.listen`."""
        path = [part for index, part in enumerate(self.path) if isinstance(part, str) or index == 1]
        names = [str(part) if str(part).isprintable() else ascii(part) for part in path]
        if len(path) < 2 or isinstance(path[1], str):
            return ".".join(names)
        table = f"{names[0]} {path[1] + 1}"
        return f"{'.'.join(names[2:])} in {table}" if path[2:] else table

    @property
    def text(self) -> str:
        return ": ".join(filter(None, (f"line {self.line}" if self.line else "", self.key, self.message)))


class ConfigError(MavsecError):
    """Its text has one line for each problem."""

    def __init__(self, source: str, problems: Sequence[Problem]) -> None:
        self.problems, source = list(problems), printable(source)
        lines = (
            (f"{source}:{problem.line}" if problem.line else source, problem.key, problem.message)
            for problem in problems
        )
        super().__init__("\n".join(": ".join(filter(None, line)) for line in lines))


def holds_login(text: str) -> bool:
    """As in `user:password@host`."""
    return ":" in text.rpartition("@")[0]


def explain(error: ValidationError, root: type[BaseModel], text: str = "") -> list[Problem]:
    problems, lines = [], _lines(text)
    for details in error.errors()[:MAX_PROBLEMS]:
        path = tuple(part for part in details["loc"] if part != "[key]")
        cause = details.get("ctx", {}).get("error")
        if isinstance(cause, KeyProblem):
            path += cause.path
        if isinstance(cause, UnknownName):
            cause = cause.with_hint()
        message = str(cause) if cause else _message(details, path, root)
        if "@" in message and holds_login(str(details["input"])):  # messages end up in logs
            message = "must not hold a login"
        line = next((lines[path[:size]] for size in range(len(path), 0, -1) if path[:size] in lines), None)
        problems.append(Problem(path, message, line))
    return problems


def _message(details: ErrorDetails, path: Path, root: type[BaseModel]) -> str:
    kind = details["type"]
    given = json.dumps(details["input"], default=str, ensure_ascii=False)[:60]
    if kind == "extra_forbidden":
        return _unknown_key(path, root)
    if kind == "missing":
        field = _table_at(path[:-1], root).model_fields[str(path[-1])]
        return f"is required: {', '.join(field.examples) if field.examples else field.description}"
    if kind in _BOUNDS:
        limits = {name: f"{limit:.10g}" for name, limit in details["ctx"].items() if isinstance(limit, int | float)}
        return _BOUNDS[kind].format(given=given, **limits)
    if len(path) == 1 and kind == "tuple_type":
        return f"each one starts with [[{path[0]}]], in double brackets"
    if len(path) == 1 and kind == "model_type":
        return f"must be one table that starts with [{path[0]}], in single brackets"
    expected = _EXPECTED.get(kind.partition("_")[0])
    if expected and (path[:1] == ("rtk",) or "@" in str(details["input"])):  # the value may be a password
        return f"must be {expected}"
    return f"must be {expected}, not {given}" if expected else details["msg"]


def _unknown_key(path: Path, root: type[BaseModel]) -> str:
    key, known = str(path[-1]), _table_at(path[:-1], root).model_fields
    homes = [name for name in root.model_fields if (table := _table(root, name)) and key in table.model_fields]
    if homes:
        return f"does not belong here; move it into the {' or '.join(homes)} table"
    if match := nearest(key, known):
        return f"unknown key; did you mean {match}?"
    return f"unknown key; the keys here are {', '.join(known)}"


def _table(parent: type[BaseModel], key: str) -> type[BaseModel] | None:
    annotation = parent.model_fields[key].annotation
    kinds: tuple[typing.Any, ...] = (annotation, *typing.get_args(annotation))
    return next((kind for kind in kinds if hasattr(kind, "model_fields")), None)


def _table_at(path: Path, root: type[BaseModel]) -> type[BaseModel]:
    for part in path:
        if isinstance(part, str):
            root = _table(root, part) or root
    return root


def _lines(text: str) -> dict[Path, int]:
    """Where each table and setting first appears. TOML readers keep no positions, so this looks for them."""
    lines: dict[Path, int] = {}
    counts: dict[str, int] = {}
    table: Path = ()
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*(\[\[?)\s*([\w.-]+)\s*\]", line):
            first, *rest = header[2].split(".")
            if header[1] == "[[":
                counts[first] = counts.get(first, -1) + 1
            table = (first, counts[first], *rest) if first in counts else (first, *rest)
            lines.setdefault((first,), number)
            lines.setdefault(table, number)
        elif setting := re.match(r"\s*[\"']?([\w.-]+)[\"']?\s*=", line):
            lines.setdefault((*table, *setting[1].split(".")), number)
    return lines
