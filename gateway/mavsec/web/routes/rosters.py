"""What the page knows of fleets without their master keys: who is in them, and which keys wait to be saved."""

import hashlib
from collections.abc import Mapping
from functools import reduce

from fastapi import APIRouter
from pydantic import BaseModel, Field

from mavsec.keys import document
from mavsec.keys.outbox import Unsaved, identify
from mavsec.keys.roster import Roster
from mavsec.keys.update import Update
from mavsec.operations.rosters import Rosters
from mavsec.web.routes.common import Body, Download, Outcome, SiteOf, Upload
from mavsec.web.site import Site

router = APIRouter(tags=["fleet"])


class Member(BaseModel):
    name: str
    kind: str = Field(description="air, ground, log, mission or seal.")
    fingerprint: str = Field(description="Empty for a peer of this gateway that is on no roster.")
    expires: str
    revoked: bool
    peers: list[str]


class KnownFleet(BaseModel):
    fingerprint: str
    epoch: int
    members: list[Member]
    unmerged: bool = Field(description="It was changed in several places. Opening its master key merges those.")
    files: list[Download] = Field(description="Its newest update, or each that waits to be merged.")


class UnsavedKey(BaseModel):
    name: str
    fingerprint: str
    fleet: str
    file: str


class Overview(BaseModel):
    fleets: list[KnownFleet] = Field(description="This gateway's own comes first.")
    unsaved: list[UnsavedKey] = Field(description="`POST /api/fleet/again` gives each once more.")


class Copy(Body):
    file: Upload


@router.get("/api/fleet")
def list_fleets(site: SiteOf) -> Overview:
    """The rosters that this gateway keeps, and the keys that were issued here and not yet saved."""
    rosters, node, fleets = rosters_of(site), site.node(), []
    for fingerprint, updates in rosters.all().items():
        if not (each := [update.roster for update in updates if update.roster]):
            continue
        roster = reduce(lambda one, other: one.merged(other, one.epoch), each)
        own = node if node and node.fleet_fingerprint == fingerprint else None
        fleets.append(
            KnownFleet(
                fingerprint=fingerprint,
                epoch=roster.epoch.number,
                members=members(roster, own.peer_names if own else {}),
                unmerged=len(each) > 1 or bool(own and own.unmerged),
                files=list(map(update_download, updates)),
            )
        )
    unsaved = [
        UnsavedKey(name=x.name, fingerprint=x.certificate.fingerprint, fleet=x.fleet, file=file_name(x))
        for x in rosters.unsaved()
    ]
    return Overview(fleets=fleets, unsaved=unsaved)


@router.post("/api/fleet/saved")
def note_saved(body: Copy, site: SiteOf) -> Outcome:
    """Takes a saved bundle, key or answer as proof, and erases the sealed copy that the gateway kept until then."""
    name, certificate, _ = body.file.read("file", identify)
    with site.key_work:
        rosters_of(site).outbox.drop(certificate)
    return Outcome(message=f"{name} is saved.")


@router.delete("/api/fleet/unsaved/{fingerprint}")
def forget_unsaved(fingerprint: str, site: SiteOf) -> Outcome:
    """Erases the sealed copy without that proof."""
    with site.key_work:
        outbox = rosters_of(site).outbox
        outbox.drop(*(each.certificate for each in outbox.all() if each.certificate.fingerprint == fingerprint))
    return Outcome(message="This gateway keeps no copy of it now.")


def rosters_of(site: Site) -> Rosters:
    return Rosters(site.folder, site.node_keys)


def members(roster: Roster, own_peers: Mapping[int, str]) -> list[Member]:
    listed = [
        Member(
            name=member.name,
            kind=member.kind,
            fingerprint=member.certificate.fingerprint,
            expires=member.certificate.expiry_date,
            revoked=member.revoked,
            peers=sorted(peer.name for peer in roster.peers_of(member)),
        )
        for member in roster
    ]
    return listed + [
        Member(name=name, kind="air", fingerprint="", expires="unknown", revoked=False, peers=[])
        for node_id, name in own_peers.items()
        if node_id not in roster and node_id not in roster.revoked
    ]


def file_name(key: Unsaved) -> str:
    endings = {document.NODE.format: "bundle", document.ANSWER.format: "answer"}
    return f"{key.name}.{endings.get(key.format, f'{key.certificate.use}.key')}"


def published_name(update: Update, ending: str) -> str:
    """The newest is the last by name, and two grounds that count the same change give different names."""
    state = document.canonical(update.roster.to_fields() if update.roster else {})
    return f"fleet-{update.fingerprint[:9]}-change-{update.serial:04}-{hashlib.sha256(state).hexdigest()[:4]}{ending}"


def update_download(update: Update) -> Download:
    about = "Brings a node's peers, revocations and epoch up to date. It is not secret."
    return Download.of("fleet.update", update.to_bytes(), about, save_as=published_name(update, ".update"))
