"""Issue, list and revoke a fleet's keys."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from mavsec import files
from mavsec.cli.commands import _fleet, _keys
from mavsec.cli.commands._keys import LockOption, PassphraseFileOption, ReplaceOption, RoleOption, UnlockedOption
from mavsec.cli.options import JsonOption
from mavsec.errors import MavsecError
from mavsec.keys import MAX_FILE_SIZE, Fleet, Node, Recipient, Request, document, store
from mavsec.keys.certificate import ROLES, USES
from mavsec.keys.fleet_folder import FleetFolder
from mavsec.keys.names import clean_name
from mavsec.keys.outbox import is_copy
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


@app.command()
def create(
    folder: Annotated[Path, typer.Argument(metavar="FLEET", help="A folder for the master key.")],
    lock: LockOption = False,
    unlocked: UnlockedOption = False,
    passphrase_file: PassphraseFileOption = None,
    force: ReplaceOption = False,
) -> None:
    """Make a new fleet with no nodes."""
    place, fleet = FleetFolder(folder / store.MASTER_FILE), Fleet.create()
    if not force:
        store.refuse_existing(place.master)
    place.create(fleet, _keys.new_passphrase(lock, unlocked, passphrase_file), overwrite=force)
    typer.echo(f"Made fleet {fleet.fingerprint}. Back up {place.master} once, and put it on no gateway.")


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
    with _fleet.opened(path, passphrase_file) as opened:
        if folder.resolve() == opened.folder.master.parent.resolve():
            raise MavsecError(f"{folder} holds the master key, which belongs on no gateway; choose another with --out")
        end = _keys.choose_role(role)
        node = opened.hand_out(
            name, end, partial(opened.issue, name, end, peers or (), days), folder / store.NODE_FILE, force
        )
        typer.echo(f"Made {node.name} ({node.certificate.fingerprint}) in {folder}. Move it to its gateway.")
        opened.advise_on_peers(node)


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
    with _fleet.opened(path, passphrase_file) as opened:
        make = partial(opened.answer, request, peers or (), days)
        if any(m.update_key != request.update_key and not m.revoked for m in opened.fleet.roster.named(request.name)):
            opened.fleet.roster.check_room(request.name)
        node = opened.hand_out(request.name, request.role, make, out, force, files.PUBLIC)
        typer.echo(f"Copy {out} to the node, and run `mavsec node accept`. This fleet is {opened.fleet.fingerprint}.")
        opened.advise_on_peers(node)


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
    with _fleet.opened(path, passphrase_file) as opened:
        chosen = _keys.choose("--use", use, {u: u for u in USES if u != "link"})
        if seals := chosen == "seal":
            own = any(is_copy(out, each.certificate) for each in opened.fleet.roster.named(name) if not each.revoked)
            opened.check_outputs(public, force=force or own)
        new = opened.hand_out(name, chosen, partial(opened.issue_key, name, chosen, days), out, force)
        typer.echo(f"Made {new.name} ({new.certificate.fingerprint}) in {out}. Keep it secret.")
        if seals:
            data = Recipient(new.name, new.certificate, opened.fleet.fleet_key).to_bytes()
            store.write_key_file(public, data, overwrite=True, mode=files.PUBLIC)
            typer.echo(f"Give {public} to whoever seals files for it.")
        else:
            typer.echo(f"Give {opened.folder.public} to whoever verifies its signatures.")


@app.command()
def recipient(
    path: FleetArgument,
    name: MemberArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: ./NAME.pub.")] = None,
    passphrase_file: PassphraseFileOption = None,
    force: ReplaceOption = False,
) -> None:
    """Write a sealing key's public half again."""
    with _fleet.opened(path, passphrase_file) as opened:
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
    with _fleet.opened(path, passphrase_file) as opened:
        opened.fleet.set_peers(first, second, allowed=not remove)
        opened.save()
        opened.ask_to_update("both nodes")


