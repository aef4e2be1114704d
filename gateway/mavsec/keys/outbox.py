"""Keys that are on the roster, and that nobody is yet known to have saved.

Each waits here, sealed for the master key, from before it is put on the roster until a saved copy has been seen. So
whatever cuts a change short, the same key can be handed out again.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.keys import document, store
from mavsec.keys.certificate import Certificate
from mavsec.keys.fleet import Fleet

_KINDS = (document.NODE, document.KEY, document.ANSWER)


@dataclass(frozen=True)
class Unsaved:
    fleet: str
    name: str
    certificate: Certificate
    format: str
    sealed: bytes = field(repr=False)

    def open(self, fleet: Fleet) -> bytes:
        try:
            return fleet.unseal(self.sealed).text("file").encode()
        except ValueError:
            raise MavsecError(f"the waiting copy of {self.name} is damaged; revoke it, and issue it anew") from None


class Outbox:
    """The caller keeps others away from the file while it works."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def all(self) -> list[Unsaved]:
        """Damage to this file must not keep anyone from revoking a key."""
        with suppress(MavsecError):
            return store.read_key_file(self._path, _from_bytes)
        return []

    def waiting(self, fleet: Fleet) -> list[Unsaved]:
        live = {member.certificate for member in fleet.roster if not member.revoked}
        return [each for each in self.all() if each.certificate in live]

    def put(self, fleet: Fleet, *issued: bytes) -> None:
        """Also forgets this fleet's keys that were revoked, or never reached its roster."""
        others = [each for each in self.all() if each.fleet != fleet.fingerprint]
        entries = {each.certificate: each for each in (*others, *self.waiting(fleet))}
        for data in issued:
            name, certificate, kind = identify(data, "the new key")
            sealed = fleet.seal({"file": data.decode()})
            entries[certificate] = Unsaved(fleet.fingerprint, name, certificate, kind.format, sealed)
        self._save(list(entries.values()))

    def drop(self, *certificates: Certificate) -> None:
        self._save([each for each in self.all() if each.certificate not in certificates])

    def _save(self, entries: list[Unsaved]) -> None:
        if entries:
            data = document.write(document.UNSAVED, {"keys": list(map(vars, entries))})
            store.write_key_file(self._path, data, overwrite=True)
        else:
            store.remove_key_file(self._path)


def identify(data: bytes, source: str) -> tuple[str, Certificate, document.Kind]:
    """Whose bundle, key or answer this is, if the file is whole."""
    kind = next((each for each in _KINDS if each is document.kind_of(data)), document.NODE)
    with document.reading(kind, data, source) as fields:
        return fields.name(), fields.certificate(), kind


def is_copy(path: Path, certificate: Certificate) -> bool:
    with suppress(MavsecError):
        return path.is_file() and identify(files.read_limited(path, document.MAX_FILE_SIZE), "")[1] == certificate
    return False


def _from_bytes(data: bytes, source: str) -> list[Unsaved]:
    with document.reading(document.UNSAVED, data, source) as fields:
        return [
            Unsaved(row.text("fleet"), row.name(), row.certificate(), row.text("format"), row.binary("sealed", None))
            for row in fields.rows("keys")
        ]
