"""Messages on a serial line to a chip: each with its CRC-32, least significant byte first, in SLIP (RFC 1055)."""

import zlib

END = b"\xc0"
_ESCAPE, _ESCAPED_END, _ESCAPED_ESCAPE = b"\xdb", b"\xdb\xdc", b"\xdb\xdd"
_CHECK = 4


def frame(message: bytes) -> bytes:
    return END + _checked(message).replace(_ESCAPE, _ESCAPED_ESCAPE).replace(END, _ESCAPED_END) + END


def unframe(escaped: bytes, header: int = 0) -> bytes | None:
    """The message between two END bytes, or None if it is damaged or shorter than its `header`."""
    checked = escaped.replace(_ESCAPED_END, END).replace(_ESCAPED_ESCAPE, _ESCAPE)
    message = checked[:-_CHECK]
    return message if len(message) >= header and _checked(message) == checked else None


def _checked(message: bytes) -> bytes:
    return message + zlib.crc32(message).to_bytes(_CHECK, "little")
