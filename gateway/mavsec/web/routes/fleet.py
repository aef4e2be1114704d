"""A fleet's master key at work. It comes with each request and leaves with the answer, and is stored nowhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from mavsec.errors import MavsecError
from mavsec.keys import Fleet, PassphraseError, Recipient, Request, Role
from mavsec.keys.certificate import same_fingerprint
from mavsec.keys.fleet import MAX_DAYS
from mavsec.operations import fleet as fleets
from mavsec.web.refusals import beside, invalid
from mavsec.web.routes.common import Body, Download, Outcome, Short, SiteOf, Upload
from mavsec.web.routes.node import master_download
from mavsec.web.site import Site

router = APIRouter(prefix="/api/fleet", tags=["fleet"])


class Member(BaseModel):
    name: str
    kind: str = Field(description="air, ground, log, mission or seal.")
    fingerprint: str
    expires: str
    revoked: bool
    peers: list[str]


class FleetOutcome(Outcome):
    """After a change, the first file is the new master key, which replaces the old one."""

    fingerprint: str
    epoch: int
    locked: bool = Field(description="The master key has a passphrase.")
    members: list[Member]


class Creation(Body):
    passphrase: Short | None = None


class Opening(Creation):
    master: Upload


class Lasting(Opening):
    days: int | None = Field(default=None, ge=1, le=MAX_DAYS, description="Warn when the key is this old.")


class NewNode(Lasting):
    name: Short
    role: Role
    peers: list[Short] = Field(default=[], max_length=500)


class Answering(Lasting):
    request: Upload
    fingerprint: Short = Field(description="The request's, as the node showed it.")
    peers: list[Short] = Field(default=[], max_length=500)


class NewKey(Lasting):
    name: Short
    use: Literal["log", "mission", "seal"]


class Peering(Opening):
    air: Short
    ground: Short
    remove: bool = False


class Revocation(Opening):
    name: Short
    keep_epoch: bool = Field(default=False, description="Leave the pre-shared key, which the node knows, in use.")


class Relocking(Opening):
    new_passphrase: Short | None = None


@router.post("/create")
def create_fleet(body: Creation, site: SiteOf) -> FleetOutcome:
    with site.key_work, beside("passphrase"):
        return _changed(Fleet.create(), body.passphrase, "Made a fleet with no nodes.")


@router.post("/open")
def open_fleet(body: Opening, site: SiteOf) -> FleetOutcome:
    """Lists the fleet's keys, and writes its public files again."""
    with _opened(site, body, "master", revoking=True) as fleet:
        sealing = [each for each in fleet.roster if each.certificate.use == "seal" and not each.revoked]
        public = [_recipient(Recipient(each.name, each.certificate, fleet.fleet_key)) for each in sealing]
        outcome = _outcome(fleet, f"Opened fleet {fleet.fingerprint}.", public, body.master.read("master", _is_locked))
        outcome.notes = _require_current(site, fleet, body, revoking=True)
        return outcome


@router.post("/issue")
def issue_node(body: NewNode, site: SiteOf) -> FleetOutcome:
    with _opened(site, body, "name") as fleet:
        _check_peers(fleet, body.role, body.peers)
        node = fleet.issue(body.name, body.role, body.peers, body.days)
        about = f"Upload it on that gateway. Its fingerprint is {node.certificate.fingerprint}."
        bundle = Download.of(f"{node.name}.bundle", node.to_bytes(), about, secret=True)
        advice = "Apply the update on its peers." if body.peers else "It has no peer yet, so it links with nobody."
        return _changed(fleet, body.passphrase, f"Made {node.name}. {advice}", bundle)


@router.post("/answer")
def answer_request(body: Answering, site: SiteOf) -> FleetOutcome:
    request = body.request.read("request", Request.from_bytes)
    if not same_fingerprint(body.fingerprint, request.fingerprint):
        raise invalid("fingerprint", f"{body.request.name} has another fingerprint; check both, and copy it again")
    with _opened(site, body, "request") as fleet:
        _check_peers(fleet, request.role, body.peers)
        about = f"Upload it on that gateway, with this fleet's fingerprint: {fleet.fingerprint}."
        answer = Download.of(f"{request.name}.answer", fleet.answer(request, body.peers, body.days), about)
        return _changed(fleet, body.passphrase, f"Certified {request.name}. Apply the update on its peers.", answer)


@router.post("/key")
def issue_key(body: NewKey, site: SiteOf) -> FleetOutcome:
    """Makes a key that signs logs, signs missions or opens sealed files."""
    with _opened(site, body, "name") as fleet:
        key = fleet.issue_key(body.name, body.use, body.days)
        files = [Download.of(f"{key.name}.{body.use}.key", key.to_bytes(), "Keep it secret.", secret=True)]
        files += [_recipient(key.recipient)] if body.use == "seal" else []
        return _changed(fleet, body.passphrase, f"Made {key.name} ({key.certificate.fingerprint}).", *files)


