"""From a file, its text or its data to a `Config`. Each raises `ConfigError`."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mavsec import toml
from mavsec.config.model import Config
from mavsec.config.problems import ConfigError, Problem, explain

MAX_VALUES = 20_000


def load_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            data = file.read(toml.MAX_SIZE + 1)
    except FileNotFoundError:
        message = "no such file; name yours with --config"
    except OSError as error:
        message = f"cannot be read: {error.strerror}"
    else:
        return parse_config(data, path)
    raise ConfigError(str(path), [Problem((), message)])


def parse_config(content: str | bytes, path: Path) -> Config:
    """`path` names the file in errors, and relative paths start at its folder."""
    data, text = read_tables(content, path)
    return _validate(data, path, text)


def read_tables(content: str | bytes, path: Path) -> tuple[dict[str, Any], str]:
    """Any TOML file's tables, and its text."""
    try:
        toml.check_size(content)
        text = content.decode("utf-8-sig") if isinstance(content, bytes) else content.removeprefix("\ufeff")
        data = toml.loads(text)
    except toml.LimitError as error:
        problem = Problem((), str(error), error.line)
    except UnicodeDecodeError as error:
        problem = Problem((), "is not UTF-8 text; save it as UTF-8", error.object.count(b"\n", 0, error.start) + 1)
    except tomllib.TOMLDecodeError as error:
        problem = _syntax_problem(str(error), text)
    else:
        return data, text
    raise ConfigError(str(path), [problem])


def validate_config(data: Mapping[str, Any], path: Path) -> Config:
    """The same for tables as a TOML reader or a form gives them. Numbers and booleans may be text."""
    check_depth(data, path)
    return _validate(data, path, "")


def check_depth(data: Mapping[str, Any], path: Path) -> None:
    """Before anything walks a form's tables."""
    _count(data, path)
    try:
        toml.check_depth(dict(data))
    except toml.LimitError as error:
        raise ConfigError(str(path), [Problem((), str(error))]) from None


def _count(data: Mapping[str, Any], path: Path) -> None:
    """The model takes a kilobyte for each mistake, and looks at a list's length only after all its entries."""
    found: list[Any] = [data]
    for value in found:
        inner = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
        if len(found) + len(inner) > MAX_VALUES:
            raise ConfigError(
                str(path), [Problem((), f"holds more than {MAX_VALUES:,} values, so it is no configuration")]
            )
        found += inner


def _validate(data: Mapping[str, Any], path: Path, text: str) -> Config:
    _count(data, path)
    try:
        return Config.model_validate(data, context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise ConfigError(str(path), explain(error, Config, text)) from None


def _syntax_problem(error: str, text: str) -> Problem:
    place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", error)
    lines = text.split("\n")
    number = int(place[1]) if place and place[1] else len(text.rstrip().split("\n"))
    cause = error[: place.start()] if place else error
    line = lines[number - 1].removesuffix("\r")
    setting = line.partition("#")[0]
    if "\r" in line:
        hint = "save the file with LF or CRLF line ends"
    elif odd := re.search("[\u201c\u201d\u201e\u2018\u2019]", setting):
        hint = f'write plain "quotes" in place of {odd[0]}'
    elif odd := re.search(r"[^\t -~]", re.sub(r"\".*\"|'.*'", "", setting)):
        hint = f"remove or retype the character U+{ord(odd[0]):04X}; the file must be UTF-8"
    elif setting.startswith("```"):
        hint = "remove the lines of backticks that came with the pasted text"
    elif "\\" in setting:
        hint = "text with a backslash goes in 'single quotes'"
    elif cause.startswith("Cannot"):
        hint = "a key or table is given twice; each radio starts with [[radio]] and each endpoint with [[endpoint]]"
    else:
        hint = 'write key = value, with text in "quotes", true and false in lower case, and numbers as 57600 or 0.5'
    return Problem((), f"not valid TOML ({cause[0].lower()}{cause[1:]}): {hint}", number)
