"""This gateway's own keys. They come in here, and no route lets them out."""

import base64
import time
from collections.abc import Callable
from functools import partial

from fastapi import APIRouter
from pydantic import BaseModel, Field

from mavsec import keys
from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, Pending, Role, store
from mavsec.keys.certificate import same_fingerprint
from mavsec.keys.names import clean_name
from mavsec.operations import fleet as fleets
from mavsec.operations.node_keys import Changed
from mavsec.web.refusals import Refusal, beside, invalid
from mavsec.web.routes.common import Body, Download, Forceable, Outcome, Short, SiteOf, Upload
from mavsec.web.routes.rosters import rosters_of
from mavsec.web.site import Site

router = APIRouter(prefix="/api/node", tags=["node"])


class Identity(BaseModel):
    name: str
    role: Role
    fingerprint: str
    fleet: str
    epoch: int
    peers: list[str]
    expires: str
    expiry_warning: str | None
    on_coprocessor: bool
    revoked: bool = Field(description="It links with nobody, and needs a new bundle.")


class Keys(BaseModel):
    node: Identity | None
    problem: str | None = Field(description="Why the stored keys cannot be read.")
    request: str | None = Field(description="The fingerprint of the request that waits for an answer.")


class Replacing(Forceable):
    replace: bool = Field(default=False, description="Destroy the keys of another node that this gateway has.")


class Proposal(Body):
    role: Role
    name: Short | None = None
    peer_name: Short | None = None
    passphrase: Short | None = Field(default=None, description="Locks the master key.")


class Pairing(Proposal, Replacing):
    pass


class Proof(Replacing):
    master: Upload


class Bundle(Replacing):
    bundle: Upload
    role: Role | None = Field(default=None, description="Refuse a bundle for the other end.")


class Update(Forceable):
    update: Upload


class NewRequest(Body):
    name: Short
    role: Role
    replace: bool = Field(default=False, description="Drop a request that is still open.")


class Answer(Replacing):
    answer: Upload
    fingerprint: Short = Field(description="The fleet's, as shown where the answer was made.")


@router.get("")
def read_keys(site: SiteOf) -> Keys:
    folder, found = site.file.keys_folder(), Keys(node=None, problem=None, request=None)
    if pending := site.node_keys.open_request():
        found.request = pending.request.fingerprint
    try:
        if store.present(folder / store.NODE_FILE):
            found.node = _identity(keys.load_node(folder))
    except MavsecError as error:
        found.problem = str(error)
    return found


@router.post("/propose")
def propose_pair(body: Proposal, site: SiteOf) -> Outcome:
    """Gives the master key and the peer's bundle of a new fleet of two. Nothing changes until `/api/node/proven`."""
    with site.key_work:
        fleet, own, peer, files = _new_pair(site, body)
        rosters_of(site).propose(fleet, base64.b64decode(files[0].content), own, peer)
    return Outcome(message="Made keys. They take effect once the master key is saved.", files=files)


@router.post("/proven")
def accept_proposal(body: Proof, site: SiteOf) -> Outcome:
    """Takes the saved master key as proof, and makes this gateway a node of the proposed fleet."""
    accept = partial(rosters_of(site).accept, replace=body.replace, force=body.force)
    with site.key_work:
        return announce(body.master.read("master", accept))


@router.post("/pair")
def pair(body: Pairing, site: SiteOf) -> Outcome:
    """Both of those in one step, for a program. The master key and the peer's bundle are only in the answer."""
    with site.key_work:
        _, own, _, files = _new_pair(site, body)
    return install(site, own, body).model_copy(update={"files": files})


def _new_pair(site: Site, body: Proposal) -> tuple[Fleet, Node, Node, list[Download]]:
    _require_role(site, body.role)
    with beside("name"):
        name = clean_name(body.name or body.role)
    with beside("peer_name"):
        fleet, own, peer = fleets.pair(body.role, name, body.peer_name)
    with beside("passphrase"):
        master = master_download(fleet, body.passphrase)
    about = (
        f"For the {peer.certificate.role} gateway: upload it there. Its fingerprint is {peer.certificate.fingerprint}."
    )
    return fleet, own, peer, [master, Download.of(f"{peer.name}.bundle", peer.to_bytes(), about, secret=True)]


