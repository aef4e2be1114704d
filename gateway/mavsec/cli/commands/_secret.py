"""Asking for a password, which must never be an argument: other users and the shell's history would see it."""

import sys

import typer

from mavsec.errors import MavsecError

_LONGEST_LINE = 4096


def ask_secret(prompt: str) -> str:
    """Without a terminal, it is the first line of the input. It may be empty."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, default="", show_default=False, hide_input=True, err=True))
    try:
        return sys.stdin.buffer.readline(_LONGEST_LINE).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise MavsecError("the input is not UTF-8 text; save it as UTF-8") from None
