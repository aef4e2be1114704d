"""Which nodes still need the update of a revocation or of a new epoch."""

import base64

from fastapi import APIRouter, Response

from mavsec.web.rollouts import Rollout
from mavsec.web.routes import node
from mavsec.web.routes.common import Forceable, Outcome, SiteOf, download

router = APIRouter(prefix="/api/rollouts", tags=["fleet"])


@router.get("")
def list_rollouts(site: SiteOf) -> list[Rollout]:
    return site.rollouts.all()


@router.get("/{fleet}/update", response_class=Response)
def download_update(fleet: str, site: SiteOf) -> Response:
    rollout = site.rollouts.find(fleet)
    return download(rollout.file_name, base64.b64decode(rollout.update))


@router.post("/{fleet}/apply")
def apply_here(fleet: str, body: Forceable, site: SiteOf) -> Outcome:
    update = base64.b64decode(site.rollouts.find(fleet).update)
    with site.key_work:
        return node.announce(site.node_keys.update(update, force=body.force))


@router.put("/{fleet}/nodes/{fingerprint}")
def vouch_for_node(fleet: str, fingerprint: str, site: SiteOf) -> Outcome:
    """Records that a node has the update."""
    site.rollouts.vouch(site.rollouts.find(fleet).fleet, fingerprint)
    return Outcome(message="Noted.")