@app.command("list")
def list_keys(path: FleetArgument, as_json: JsonOption = False, passphrase_file: PassphraseFileOption = None) -> None:
    """Show every key that the fleet has issued."""
    with _fleet.opened(path, passphrase_file) as opened:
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
        last = "(revoked)" if member.revoked else ", ".join(peers) or "-"
        typer.echo(
            f"{member.name:{width}}  {member.kind:7}  {certificate.fingerprint}  {certificate.expiry_date:10}  {last}"
        )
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
    with _fleet.opened(path, passphrase_file) as opened:
        revoked = opened.revoke(name, keep_epoch)
        opened.save()
        marks = [f" ({m.certificate.fingerprint})" for m in opened.fleet.roster if m.node_id == revoked.node_id]
        typer.echo(f"Revoked {revoked.name}{''.join(marks)}.")
        if revoked.new_epoch:
            _announce_epoch(opened)
        elif revoked.kind in ("log", "mission"):
            typer.echo(f"Give the new {opened.folder.public} to whoever verifies signatures.")
        else:
            opened.ask_to_update("every node")
        if revoked.kind in ROLES:
            typer.echo(f"A node still accepts {revoked.name} until it has the update.")
        for note in revoked.notes:
            _keys.warn(note)
    for folder in opened.nodes:
        with connected(folder) as gateway:
            running = gateway is not None
        if running and (outcome := NodeKeys(folder).shut_out(revoked.node_id, revoked.name)):
            typer.echo(outcome)


@app.command()
def epoch(path: FleetArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Replace the fleet's pre-shared key."""
    with _fleet.opened(path, passphrase_file) as opened:
        opened.new_epoch()
        opened.save()
        _announce_epoch(opened)


def _announce_epoch(opened: _fleet.Opened) -> None:
    typer.echo(f"The fleet is now in epoch {opened.fleet.epoch}. Two nodes link only if they are in the same one.")
    opened.ask_to_update("every node")


@app.command()
def publish(path: FleetArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Write the fleet's public key and update again, as each change does."""
    with _fleet.opened(path, passphrase_file) as opened:
        opened.save()
        typer.echo(f"Wrote {opened.folder.public} and {opened.folder.update}.")


@app.command()
def merge(
    path: FleetArgument,
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE...", help="An update, a ground's folder, or another copy of the master key."),
    ],
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Take in changes that were made elsewhere, such as on a ground's page."""
    with _fleet.opened(path, passphrase_file) as opened:
        for source in sources:
            _merge(opened.fleet, source, passphrase_file)
        opened.save()
        typer.echo(f"The fleet is now in epoch {opened.fleet.epoch}, at change {opened.fleet.serial}.")
        opened.ask_to_update("every ground")


def _merge(fleet: Fleet, source: Path, passphrase_file: Path | None) -> None:
    data = files.read_limited(source / store.NODE_FILE if source.is_dir() else source, MAX_FILE_SIZE)
    kind = document.kind_of(data)
    if kind is document.MASTER:
        fleet.merge(
            _keys.unlocking(lambda typed: Fleet.from_bytes(data, str(source), passphrase=typed), passphrase_file),
            str(source),
        )
    elif kind is document.NODE:
        node = store.load_node(source) if source.is_dir() else Node.from_bytes(data, str(source))
        if (node.fleet_fingerprint, node.certificate.role) != (fleet.fingerprint, "ground"):
            raise MavsecError(f"{source} is no ground of fleet {fleet.fingerprint}; only grounds keep the roster")
        fleet.learn_from(node)
    else:
        fleet.merge(data, str(source))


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
    with _fleet.opened(path, passphrase_file) as opened:
        new = None if remove else _keys.ask_passphrase(new_file, new=True, option="--new-passphrase-file")
        opened.folder.create(opened.fleet, new, overwrite=True)
        state = "no" if remove else "the new"
        typer.echo(f"{opened.folder.master} has {state} passphrase. Other copies keep theirs, and go on working.")
