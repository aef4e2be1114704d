"""Reading TOML within the limits of a settings file. It imports little, so that any reader can use it.

tomllib has no limits: its memory grows with the square of a key's dotted parts, so that 16 kB can take 250 MB.
"""

import re
import tomllib
from typing import Any

MAX_SIZE = 256 * 1024
MAX_DEPTH = 8
"""Of tables and lists in one another. The deepest setting has 4."""

# Far more than any setting, name or comment has, and far less than is costly.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}""")
_LONG_NUMBER = re.compile(r"\b\d\w{1000}")


class LimitError(ValueError):
    """Its text goes on from the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def check_size(content: str | bytes) -> None:
    if len(content) > MAX_SIZE:
        raise LimitError(f"is larger than {MAX_SIZE // 1024} kB, so it is no configuration")


def check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        tables = [item for each in level if isinstance(each, dict) for item in each.values()]
        level = tables + [item for each in level if isinstance(each, list | tuple) for item in each]
    if level:
        raise _too_deep(None)


def loads(text: str) -> dict[str, Any]:
    """Raises ValueError: a LimitError or a TOMLDecodeError."""
    check_size(text)
    if found := _LONG_KEY.search(text):
        raise _too_deep(_line_of(found))
    if found := _LONG_NUMBER.search(text):
        raise LimitError("holds a number of more than 1000 characters", _line_of(found))
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(None) from None
    check_depth(tables)
    return tables


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def _too_deep(line: int | None) -> LimitError:
    return LimitError(f"is nested too deeply: a setting has at most {MAX_DEPTH} dotted parts or open brackets", line)
