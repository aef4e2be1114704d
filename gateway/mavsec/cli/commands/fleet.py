"""Issue, list and revoke a fleet's keys."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from mavsec import files
from mavsec.cli.commands import _keys
from mavsec.cli.commands._keys import LockOption, PassphraseFileOption, ReplaceOption, RoleOption
from mavsec.cli.options import DEFAULT_CONFIG, JsonOption
from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, PassphraseError, PublicFleet, Recipient, Request, store
from mavsec.keys.certificate import USES
from mavsec.keys.names import clean_name
from mavsec.link.limits import MAX_VEHICLES
from mavsec.operations import fleet as fleets
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import NodeKeys
from mavsec.operations.running import connected

app = typer.Typer(help="Issue, list and revoke a fleet's keys, on the computer that holds its master key.")

FleetArgument = Annotated[Path, typer.Argument(metavar="FLEET", help="The fleet's folder, or its master key's file.")]
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="A name for the new key.")]
MemberArgument = Annotated[str, typer.Argument(metavar="NAME", help="A name or fingerprint from `mavsec fleet list`.")]
PeerOption = Annotated[
    list[str] | None, typer.Option("--peer", metavar="NAME", help="A node that it may link with. Can be repeated.")
]
DaysOption = Annotated[int | None, typer.Option("--days", help="Warn when it is this many days old. It keeps working.")]


@dataclass
class _Opened:
    master: Path
    fleet: Fleet
    passphrase: str | None
    nodes: dict[Path, Node] = field(default_factory=dict)
    """Those on this computer, by folder."""

    def save(self) -> None:
        store.save_fleet(self.master, self.fleet, self.passphrase, overwrite=True)

    def check_outputs(self, *paths: Path, force: bool) -> None:
        """Not even --force writes over the fleet's own files."""
        own = {os.path.realpath(path) for path in (self.master, *store.published(self.master))}
        for path in paths:
            if os.path.realpath(path) in own:
                raise MavsecError(f"{path} is one of the fleet's own files; choose another with --out")
        if not force:
            store.refuse_existing(*paths)

    def save_then_write(self, path: Path, data: bytes, *, force: bool, mode: int = files.PRIVATE) -> None:
        """The key is on the roster before it appears, and is not put there if it cannot be written."""
        self.check_outputs(path, force=force)
        with files.explained("write", path):
            files.make_folder(path.parent)
            with files.atomic_file(path, mode=mode, overwrite=force) as file:
                file.write(data)
                file.flush()
                self.save()

    def ask_to_update(self, whom: str) -> None:
        typer.echo(f"Copy {store.published(self.master)[1]} to {whom}, and apply it with `mavsec node update`.")

    def advise_on_peers(self, name: str) -> None:
        if peers := self.fleet.roster.peers_of(self.fleet.roster.find(name)):
            self.ask_to_update(" and ".join(peer.name for peer in peers))
            for ground in (peer for peer in peers if peer.certificate.role == "ground"):
                if (count := len(self.fleet.roster.peers_of(ground))) > 1:
                    typer.echo(
                        f"{ground.name} has {count} vehicles. To fly up to {MAX_VEHICLES} at once, give each its own "
                        "system id, and set shared = true on that ground's radio."
                    )
        else:
            _keys.warn(f"{name} has no peer, so it links with nobody; name one with `mavsec fleet peer`")


@contextmanager
def _opened(
    path: Path, passphrase_file: Path | None, revoking: bool = False, reading: bool = False
) -> Iterator[_Opened]:
    """An outdated copy of the master key is refused, but for `reading`, when it gets a warning."""
    master = store.find_master(path)
    with files.explained("open", master), files.locked(master.parent):
        try:
            opened = _Opened(master, store.load_fleet(master), None)
        except PassphraseError:
            passphrase = _keys.ask_passphrase(passphrase_file)
            opened = _Opened(master, store.load_fleet(master, passphrase), passphrase)
        opened.nodes = fleets.nodes_near(master) | _own_node()
        witnesses: dict[str, Node | PublicFleet] = {str(place): node for place, node in opened.nodes.items()}
        witnesses |= {str(place): public for place, public in fleets.published_near(master)}
        try:
            fleets.require_current(opened.fleet, str(master), witnesses, revoking)
        except MavsecError as error:
            if not reading:
                raise
            _keys.warn(str(error))
        yield opened


def _own_node() -> dict[Path, Node]:
    """That of the gateway which this computer runs, if there is one and we may read it."""
    with suppress(MavsecError):
        folder = ConfigFile(Path(os.environ.get("MAVSEC_CONFIG") or DEFAULT_CONFIG)).keys_folder()
        return {folder: store.load_node(folder)}
    return {}