@router.post("/peer")
def set_peers(body: Peering, site: SiteOf) -> FleetOutcome:
    with _opened(site, body, "ground") as fleet:
        with beside("air"):
            fleet.roster.find_node(body.air)
        fleet.set_peers(body.air, body.ground, allowed=not body.remove)
        return _changed(fleet, body.passphrase, "Done. Apply the update on both nodes.")


@router.post("/revoke")
def revoke_key(body: Revocation, site: SiteOf) -> FleetOutcome:
    """Shuts a key out for good. Revoking a node also begins a new epoch."""
    with _opened(site, body, "name", revoking=True) as fleet:
        revoked = fleets.revoke(fleet, body.name, body.keep_epoch)
        name = revoked.member.name
        outcome = _changed(fleet, body.passphrase, f"Revoked {name}. Apply the update on every node.")
        outcome.notes = [*_require_current(site, fleet, body, revoking=True), *revoked.advice]
        outcome.notes += [*filter(None, [site.node_keys.shut_out(revoked.member)])]
        outcome.notes += _remind(site, fleet, f"{name} is revoked")
        return outcome


@router.post("/epoch")
def begin_epoch(body: Opening, site: SiteOf) -> FleetOutcome:
    """Replaces the pre-shared key. Two nodes link only if they are in the same epoch."""
    with _opened(site, body, "master") as fleet:
        fleet.new_epoch()
        outcome = _changed(fleet, body.passphrase, f"This is epoch {fleet.epoch}. Apply the update on every node.")
        outcome.notes = _remind(site, fleet, "the pre-shared key is replaced")
        return outcome


@router.post("/passphrase")
def change_passphrase(body: Relocking, site: SiteOf) -> FleetOutcome:
    with _opened(site, body, "new_passphrase") as fleet:
        state = "the new" if body.new_passphrase else "no"
        return _changed(fleet, body.new_passphrase, f"The master key has {state} passphrase. Older copies keep theirs.")


@contextmanager
def _opened(site: Site, body: Opening, field: str, revoking: bool = False) -> Iterator[Fleet]:
    """Errors in the block go beside `field`. With `revoking`, a copy that lacks only a revocation is let through."""

    def unlock(data: bytes, name: str) -> Fleet:
        try:
            return Fleet.from_bytes(data, name, passphrase=body.passphrase)
        except PassphraseError as error:
            raise invalid("passphrase", str(error)) from None

    with site.key_work:
        fleet = body.master.read("master", unlock)
        _require_current(site, fleet, body, revoking)
        with beside(field):
            yield fleet


def _require_current(site: Site, fleet: Fleet, body: Opening, revoking: bool) -> list[str]:
    node = site.node()
    with beside("master"):
        return fleets.require_current(fleet, body.master.name, {"this gateway": node} if node else {}, revoking)


def _is_locked(master: bytes, name: str) -> bool:
    try:
        Fleet.from_bytes(master, name)
    except PassphraseError:
        return True
    return False


def _check_peers(fleet: Fleet, role: Role, peers: list[str]) -> None:
    with beside("peers"):
        for peer in peers:
            fleet.roster.peer_for(role, peer)


def _remind(site: Site, fleet: Fleet, reason: str) -> list[str]:
    """A failure is only a note, since the answer holds the one copy of the changed master key."""
    try:
        site.rollouts.begin(fleet, reason)
    except MavsecError as error:
        return [f"the page cannot keep track of which nodes have the update: {error}"]
    return []


def _recipient(recipient: Recipient) -> Download:
    return Download.of(
        f"{recipient.name}.seal.pub", recipient.to_bytes(), "Seals files for that key. It is not secret."
    )


def _changed(fleet: Fleet, passphrase: str | None, message: str, *files: Download) -> FleetOutcome:
    return _outcome(fleet, message, [master_download(fleet, passphrase), *files], bool(passphrase))


def _outcome(fleet: Fleet, message: str, files: list[Download], locked: bool) -> FleetOutcome:
    published = [
        Download.of(f"fleet{ending}", content, about, save_as=fleets.file_name(fleet, ending))
        for ending, content, about in (
            (".update", fleet.update(), "Brings a node's peers, revocations and epoch up to date."),
            (".pub", fleet.public(), "Verifies signatures. It is not secret."),
        )
    ]
    members = [
        Member(
            name=member.name,
            kind=member.certificate.role if member.certificate.use == "link" else member.certificate.use,
            fingerprint=member.certificate.fingerprint,
            expires=member.certificate.expiry_date,
            revoked=member.revoked,
            peers=sorted(peer.name for peer in fleet.roster.peers_of(member)),
        )
        for member in fleet.roster
    ]
    return FleetOutcome(
        message=message,
        files=files + published,
        fingerprint=fleet.fingerprint,
        epoch=fleet.epoch,
        locked=locked,
        members=members,
    )
