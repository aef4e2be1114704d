"""Reading TOML within the limits of a settings file. It imports little, so that any reader can use it.

tomllib has no limits: its time and memory grow with the square of a key's dotted parts. So the text is looked over
first, in one pass that knows only TOML's strings and comments.
"""

import re
import tomllib
from typing import Any

MAX_SIZE = 256 * 1024
MAX_DEPTH = 8
"""Of a key's dotted parts, and of brackets in brackets. The deepest setting has 4 parts."""
_LONGEST_WORD = 1000

_TOKEN = re.compile(
    r'"""(?:[^\\"]|\\.|"(?!""))*+"{0,5}'
    r"|'''.*?(?:'{3,5}|\Z)"
    r'|"(?:[^"\\\n]|\\.)*+"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*"
    rf"|(?P<word>\b\w{{{_LONGEST_WORD + 1}}})"
    r"|(?P<mark>[][{}.,=\n])",
    re.DOTALL,
)


class LimitError(ValueError):
    """Its text goes on from the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def check_size(content: str | bytes) -> None:
    if len(content) > MAX_SIZE:
        raise LimitError(f"is larger than {MAX_SIZE // 1024} kB, so it is no configuration")


def check_depth(value: object) -> None:
    """The limit on nesting, for tables that come from a form."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        tables = [item for each in level if isinstance(each, dict) for item in each.values()]
        level = tables + [item for each in level if isinstance(each, list | tuple) for item in each]
    if level:
        raise _too_deep(None)


def loads(text: str) -> dict[str, Any]:
    """Raises ValueError: a LimitError or a TOMLDecodeError."""
    check_size(text)
    dots = brackets = 0
    for token in _TOKEN.finditer(text):
        if token["word"]:
            raise LimitError(f"holds a name or number of more than {_LONGEST_WORD} characters", _line_of(token))
        if mark := token["mark"]:
            dots = dots + 1 if mark == "." else 0
            brackets += (mark in "[{") - (mark in "]}")
            if dots >= MAX_DEPTH or brackets > MAX_DEPTH:
                raise _too_deep(_line_of(token))
    return tomllib.loads(text)


def _line_of(token: re.Match[str]) -> int:
    return token.string.count("\n", 0, token.start()) + 1


def _too_deep(line: int | None) -> LimitError:
    return LimitError(f"is nested too deeply: a setting has at most {MAX_DEPTH} dotted parts or open brackets", line)
