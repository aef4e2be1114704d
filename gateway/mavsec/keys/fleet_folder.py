"""A fleet on disk: the master key, which is written once, and the files beside it that share its name.

fleet.roster    the newest update. A change has happened once this is written.
fleet.update    a copy of that, to hand out
fleet.pub       for verifying signatures
fleet.unsaved   the outbox, only while a command is at work or after one was cut short
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.keys import document, store
from mavsec.keys.credentials import PublicFleet
from mavsec.keys.fleet import Fleet
from mavsec.keys.node import Node
from mavsec.keys.outbox import Outbox, is_copy
from mavsec.keys.passphrase import check_passphrase
from mavsec.keys.update import Update

_ENDS = ("air", "ground")


class FleetFolder:
    def __init__(self, master: Path) -> None:
        self.master = master
        self.roster, self.update, self.public, self._unsaved = (
            store.beside(master, ending) for ending in (".roster", ".update", ".pub", ".unsaved")
        )
        self.outbox = Outbox(self._unsaved)

    @classmethod
    def find(cls, path: Path) -> "FleetFolder":
        """Given the master key or its folder. A folder from `pair` will do as well."""
        for candidate in (path, path / store.MASTER_FILE, path / "fleet" / store.MASTER_FILE):
            if store.present(candidate) and candidate.is_file():
                return cls(candidate)
        raise MavsecError(f"no master key in {path}; name the fleet's folder, or make one with `mavsec fleet create`")

    @property
    def own_files(self) -> tuple[Path, ...]:
        return self.master, self.roster, self.update, self.public, self._unsaved

    def load(self, passphrase: str | None = None) -> Fleet:
        """With the changes of every roster, update and public file of that fleet in the folder."""
        fleet = store.read_key_file(self.master, partial(Fleet.from_bytes, passphrase=passphrase))
        for update in self._updates():
            if update.public_keys == fleet.public_keys:
                fleet.merge(update)
        for path in sorted(self.master.parent.glob("*.pub")):
            with suppress(MavsecError):
                if (public := store.read_key_file(path, PublicFleet.from_bytes)).fingerprint == fleet.fingerprint:
                    fleet.roster.revoke(public.revoked)
        return fleet

    def _updates(self) -> Iterator[Update]:
        if store.present(self.roster):
            try:
                yield store.read_key_file(self.roster, Update.from_bytes)
            except MavsecError as error:
                cause = str(error).rpartition("; ")[0]
                raise MavsecError(f"{cause}; remove it, and put the fleet's newest update in that folder") from None
        for path in sorted(self.master.parent.glob("*.update")):
            with suppress(MavsecError):
                yield store.read_key_file(path, Update.from_bytes)

    def nodes_near(self) -> dict[Path, Node]:
        """The nodes in the folders beside this one, where `pair` and `issue` leave them."""
        found = sorted(self.master.absolute().parent.parent.glob(f"*/{store.NODE_FILE}"))
        return {path.parent: node for path in found if path.is_file() and (node := store.readable_node(path.parent))}

    def create(self, fleet: Fleet, passphrase: str | None, overwrite: bool = False) -> None:
        """Nothing else of a fleet is written until its master key has been read back from the disk."""
        master = fleet.to_bytes(passphrase)
        store.write_key_file(self.master, master, overwrite=overwrite)
        if files.read_limited(self.master, len(master)) != master:
            raise MavsecError(f"{self.master} does not read back as it was written; use another disk")
        self.save(fleet)

    def save(self, fleet: Fleet) -> None:
        update = fleet.update()
        store.sweep(self.master)
        for path, data in ((self.roster, update), (self.update, update), (self.public, fleet.public())):
            store.write_key_file(path, data, overwrite=True, mode=files.PUBLIC)


def pair(folder: str | Path, *, passphrase: str | None = None, overwrite: bool = False) -> tuple[Node, Node]:
    """Makes a fleet in `folder`/fleet, and its first nodes in `folder`/air and `folder`/ground."""
    folder = Path(folder)
    place = FleetFolder(folder / "fleet" / store.MASTER_FILE)
    if not overwrite:
        refuse_pair(folder)
    if passphrase is not None:
        check_passphrase(passphrase)
    fleet = Fleet.create()
    air, ground = fleet.issue_pair()
    place.outbox.drop(*(each.certificate for each in place.outbox.all()))
    place.outbox.put(fleet, air.to_bytes(), ground.to_bytes())
    place.create(fleet, passphrase, overwrite)
    _hand_out(folder, place, [air, ground], overwrite)
    return air, ground


def refuse_pair(folder: Path) -> None:
    store.refuse_existing(folder / "fleet" / store.MASTER_FILE, *(folder / end / store.NODE_FILE for end in _ENDS))


def finish_pair(folder: Path, load: Callable[[FleetFolder], Fleet]) -> tuple[Node, Node] | None:
    """The pair that is in `folder` with its master key, once all is written that a `pair` was cut short of."""
    place = FleetFolder(folder / "fleet" / store.MASTER_FILE)
    if not place.master.is_file():
        return None
    with document.reading(
        document.MASTER, files.read_limited(place.master, document.MAX_FILE_SIZE), str(place.master)
    ) as fields:
        fingerprint = fields.text("fleet")
    if any(each.fleet == fingerprint and each.name in _ENDS for each in place.outbox.all()):
        place.save(fleet := load(place))
        waiting = [each for each in place.outbox.waiting(fleet) if each.name in _ENDS]
        _hand_out(folder, place, [Node.from_bytes(each.open(fleet)) for each in waiting], overwrite=False)
    air, ground = (store.readable_node(folder / end) for end in _ENDS)
    return (
        (air, ground) if air and ground and air.fleet_fingerprint == ground.fleet_fingerprint == fingerprint else None
    )


def _hand_out(folder: Path, place: FleetFolder, nodes: list[Node], overwrite: bool) -> None:
    for node in nodes:
        store.sweep(path := folder / node.name / store.NODE_FILE)
        if not is_copy(path, node.certificate):
            store.save_node(path.parent, node, overwrite=overwrite)
    place.outbox.drop(*(node.certificate for node in nodes))
