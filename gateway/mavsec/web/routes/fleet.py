"""A fleet's master key at work. It comes with each request, never changes, and is stored nowhere.

A change is stored, and applied on this gateway, before its answer leaves. So a lost answer loses nothing.
"""

import base64
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, PassphraseError, Recipient, Request, Role, roster
from mavsec.keys.certificate import ROLES, same_fingerprint
from mavsec.keys.fleet import MAX_DAYS
from mavsec.keys.update import Update
from mavsec.operations.fleet import Issued
from mavsec.operations.refusal import Refusal
from mavsec.web.refusals import beside, invalid
from mavsec.web.routes import rosters
from mavsec.web.routes.common import Body, Download, Forceable, Outcome, Short, SiteOf, Upload
from mavsec.web.routes.node import master_download, master_name
from mavsec.web.routes.rosters import Member, rosters_of
from mavsec.web.site import Site

router = APIRouter(tags=["fleet"])
router.include_router(rosters.router)


class FleetOutcome(Outcome):
    fingerprint: str
    epoch: int
    locked: bool = Field(description="The master key has a passphrase.")
    members: list[Member]


class Creation(Body):
    passphrase: Short | None = None


class Opening(Creation, Forceable):
    master: Upload
    update: Upload | None = Field(default=None, description="One that was made elsewhere, to merge.")
    with_master: bool = Field(default=True, description="A change's first file is the master key, as it was sent.")


class Naming(Opening):
    name: Short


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


class Revocation(Naming):
    keep_epoch: bool = Field(default=False, description="Leave the pre-shared key, which the node knows, in use.")


class Relocking(Opening):
    new_passphrase: Short | None = None


@router.post("/api/fleet/create")
def create_fleet(body: Creation, site: SiteOf) -> FleetOutcome:
    """Makes a master key. The gateway keeps nothing of the fleet until a saved copy of that is opened."""
    with site.key_work, beside("passphrase"):
        fleet = Fleet.create()
        message = "Made a master key. Save it, and open the saved file here to add nodes."
        return _outcome(fleet, message, [master_download(fleet, body.passphrase)], bool(body.passphrase))


@router.post("/api/fleet/open")
def open_fleet(body: Opening, site: SiteOf) -> FleetOutcome:
    """Lists the fleet's keys, merges changes that were made elsewhere, and writes its public files again."""
    with _opened(site, body, "master") as work:
        fleet, message = work.fleet, f"Opened fleet {work.fleet.fingerprint}."
        try:
            work.save()
        except Refusal as refusal:
            work.notes.append(f"this gateway lacks some of its changes, because {str(refusal).partition(';')[0]}")
        sealing = [each for each in fleet.roster if each.kind == "seal" and not each.revoked]
        public = [_recipient(Recipient(each.name, each.certificate, fleet.fleet_key)) for each in sealing]
        return work.outcome(message, *public, with_master=False)


@router.post("/api/fleet/issue")
def issue_node(body: NewNode, site: SiteOf) -> FleetOutcome:
    """Makes a node, and lets this gateway know of it."""
    with _opened(site, body, "name") as work:
        _check_new(work.fleet, body.name, body.role, body.peers)
        return work.hand_out("Made", work.keeper.issue(body.name, body.role, body.peers, body.days))


@router.post("/api/fleet/answer")
def answer_request(body: Answering, site: SiteOf) -> FleetOutcome:
    request = body.request.read("request", Request.from_bytes)
    if not same_fingerprint(body.fingerprint, request.fingerprint):
        raise invalid("fingerprint", f"{body.request.name} has another fingerprint; check both, and copy it again")
    with _opened(site, body, "request") as work:
        _check_new(work.fleet, request.name, request.role, body.peers)
        return work.hand_out("Certified", work.keeper.answer(request, body.peers, body.days))


@router.post("/api/fleet/key")
def issue_key(body: NewKey, site: SiteOf) -> FleetOutcome:
    """Makes a key that signs logs, signs missions or opens sealed files."""
    with _opened(site, body, "name") as work:
        _check_new(work.fleet, body.name, "ground", [])
        return work.hand_out("Made", work.keeper.issue_key(body.name, body.use, body.days))


@router.post("/api/fleet/again")
def issue_again(body: Naming, site: SiteOf) -> FleetOutcome:
    """Gives a bundle, key or answer once more, if it was issued here and never saved."""
    with _opened(site, body, "name") as work:
        return work.hand_out("Here is", work.keeper.again(body.name))


@router.post("/api/fleet/peer")
def set_peers(body: Peering, site: SiteOf) -> FleetOutcome:
    with _opened(site, body, "ground") as work:
        with beside("air"):
            air = work.fleet.roster.find_node(body.air)
        work.fleet.set_peers(body.air, body.ground, allowed=not body.remove)
        work.save()
        ground = work.fleet.roster.find_node(body.ground)
        verb = "no longer link" if body.remove else "link"
        return work.outcome(f"{air.name} and {ground.name} may {verb}. {work.advice([air, ground])}")


@router.post("/api/fleet/revoke")
def revoke_key(body: Revocation, site: SiteOf) -> FleetOutcome:
    """Shuts a key out for good, on this gateway at once. Revoking a node also begins a new epoch."""
    with _opened(site, body, "name") as work:
        revoked = work.keeper.revoke(body.name, body.keep_epoch)
        work.save(reason=f"{revoked.name} is revoked")
        work.notes += revoked.notes
        if revoked.kind not in ROLES:
            return work.outcome(f"Revoked {revoked.name}. Whoever has the new update or fleet.pub knows that.")
        here = ""
        if work.own and work.own.is_revoked:
            here = "This gateway links with nobody until it gets a new bundle."
        elif work.own:
            here = "This gateway refuses it from now on."
        return work.outcome(f"Revoked {revoked.name}. {here} Other nodes accept it until they have the update.")


