"""The file for a board that is a whole gateway. Its bundle comes with the request, and is stored nowhere."""

from fastapi import APIRouter
from pydantic import Field

from mavsec.board.provision import Model
from mavsec.keys import Node
from mavsec.operations.board import advice, make_file
from mavsec.web.routes.common import Body, Download, Outcome, Short, SiteOf, Upload

router = APIRouter(tags=["board"])


class BoardOrder(Body):
    bundle: Upload
    model: Model = "pico2"
    radio: Short = "sik"
    baud: int | None = Field(default=None, description="The radio's. Without it, its factory setting.")
    region: Short | None = None


@router.post("/api/board")
def make_board_file(body: BoardOrder, site: SiteOf) -> Outcome:
    """A bundle of this gateway's fleet is first brought up to date with the updates that are kept here."""
    node, own = body.bundle.read("bundle", Node.from_bytes), site.node()
    if own and own.fleet_fingerprint == node.fleet_fingerprint:
        for update in own.updates:
            node = node.following(update)
    content = make_file(node, body.model, body.radio, {"baud": body.baud, "region": body.region or None})
    secret, *steps = advice(node)
    notes = ["it has this gateway's own key, so run only one of the two"] * bool(
        own and own.certificate == node.certificate
    )
    message = " ".join([f"Made the file for {node.name}.", *steps])
    return Outcome(message=message, notes=notes, files=[Download.of(f"{node.name}.uf2", content, secret)])
