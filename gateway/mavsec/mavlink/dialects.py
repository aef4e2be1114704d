"""What routing needs to know of a message, and how to read that from a dialect's XML."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mavsec.errors import MavsecError
from mavsec.files import read_limited
from mavsec.mavlink.checksum import checksum

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

LARGEST_FILE = 4 << 20
MOST_FILES = 32
_LONGEST_NAME = 1000
_LONGEST_PAYLOAD, _HIGHEST_ID = 255, 0xFFFFFF
_PUBLIC = frozenset({"minimal.xml", "standard.xml", "common.xml", "ardupilotmega.xml", "development.xml", "all.xml"})
_SIZES = {"char": 1, "float": 4, "double": 8} | {f"{u}int{8 * n}_t": n for u in ("", "u") for n in (1, 2, 4, 8)}
_TYPE = re.compile(r"(\w+?)(?:_mavlink_version)?(?:\[([0-9]{1,3})\])?")


class Definition(NamedTuple):
    name: str
    extra: int
    """The byte that the checksum adds for this message."""
    target_system: int | None
    """The field's offset in the payload."""
    target_component: int | None
    shortest: int
    """The payload without its extensions, which is the least that MAVLink 1 sends."""
    longest: int


class Field(NamedTuple):
    type: str
    name: str
    length: int
    """Of an array, or 0."""

    @property
    def size(self) -> int:
        return _SIZES[self.type] * max(self.length, 1)

    @property
    def text(self) -> bytes:
        return f"{self.type} {self.name} ".encode() + bytes([self.length]).lstrip(b"\0")


def extra_of(text: bytes) -> int:
    """From a message's name, a space, and the `text` of each field before its extensions."""
    low, high = checksum(text[:-1], text[-1])
    return low ^ high


def define(name: str, fields: Iterable[Field], extensions: Iterable[Field] = ()) -> Definition:
    """`fields` go on the wire with the widest types first, and `extensions` after them as they are."""
    first = sorted(fields, key=lambda field: -_SIZES[field.type])
    extra = extra_of(f"{name} ".encode() + b"".join(field.text for field in first))
    offsets, size = {}, 0
    for field in (*first, *extensions):
        offsets[field.name], size = size, size + field.size
    system = offsets.get("target" if name == "MANUAL_CONTROL" else "target_system")
    return Definition(name, extra, system, offsets.get("target_component"), sum(x.size for x in first), size)


def read_dialects(paths: Iterable[Path]) -> dict[int, Definition]:
    """The messages of these files and of those that they include, by id. Raises MavsecError.

    MAVLink's own files need not be at hand to be included, since their messages are built in.
    """
    found: dict[int, Definition] = {}
    waiting, seen = list(paths), set[str]()
    for path in waiting:
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        if len(seen) > MOST_FILES:
            raise MavsecError(f"{path} is one file too many; dialects may take {MOST_FILES}, with their includes")
        root = _parse(path)
        names = dict.fromkeys((element.text or "").strip() for element in root.iterfind("include"))
        if len(names) > MOST_FILES or any(len(name) > _LONGEST_NAME for name in names):
            raise MavsecError(
                f"{path} may include {MOST_FILES} files, with names of {_LONGEST_NAME} characters at most"
            )
        included = (path.parent / name for name in names)
        waiting += (other for other in included if other.name not in _PUBLIC or os.path.exists(other))
        for number, definition in _messages(root, path):
            if (other := found.setdefault(number, definition)) != definition:
                raise MavsecError(f"{path} gives {definition.name} the id {number}, which another {other.name} has")
    return found


def _parse(path: Path) -> "Element":
    from xml.etree import ElementTree  # only a gateway with a dialect of its own pays for this

    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device would never end
        raise MavsecError(f"{path} is not a file; name a dialect's XML file")
    data = read_limited(path, LARGEST_FILE)
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise MavsecError(f"{path} declares XML entities, which a dialect has no use for; remove them")
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise MavsecError(f"{path} is not valid XML ({error})") from error
    if root.tag != "mavlink":
        raise MavsecError(f"{path} is no MAVLink dialect: it does not start with <mavlink>")
    return root


def _messages(root: "Element", path: Path) -> Iterator[tuple[int, Definition]]:
    for message in root.iterfind("messages/message"):
        name, number = message.get("name", "").strip(), message.get("id", "").strip()
        if not re.fullmatch(r"\w{1,100}", name, re.ASCII):
            raise MavsecError(f"{path} has a message whose name is {name[:100]!r}; use letters, digits and _")
        if not re.fullmatch(r"[0-9]{1,8}", number) or int(number) > _HIGHEST_ID:
            raise MavsecError(f"{path}: {name} needs an id from 0 to {_HIGHEST_ID}, not {number[:20]!r}")
        parts: list[list[Field]] = [[]]
        for element in message:
            if element.tag == "extensions" and len(parts) == 1:
                parts.append([])
            elif element.tag == "field":
                parts[-1].append(_field(element, f"{path}: {name}"))
        if sum(field.size for part in parts for field in part) > _LONGEST_PAYLOAD:
            raise MavsecError(f"{path}: {name} is longer than the {_LONGEST_PAYLOAD} bytes that a frame holds")
        yield int(number), define(name, *parts)


def _field(element: "Element", place: str) -> Field:
    name, kind = element.get("name", "").strip(), element.get("type", "").strip()
    match = _TYPE.fullmatch(kind)
    if not (name and match and match[1] in _SIZES):
        raise MavsecError(
            f"{place} has a field {name[:100]!r} of type {kind[:40]!r}; it needs a name and a MAVLink type"
        )
    return Field(match[1], name, int(match[2] or 0))