@router.post("/bundle")
def install_bundle(body: Bundle, site: SiteOf) -> Outcome:
    node = body.bundle.read(
        "bundle", lambda data, name: site.node_keys.read_bundle(data, name, site.only_role or body.role)
    )
    return install(site, node, body)


@router.post("/update")
def apply_update(body: Update, site: SiteOf) -> Outcome:
    """Takes the fleet's newest peers, revocations and epoch."""
    with site.key_work:
        return announce(
            body.update.read("update", lambda data, name: site.node_keys.update(data, name, force=body.force))
        )


@router.post("/request")
def make_request(body: NewRequest, site: SiteOf) -> Outcome:
    """Makes a private key here, and a request for the fleet to certify it. The present keys go on working."""
    with beside("name"):
        return save_request(site, Pending.create(body.name, body.role), body.replace)


@router.post("/answer")
def accept_answer(body: Answer, site: SiteOf) -> Outcome:
    check_answer(site, body)
    return install(site, body.answer.read("answer", keys.load_pending(site.file.keys_folder()).accept), body)


def master_download(fleet: Fleet, passphrase: str | None) -> Download:
    about = "The fleet's master key. It adds and revokes nodes, and never changes. Keep it safe, and on no gateway."
    about += " It has your passphrase." if passphrase else " It has no passphrase."
    master = fleet.to_bytes(passphrase or None)
    return Download.of("fleet.key", master, about, secret=True, save_as=master_name(fleet))


def master_name(fleet: Fleet) -> str:
    return f"fleet-{fleet.fingerprint[:9]}.key"


def require_no_request(site: Site, replace: bool) -> None:
    site.node_keys.require_no_request(replace)


def save_request(site: Site, pending: Pending, replace: bool) -> Outcome:
    _require_role(site, pending.request.role)
    with site.key_work:
        site.node_keys.request(pending, replace)
    request = pending.request
    file = Download.of(f"{request.name}.request", request.to_bytes(), "Take it to whoever holds the master key.")
    return Outcome(message=f"The request's fingerprint is {request.fingerprint}.", files=[file])


def check_answer(site: Site, body: Answer) -> None:
    if read_keys(site).request is None:
        raise Refusal("no_request", "this gateway has no open request; make one first")
    if not same_fingerprint(body.fingerprint, body.answer.read("answer", keys.answering_fleet)):
        raise invalid("fingerprint", f"{body.answer.name} is from another fleet than {body.fingerprint}; check both")


def install(site: Site, node: Node, body: Replacing, enrol: Callable[[], str] | None = None) -> Outcome:
    """`enrol` finishes the key on a coprocessor, once nothing else stands in the way, and returns its device."""
    _require_role(site, node.certificate.role)
    with site.key_work:
        return announce(site.node_keys.install(node, replace=body.replace, force=body.force, enrol=enrol))


def announce(changed: Changed) -> Outcome:
    node, notes = changed.node, [*changed.notes, *filter(None, [changed.reload_failure])]
    peers = ", ".join(sorted(node.peer_names.values())) or "nobody yet"
    return Outcome(
        message=f"This gateway is {node.name}, in epoch {node.epoch}. It may link with {peers}.", notes=notes
    )


def _require_role(site: Site, role: Role) -> None:
    if site.only_role not in (None, role):
        raise invalid(
            "role", f"`mavsec ground` runs the {site.only_role} end, so it cannot take keys for the {role} end"
        )


def _identity(node: Node) -> Identity:
    return Identity(
        name=node.name,
        role=node.certificate.role,
        fingerprint=node.certificate.fingerprint,
        fleet=node.fleet_fingerprint,
        epoch=node.epoch,
        peers=sorted(node.peer_names.values()),
        expires=node.certificate.expiry_date,
        expiry_warning=node.certificate.expiry_warning(time.time()),
        on_coprocessor=node.private_key is None,
        revoked=node.is_revoked,
    )
