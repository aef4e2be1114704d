"""The envelope of every key file: a JSON object with a format, a version and a checksum.

The checksum and any signature cover the values and not the text, so line ends, a byte-order mark and spacing do
not matter. The checksum finds accidents only.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from mavsec.errors import MavsecError
from mavsec.keys.certificate import MAX_U32, SIZE, Certificate
from mavsec.keys.names import clean_name

MAX_FILE_SIZE = 2 * 1024 * 1024
KEY_SIZE = 32


@dataclass(frozen=True)
class Kind:
    """`format` is stored. `noun` and `cure` are for messages; `cure` says how to replace a damaged file."""

    format: str
    noun: str
    cure: str
    version: int = 1
    """The one that is written. Every earlier one is read."""


NODE = Kind("mavsec node", "a node's key", "copy the node's bundle again, or issue a new node")
KEY = Kind("mavsec key", "a signing or sealing key", "restore it from a backup, or issue a new key")
RECIPIENT = Kind("mavsec recipient", "a sealing key's public half", "copy it again")
MASTER = Kind("mavsec master key", "a fleet's master key", "restore it from a backup", 2)
PUBLIC = Kind("mavsec fleet", "a fleet's public key", "copy it again, or run `mavsec fleet publish`")
UPDATE = Kind("mavsec update", "a fleet's update", "copy it again, or run `mavsec fleet publish`", 2)
PENDING = Kind("mavsec pending request", "a request's secret half", "make a new request with --force")
REQUEST = Kind("mavsec request", "a node's request", "copy it again from the node")
ANSWER = Kind("mavsec answer", "an answer to a request", "copy it again")
SIGNATURE = Kind("mavsec signature", "a signature", "copy it again")
REVOCATIONS = Kind("mavsec revocations", "a node's list of revocations", "apply the fleet's newest update again")
UNSAVED = Kind("mavsec unsaved keys", "a list of keys that wait to be saved", "remove it")
PROPOSAL = Kind("mavsec proposal", "a gateway's keys in a proposed fleet", "make the keys again")
_KINDS = (
    NODE,
    KEY,
    RECIPIENT,
    MASTER,
    PUBLIC,
    UPDATE,
    PENDING,
    REQUEST,
    ANSWER,
    SIGNATURE,
    REVOCATIONS,
    UNSAVED,
    PROPOSAL,
)


class Fields:
    """A JSON object's values by type. Each getter raises ValueError, which `reading` explains."""

    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise ValueError("it is not a JSON object")
        self.values: dict[str, Any] = values

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def _get(self, key: str, wanted: type) -> Any:
        if type(self.values.get(key)) is not wanted:
            raise ValueError(f"its {key} is missing or malformed")
        return self.values[key]

    def text(self, key: str) -> str:
        return str(self._get(key, str))

    def flag(self, key: str) -> bool:
        return bool(self._get(key, bool))

    def number(self, key: str, most: int = MAX_U32) -> int:
        value: int = self._get(key, int)
        if not 0 <= value <= most:
            raise ValueError(f"its {key} is out of range")
        return value

    def binary(self, key: str, size: int | None = KEY_SIZE) -> bytes:
        value = bytes.fromhex(self.text(key))
        if size not in (None, len(value)):
            raise ValueError(f"its {key} has the wrong length")
        return value

    def name(self) -> str:
        try:
            return clean_name(self.text("name"))
        except MavsecError:
            raise ValueError("its name is malformed") from None

    def certificate(self) -> Certificate:
        return Certificate.from_bytes(self.binary("certificate", SIZE))

    def ids(self, key: str) -> frozenset[int]:
        return frozenset(Fields({key: item}).number(key) for item in self._get(key, list))

    def section(self, key: str) -> "Fields":
        return Fields(self._get(key, dict))

    def rows(self, key: str) -> list["Fields"]:
        return [Fields(row) for row in self._get(key, list)]

    def names(self, key: str) -> dict[int, str]:
        return {row.number("id"): row.name() for row in self.rows(key)}


def name_rows(names: Mapping[int, str]) -> list[dict[str, object]]:
    """What `Fields.names` reads."""
    return [{"id": node_id, "name": name} for node_id, name in sorted(names.items())]


def canonical(values: Mapping[str, object]) -> bytes:
    return json.dumps(values, sort_keys=True, separators=(",", ":"), default=_hex).encode()


def headed(kind: Kind, values: Mapping[str, object]) -> dict[str, object]:
    return {"format": kind.format, "version": kind.version, **values}


def write(kind: Kind, values: Mapping[str, object]) -> bytes:
    """The file's text. Bytes and certificates are stored in hexadecimal."""
    content = headed(kind, values)
    return json.dumps({**content, "checksum": _checksum(content)}, indent=2, default=_hex).encode() + b"\n"


@contextmanager
def reading(kind: Kind, data: bytes, source: str) -> Iterator[Fields]:
    """Checks the envelope. A ValueError inside the block is reported as damage to the file named `source`."""
    if len(data) > MAX_FILE_SIZE:
        raise MavsecError(f"{source} is too large to be {kind.noun}; check that it is the right file")
    try:
        values = json.loads(data)
    except (ValueError, RecursionError):
        cause = "is empty" if not data.strip() else f"is cut short, damaged or not {kind.noun}"
        raise MavsecError(f"{source} {cause}; {kind.cure}") from None
    try:
        fields = Fields(values)
        _check_envelope(kind, fields, source)
        yield fields
    except (ValueError, RecursionError) as error:
        raise MavsecError(f"{source} is damaged or not {kind.noun} ({error}); {kind.cure}") from None


def kind_of(data: bytes) -> Kind | None:
    """What a file says that it is. `reading` checks that."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return {kind.format: kind for kind in _KINDS}[json.loads(data)["format"]]
    return None


def _check_envelope(kind: Kind, fields: Fields, source: str) -> None:
    found = fields.text("format")
    for other in _KINDS:
        if other.format == found != kind.format:
            raise MavsecError(f"{source} is {other.noun}, not {kind.noun}; choose the right file")
    version = fields.number("version")
    if version > kind.version:
        raise MavsecError(f"{source} has format version {version}, and this mavsec reads {kind.version}; update mavsec")
    stored = fields.values.pop("checksum", None)
    if stored != _checksum(fields.values):
        raise ValueError("its checksum is wrong, as after any edit")
    if found != kind.format or not version:
        raise ValueError("its format is unknown")


def _checksum(content: Mapping[str, object]) -> str:
    return hashlib.sha256(canonical(content)).hexdigest()[:16]


def _hex(value: bytes | Certificate) -> str:
    return bytes(value).hex()