@app.command()
def create(
    folder: Annotated[Path, typer.Argument(metavar="FLEET", help="A folder for the master key.")],
    lock: LockOption = False,
    passphrase_file: PassphraseFileOption = None,
    force: ReplaceOption = False,
) -> None:
    """Make a new fleet with no nodes."""
    master, fleet = folder / store.MASTER_FILE, Fleet.create()
    if not force:
        store.refuse_existing(master)
    store.save_fleet(master, fleet, _keys.new_passphrase(lock, passphrase_file), overwrite=force)
    typer.echo(f"Made fleet {fleet.fingerprint}. Keep {master} safe, and on no gateway.")


@app.command()
def issue(
    path: FleetArgument,
    name: NameArgument,
    role: RoleOption,
    peers: PeerOption = None,
    days: DaysOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The node's folder. Default: ./NAME.")] = None,
    passphrase_file: PassphraseFileOption = None,
    force: ReplaceOption = False,
) -> None:
    """Make a new node, private key included."""
    folder = out or Path(clean_name(name))
    with _opened(path, passphrase_file) as opened:
        if folder.resolve() == opened.master.parent.resolve():
            raise MavsecError(f"{folder} holds the master key, which belongs on no gateway; choose another with --out")
        node = opened.fleet.issue(name, _keys.choose_role(role), peers or (), days)
        opened.save_then_write(folder / store.NODE_FILE, node.to_bytes(), force=force)
        typer.echo(f"Made {node.name} ({node.certificate.fingerprint}) in {folder}. Move it to its gateway.")
        opened.advise_on_peers(node.name)


@app.command()
def answer(
    path: FleetArgument,
    request_file: Annotated[Path, typer.Argument(metavar="REQUEST", help="The file from `mavsec node request`.")],
    fingerprint: Annotated[str | None, typer.Option(help="The fingerprint that the node showed.")] = None,
    peers: PeerOption = None,
    days: DaysOption = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: REQUEST, ending in .answer.")] = None,
    passphrase_file: PassphraseFileOption = None,
    force: ReplaceOption = False,
) -> None:
    """Certify a node that made its own private key."""
    request = store.read_key_file(request_file, Request.from_bytes)
    out = out or request_file.with_name(request_file.name.removesuffix(".request") + ".answer")
    what = f"the request for {request.role} node {request.name}"
    _keys.compare(what, request.fingerprint, fingerprint, "the node showed")
    with _opened(path, passphrase_file) as opened:
        opened.save_then_write(out, opened.fleet.answer(request, peers or (), days), force=force, mode=files.PUBLIC)
        typer.echo(f"Copy {out} to the node, and run `mavsec node accept`. This fleet is {opened.fleet.fingerprint}.")
        opened.advise_on_peers(request.name)


@app.command()
def key(
    path: FleetArgument,
    name: NameArgument,
    use: Annotated[str, typer.Option(metavar="log|mission|seal", help="Sign logs, sign missions, or open files.")],
    days: DaysOption = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: ./NAME.key.")] = None,
    passphrase_file: PassphraseFileOption = None,
    force: ReplaceOption = False,
) -> None:
    """Make a key for signing or sealing files."""
    out = out or Path(f"{clean_name(name)}.key")
    public = store.beside(out, ".pub")
    with _opened(path, passphrase_file) as opened:
        new = opened.fleet.issue_key(name, _keys.choose("--use", use, {u: u for u in USES if u != "link"}), days)
        seals = new.certificate.use == "seal"
        if seals:
            opened.check_outputs(public, force=force)
        opened.save_then_write(out, new.to_bytes(), force=force)
        typer.echo(f"Made {new.name} ({new.certificate.fingerprint}) in {out}. Keep it secret.")
        if seals:
            store.write_key_file(public, new.recipient.to_bytes(), overwrite=force, mode=files.PUBLIC)
            typer.echo(f"Give {public} to whoever seals files for it.")
        else:
            typer.echo(f"Give {store.published(opened.master)[0]} to whoever verifies its signatures.")


@app.command()
def recipient(
    path: FleetArgument,
    name: MemberArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: ./NAME.pub.")] = None,
    passphrase_file: PassphraseFileOption = None,
    force: ReplaceOption = False,
) -> None:
    """Write a sealing key's public half again."""
    with _opened(path, passphrase_file) as opened:
        member = opened.fleet.roster.find(name)
        if member.certificate.use != "seal":
            raise MavsecError(f"{member.name} is not a sealing key; make one with `mavsec fleet key --use seal`")
        out = out or Path(f"{member.name}.pub")
        opened.check_outputs(out, force=force)
        data = Recipient(member.name, member.certificate, opened.fleet.fleet_key).to_bytes()
        store.write_key_file(out, data, overwrite=force, mode=files.PUBLIC)
        typer.echo(f"Wrote {out}.")


