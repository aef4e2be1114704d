"""What the commands for a fleet share: opening its folder, and storing a change before anything is handed out."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from mavsec import files
from mavsec.cli.commands import _keys
from mavsec.cli.options import DEFAULT_CONFIG
from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, store
from mavsec.keys.fleet_folder import FleetFolder
from mavsec.keys.outbox import is_copy
from mavsec.keys.roster import Member
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.fleet import Issued, Keeper


class Opened(Keeper):
    def __init__(self, folder: FleetFolder, fleet: Fleet, nodes: dict[Path, Node]) -> None:
        """`nodes` are those on this computer, by folder."""
        super().__init__(fleet, folder.outbox, {str(place): node for place, node in nodes.items()})
        self.folder, self.nodes = folder, nodes

    def save(self) -> None:
        self.folder.save(self.fleet)

    def check_outputs(self, *paths: Path, force: bool) -> None:
        """Not even --force writes over the fleet's own files."""
        own = set(map(os.path.realpath, self.folder.own_files))
        for path in paths:
            if os.path.realpath(path) in own:
                raise MavsecError(f"{path} is one of the fleet's own files; choose another with --out")
        if not force:
            store.refuse_existing(*paths)

    def hand_out(
        self, name: str, kind: str, make: Callable[[], Issued], path: Path, force: bool, mode: int = files.PRIVATE
    ) -> Member:
        """The key is on the roster before it appears, and is not put there if `path` cannot be written."""
        self.check_outputs(path, force=True)
        for member in self.fleet.roster.named(name):
            if member.kind == kind and not member.revoked and is_copy(path, member.certificate):
                _keys.warn(f"{path} already holds {member.name}, which stays as it is")
                break
        else:
            issued = make()
            member = issued.member
            self.check_outputs(path, force=force)
            with files.explained("write", path):
                files.make_folder(path.parent)
                store.sweep(path)
                with files.atomic_file(path, mode=mode, overwrite=force) as file:
                    self.outbox.put(self.fleet, issued.data)
                    self.save()
                    file.write(issued.data)
            for note in issued.notes:
                _keys.warn(note)
        store.sweep(path)
        self.outbox.drop(member.certificate)
        return member

    def ask_to_update(self, whom: str) -> None:
        typer.echo(f"Copy {self.folder.update} to {whom}, and apply it with `mavsec node update`.")

    def advise_on_peers(self, member: Member) -> None:
        if peers := self.fleet.roster.peers_of(member):
            self.ask_to_update(" and ".join(peer.name for peer in peers))
            for ground in (peer for peer in peers if peer.certificate.role == "ground"):
                if (count := len(self.fleet.roster.peers_of(ground))) > 1:
                    typer.echo(
                        f"{ground.name} has {count} vehicles. To fly them at once, give each its own "
                        "system id, and set shared = true on that ground's radio."
                    )
        else:
            _keys.warn(f"{member.name} has no peer, so it links with nobody; name one with `mavsec fleet peer`")


@contextmanager
def opened(path: Path, passphrase_file: Path | None) -> Iterator[Opened]:
    folder = FleetFolder.find(path)
    with files.explained("open", folder.master), files.locked(folder.master.parent):
        found = Opened(folder, _keys.unlocking(folder.load, passphrase_file), folder.nodes_near() | _own_node())
        waiting = folder.outbox.waiting(found.fleet)
        yield found
        for note in found.notes:
            _keys.warn(note)
        for unsaved in set(waiting).intersection(folder.outbox.waiting(found.fleet)):
            _keys.warn(f"the command that made {unsaved.name} was cut short; repeat it, or revoke that key")


def _own_node() -> dict[Path, Node]:
    """That of the gateway which this computer runs, if there is one and we may read it."""
    with suppress(MavsecError):
        folder = ConfigFile(Path(os.environ.get("MAVSEC_CONFIG") or DEFAULT_CONFIG)).keys_folder()
        return {folder: store.load_node(folder)}
    return {}
