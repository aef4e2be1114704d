"""The error that users see, and text that is safe to show them."""

import re

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""What steers a terminal, ends a line or turns its direction, and bytes of a file's name that are no text."""
_UNSEEN = re.compile("[\xad\u200b\u2060-\u2064\ufeff]")


def printable(text: str, lines: bool = False) -> str:
    """With control codes written out, as `\\x1b`. `lines` keeps line ends and tabs."""
    return _CONTROL.sub(lambda code: code[0] if lines and code[0] in "\n\t" else ascii(code[0])[1:-1], text)


def is_plain(text: str) -> bool:
    """Unlike `str.isprintable`, it allows a no-break space, a joined emoji, and letters newer than Python."""
    return not (_CONTROL.search(text) or _UNSEEN.search(text))


class MavsecError(Exception):
    """A fault that the user can mend. Its text is one line that names the cause and says what to do."""

    def __str__(self) -> str:
        """It may quote a file's name, or a peer."""
        return printable(super().__str__(), lines=True)