@app.command()
def peer(
    path: FleetArgument,
    first: Annotated[str, typer.Argument(metavar="NODE")],
    second: Annotated[str, typer.Argument(metavar="NODE")],
    remove: Annotated[bool, typer.Option("--remove", help="Stop them from linking.")] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Let an air node and a ground node link with each other."""
    with _opened(path, passphrase_file) as opened:
        opened.fleet.set_peers(first, second, allowed=not remove)
        opened.save()
        opened.ask_to_update("both nodes")


@app.command("list")
def list_keys(path: FleetArgument, as_json: JsonOption = False, passphrase_file: PassphraseFileOption = None) -> None:
    """Show every key that the fleet has issued."""
    with _opened(path, passphrase_file, reading=True) as opened:
        fleet = opened.fleet
    members = [(member, sorted(peer.name for peer in fleet.roster.peers_of(member))) for member in fleet.roster]
    if as_json:
        rows = [_keys.describe(m.name, m.certificate) | {"revoked": m.revoked, "peers": peers} for m, peers in members]
        state = {"fingerprint": fleet.fingerprint, "epoch": fleet.epoch, "serial": fleet.serial}
        typer.echo(json.dumps(state | {"keys": rows}, indent=2))
        return
    typer.echo(f"Fleet {fleet.fingerprint}, epoch {fleet.epoch}, change {fleet.serial}\n")
    width = max([4, *(len(member.name) for member in fleet.roster)])
    typer.echo(f"{'NAME':{width}}  {'KIND':7}  {'FINGERPRINT':24}  {'EXPIRES':10}  PEERS")
    for member, peers in members:
        certificate = member.certificate
        kind = certificate.role if certificate.use == "link" else certificate.use
        last = "(revoked)" if member.revoked else ", ".join(peers) or "-"
        typer.echo(f"{member.name:{width}}  {kind:7}  {certificate.fingerprint}  {certificate.expiry_date:10}  {last}")
    for member in fleet.roster:
        if not member.revoked:
            _keys.warn_of_expiry(member.name, member.certificate)


@app.command()
def revoke(
    path: FleetArgument,
    name: MemberArgument,
    keep_epoch: Annotated[
        bool, typer.Option("--keep-epoch", help="Leave the pre-shared key, which a revoked node knows, in use.")
    ] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Shut a key out for good. Revoking a node also begins a new epoch."""
    with _opened(path, passphrase_file, revoking=True) as opened:
        revoked = fleets.revoke(opened.fleet, name, keep_epoch)
        member = revoked.member
        opened.save()
        typer.echo(f"Revoked {member.name} ({member.certificate.fingerprint}).")
        if revoked.new_epoch:
            _announce_epoch(opened)
        elif member.certificate.use in ("log", "mission"):
            typer.echo(f"Give the new {store.published(opened.master)[0]} to whoever verifies signatures.")
        else:
            opened.ask_to_update("every node")
        for line in revoked.advice:
            typer.echo(line)
    for folder in opened.nodes:
        with connected(folder) as gateway:
            running = gateway is not None
        if running and (outcome := NodeKeys(folder).shut_out(member)):
            typer.echo(outcome)


@app.command()
def epoch(path: FleetArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Replace the fleet's pre-shared key."""
    with _opened(path, passphrase_file) as opened:
        opened.fleet.new_epoch()
        opened.save()
        _announce_epoch(opened)


def _announce_epoch(opened: _Opened) -> None:
    typer.echo(f"The fleet is now in epoch {opened.fleet.epoch}. Two nodes link only if they are in the same one.")
    opened.ask_to_update("every node")


@app.command()
def publish(path: FleetArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Write the fleet's public key and update again, as each change does."""
    with _opened(path, passphrase_file) as opened:
        store.publish(opened.master, opened.fleet)
        typer.echo("Wrote {} and {}.".format(*store.published(opened.master)))


@app.command()
def passphrase(
    path: FleetArgument,
    remove: Annotated[bool, typer.Option("--remove", help="Store the master key without a passphrase.")] = False,
    new_file: Annotated[
        Path | None, typer.Option("--new-passphrase-file", metavar="FILE", help="Take the new one from this file.")
    ] = None,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Set, change or remove the master key's passphrase."""
    if remove and new_file:
        raise MavsecError("--remove and --new-passphrase-file contradict each other; give one")
    with _opened(path, passphrase_file) as opened:
        opened.passphrase = None if remove else _keys.ask_passphrase(new_file, new=True, option="--new-passphrase-file")
        opened.save()
        typer.echo(f"{opened.master} has {'no' if remove else 'the new'} passphrase. Copies of it stay as they were.")
