"""The handshake coprocessor. A gateway that uses the chip keeps its port, so these are for one that is not in use."""

from typing import TYPE_CHECKING

from fastapi import APIRouter
from pydantic import Field

from mavsec import keys
from mavsec.keys.names import clean_name
from mavsec.web.radio_tools import require_serial_port
from mavsec.web.refusals import Refusal, beside
from mavsec.web.routes import node
from mavsec.web.routes.common import Body, Outcome, Short, SiteOf

if TYPE_CHECKING:
    from mavsec.mcu import Chip

router = APIRouter(prefix="/api/coprocessor", tags=["coprocessor"])


class Device(Body):
    device: Short


class Erasure(Device):
    replace: bool = False


class Locking(Device):
    permanent: bool = Field(default=False, description="Also protect its RAM. That can never be undone.")
    replace: bool = False


class ChipRequest(node.NewRequest):
    device: Short


class ChipAnswer(node.Answer):
    device: Short


@router.post("/test")
def test_chip(body: Device) -> Outcome:
    """Names the chip's board, firmware and key, and checks its arithmetic against this computer's."""
    from mavsec.mcu import run_selftest

    with beside("device"), _chip(body.device) as chip:
        info, guards, checks = chip.info(), chip.safeguards(), list(run_selftest(chip))
    if failed := [check.name for check in checks if not check.passed]:
        raise Refusal("failed", f"the chip failed its self-test ({', '.join(failed)}); do not fly with it")
    key = {"blank": "none", "requested": "waiting for the fleet's answer"}.get(info.stage, info.fingerprint)
    notes = [f"Board: {info.board}, firmware {info.firmware}", f"Key: {key}", f"Source of entropy: {info.entropy}"]
    notes.append(f"Read protection: {guards.protection}")
    return Outcome(message=f"The chip passed all {len(checks)} checks.", notes=notes)


@router.post("/request")
def request_on_chip(body: ChipRequest, site: SiteOf) -> Outcome:
    """Has the chip make a private key, and makes the request for it."""
    with beside("name"):
        name = clean_name(body.name)
    node.require_no_request(site, body.replace)
    with beside("device"), _chip(body.device) as chip:
        info = chip.info()
        if info.stage == "enrolled":
            raise Refusal("enrolled", f"the chip holds the key {info.fingerprint} already; erase it first")
        pending = keys.Pending.create(name, body.role, point=chip.request())
    outcome = node.save_request(site, pending, replace=True)
    if info.entropy == "none":
        outcome.notes.append("this chip has no seed of its own, so this computer could work out its key")
    return outcome


@router.post("/answer")
def answer_on_chip(body: ChipAnswer, site: SiteOf) -> Outcome:
    """Finishes the chip's key, and sets `node.coprocessor`."""
    node.check_answer(site, body)
    pending, parts = keys.load_pending(site.file.keys_folder()), list[bytes]()
    if pending.secret is not None:
        raise Refusal("no_request", "the open request was made without a coprocessor")
    new = body.answer.read("answer", lambda data, name: pending.accept(data, name, enrol=lambda *p: parts.extend(p)))

    def enrol() -> str:
        with beside("device"), _chip(body.device) as chip:
            chip.accept(*parts)
        return body.device

    outcome = node.install(site, new, body, enrol)
    keys.drop_pending(site.file.keys_folder())
    return outcome


@router.post("/lock")
def lock_chip(body: Locking) -> Outcome:
    """Turns on the chip's read protection."""
    with beside("device"), _chip(body.device) as chip:
        if not body.replace:
            loss = "its firmware can never be updated" if body.permanent else "an update of its firmware erases its key"
            raise Refusal("replace", f"once the chip is locked, {loss}. Keep its supply steady meanwhile")
        chip.protect("full" if body.permanent else "storage")
    return Outcome(message="The chip is locked. Switch it off and on to put that in force.")


@router.post("/erase")
def erase_chip(body: Erasure) -> Outcome:
    with beside("device"), _chip(body.device) as chip:
        if not body.replace:
            raise Refusal(
                "replace", f"the chip's key ({chip.info().fingerprint or 'unfinished'}) would be lost for good"
            )
        chip.erase()
    return Outcome(message="The chip has no key now. If its node was in a fleet, revoke it.")


def _chip(device: str) -> "Chip":
    from mavsec.mcu import Chip

    require_serial_port("device", device)
    return Chip(device)