@router.post("/api/fleet/epoch")
def begin_epoch(body: Opening, site: SiteOf) -> FleetOutcome:
    """Replaces the pre-shared key. Two nodes link only if they are in the same epoch."""
    with _opened(site, body, "master") as work:
        work.keeper.new_epoch()
        work.save(reason="the pre-shared key is replaced")
        return work.outcome(f"This is epoch {work.fleet.epoch}. Every other node needs the update.")


@router.post("/api/fleet/passphrase")
def change_passphrase(body: Relocking, site: SiteOf) -> FleetOutcome:
    with _opened(site, body, "new_passphrase") as work:
        state = "the new" if body.new_passphrase else "no"
        message = f"This copy of the master key has {state} passphrase. Other copies keep theirs, and go on working."
        return _outcome(
            work.fleet, message, [master_download(work.fleet, body.new_passphrase)], bool(body.new_passphrase)
        )


class _Work:
    """One request's use of a master key."""

    def __init__(self, site: Site, body: Opening, fleet: Fleet, locked: bool) -> None:
        self._site, self._body, self._locked, self._rosters = site, body, locked, rosters_of(site)
        self.fleet, self.keeper = fleet, self._rosters.open(fleet)
        self.own: Node | None = None
        """This gateway after `save`, if it is of the fleet."""
        self.notes: list[str] = []

    def save(self, *issued: bytes, reason: str | None = None) -> None:
        """With a `reason`, the page reminds the user until every node has the update."""
        old = self._site.node()
        if changed := self._rosters.save(self.fleet, *issued, force=self._body.force):
            self.own = changed.node
            self.notes += filter(None, [changed.reload_failure])
            if old and (old.psk, old.revoked) != (self.own.psk, self.own.revoked):
                reason = reason or "changes from elsewhere were merged"
        update = Update.from_bytes(self.fleet.update())
        try:
            self._site.rollouts.record(update, rosters.published_name(update, ".update"), reason)
            self._site.rollouts.follow(lambda: self.own, {})
        except MavsecError as error:
            self.notes.append(f"the page cannot keep track of which nodes have the update: {error}")

    def hand_out(self, verb: str, issued: Issued) -> FleetOutcome:
        member, fleet = issued.member, self.fleet
        self.save(issued.data)
        name = next(rosters.file_name(x) for x in self._rosters.outbox.all() if x.certificate == member.certificate)
        about, advice = "Keep it secret.", ""
        if member.kind in ROLES:
            whose = f"this fleet's is {fleet.fingerprint}" if name.endswith(".answer") else "it is a secret"
            about = f"Upload it on that gateway. Its fingerprint is {member.certificate.fingerprint}, and {whose}."
            peers = fleet.roster.peers_of(member)
            advice = self.advice(peers) if peers else "It has no peer yet, so it links with nobody."
        files = [Download.of(name, issued.data, about, secret=True)]
        files += [_recipient(Recipient(member.name, member.certificate, fleet.fleet_key))] * (member.kind == "seal")
        return self.outcome(f"{verb} {member.name}. {advice}", *files)

    def advice(self, concerned: list[roster.Member]) -> str:
        others = [each.name for each in concerned if not (self.own and self.own.certificate == each.certificate)]
        here = ["This gateway knows that already."] * (len(others) < len(concerned))
        them = [f"The update must still reach {', '.join(others)}; a ground hands it to its vehicles."] * bool(others)
        return " ".join(here + them)

    def outcome(self, message: str, *files: Download, with_master: bool = True) -> FleetOutcome:
        sent, about = base64.b64decode(self._body.master.content), "The master key, unchanged."
        master = [Download.of("fleet.key", sent, about, secret=True, save_as=master_name(self.fleet))]
        wanted = with_master and self._body.with_master
        outcome = _outcome(self.fleet, " ".join(message.split()), master * wanted + list(files), self._locked)
        outcome.notes = self.notes + self.keeper.notes
        return outcome


@contextmanager
def _opened(site: Site, body: Opening, field: str) -> Iterator[_Work]:
    """Errors in the block go beside `field`."""

    def unlock(data: bytes, name: str) -> tuple[Fleet, bool]:
        with suppress(PassphraseError):
            return Fleet.from_bytes(data, name), False
        try:
            return Fleet.from_bytes(data, name, passphrase=body.passphrase), True
        except PassphraseError as error:
            raise invalid("passphrase", str(error)) from None

    with site.key_work:
        fleet, locked = body.master.read("master", unlock)
        if body.update:
            body.update.read("update", fleet.merge)
        with beside(field):
            yield _Work(site, body, fleet, locked)


def _check_new(fleet: Fleet, name: str, role: Role, peers: list[str]) -> None:
    """A key that was never shown saved may be in use all the same, so only `again` gives it out twice."""
    fleet.roster.check_room(name)
    with beside("peers"):
        for peer in peers:
            fleet.roster.peer_for(role, peer)


def _recipient(recipient: Recipient) -> Download:
    return Download.of(
        f"{recipient.name}.seal.pub", recipient.to_bytes(), "Seals files for that key. It is not secret."
    )


def _outcome(fleet: Fleet, message: str, files: list[Download], locked: bool) -> FleetOutcome:
    update, about = Update.from_bytes(fleet.update()), "Verifies signatures. It is not secret."
    public = Download.of("fleet.pub", fleet.public(), about, save_as=rosters.published_name(update, ".pub"))
    return FleetOutcome(
        message=message,
        files=[*files, rosters.update_download(update), public],
        fingerprint=fleet.fingerprint,
        epoch=fleet.epoch,
        locked=locked,
        members=rosters.members(fleet.roster, {}),
    )
