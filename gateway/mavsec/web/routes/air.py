"""Running the air end from a ground's page. `peer` is the `id` of a link's peer in the status."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from mavsec import files
from mavsec.ciphers import NAMES as CIPHERS
from mavsec.config import parse_config
from mavsec.control import ControlError
from mavsec.errors import MavsecError
from mavsec.management.status import FarLog, FarStatus
from mavsec.operations import paths
from mavsec.operations.far import SHARED_RADIO, FarEnd, Kept
from mavsec.operations.settings import refuse_slow_radios
from mavsec.radios.setup.operations import objections
from mavsec.web.air.logs import Fetched
from mavsec.web.air.peers import Peer, linked
from mavsec.web.air.settings import AirFile
from mavsec.web.air.shared import SharedRadio
from mavsec.web.air.work import Work
from mavsec.web.refusals import FieldProblem, Refusal, config_problems, invalid
from mavsec.web.routes.common import Body, Outcome, Short, SiteOf
from mavsec.web.routes.config import Current, Edits, Merged, Rebase, rebased
from mavsec.web.routes.files import send_file
from mavsec.web.site import Site

router = APIRouter(prefix="/api/air", tags=["air end"])


def _peer(peer: int, site: SiteOf) -> Peer:
    for each in linked(site.monitor.snapshot.status):
        if each.id == peer:
            return each
    if (node := site.node()) and node.certificate.role != "ground":
        raise Refusal("no_link", "only a ground end can run the other end of its link")
    raise Refusal("no_link", "the link is down; see `mavsec doctor`")


PeerOf = Annotated[Peer, Depends(_peer)]


class AirChange(Edits):
    revision: Short = Field(description="From the last read. If the file has changed since, the answer is `conflict`.")


class Shared(Body):
    cipher: Short | None = None
    radio: dict[Short, int] = Field(default={}, max_length=16, description="The radios' own, such as `air_rate`.")


class PathRequest(Body):
    address: Short = Field(description="HOST:PORT, at which the vehicle reaches the ground by UDP.")
    name: Short = "lte"
    standby: bool = Field(default=False, description="Use it only while the radio fails.")
    relay: Short | None = Field(default=None, description="HOST:PORT, which the ground calls in place of listening.")


@router.get("/work")
def read_work(site: SiteOf) -> Work | None:
    """The change or the fetch that is under way, or how the last one ended."""
    return site.air_worker.work


@router.delete("/work")
def end_work(site: SiteOf) -> Outcome:
    """Stops a fetch, or takes the last outcome off the page."""
    site.air_worker.end()
    return Outcome(message="Done.")


@router.get("/fetched")
def list_fetched(site: SiteOf) -> list[Fetched]:
    return site.air_logs.all()


@router.get("/fetched/{peer}/{name}", response_class=Response)
def download_fetched(peer: int, name: str, site: SiteOf) -> Response:
    path = site.air_logs.path(peer, name)
    with files.explained("read", path):
        file = path.open("rb")
    return send_file(path.name, file, os.fstat(file.fileno()).st_size)


@router.delete("/fetched/{peer}/{name}")
def delete_fetched(peer: int, name: str, site: SiteOf) -> Outcome:
    """The vehicle keeps its own copy."""
    site.air_worker.require_idle()
    with files.explained("delete", path := site.air_logs.path(peer, name)):
        path.unlink()
    return Outcome(message=f"This gateway's copy of {name} is deleted.")


@router.get("/{peer}/status")
def ask_status(vehicle: PeerOf, site: SiteOf) -> FarStatus:
    return site.air.ask(vehicle)


@router.get("/{peer}/config")
def read_air_settings(vehicle: PeerOf, site: SiteOf) -> Current:
    saved = _fetch_settings(site, vehicle).read()
    problems = config_problems(saved.error) if saved.error else []
    return Current(revision=saved.revision, text=saved.text, settings=saved.tables, problems=problems, trial=None)


@router.put("/{peer}/config")
def change_air_settings(body: AirChange, vehicle: PeerOf, site: SiteOf) -> Work:
    """Begins a change on trial, which the gateways keep only if the link comes back. `GET /api/air/work` follows it."""
    _require_ready(site, vehicle)
    file = _fetch_settings(site, vehicle)
    if body.revision != file.read().revision:
        raise Refusal("conflict", "the air end's settings were changed after you loaded them, so nothing was saved")
    text = body.text if body.text is not None else file.text_for(body.settings or {})
    refuse_slow_radios(file.read().config, parse_config(text, file.path), file.path.name)
    return _change(site, vehicle, f"the settings of {vehicle.name}", lambda end: end.change(file.air_revision, text))


@router.post("/{peer}/config/merge")
def merge_air_settings(body: Rebase, vehicle: PeerOf, site: SiteOf) -> Merged:
    """After a `conflict`: puts the edits on top of the air end's present file. Nothing is saved."""
    return rebased(_fetch_settings(site, vehicle), body)


@router.post("/{peer}/both")
def change_both_ends(body: Shared, vehicle: PeerOf, site: SiteOf) -> Work:
    """Begins a change that ends with both ends changed, or neither. `GET /api/air/work` follows it."""
    check_both_ends(body, vehicle, site)
    shared = body.radio | ({"cipher": body.cipher} if body.cipher else {})
    return _change(site, vehicle, f"the link with {vehicle.name}", lambda end: end.change_both(shared))


@router.post("/{peer}/both/check")
def check_both_ends(body: Shared, vehicle: PeerOf, site: SiteOf) -> Outcome:
    """Every refusal that needs no radio to be asked. Nothing is changed."""
    if vehicle.radio["vehicle"]:
        raise Refusal("invalid", SHARED_RADIO)
    radio = SharedRadio.of(site.file, vehicle)
    causes = {key: radio.obstacle or "cannot be changed from here" for key in body.radio if key not in radio.allowed}
    causes |= (
        objections({key: body.radio[key] for key in body.radio if key not in causes}, radio.report)
        if radio.allowed
        else {}
    )
    problems = [FieldProblem(field=f"radio.{key}", message=cause) for key, cause in causes.items()]
    if body.cipher not in (None, *CIPHERS):
        problems.insert(0, FieldProblem(field="cipher", message=f"must be one of {', '.join(CIPHERS)}"))
    if problems:
        raise Refusal("invalid", "; ".join(f"{each.field} {each.message}" for each in problems), *problems)
    if not (body.radio or body.cipher):
        raise Refusal("invalid", "change a value first")
    _require_ready(site, vehicle)
    site.settings.require_settled()
    return Outcome(message="Both ends can be asked for this.")


@router.post("/{peer}/path")
def add_path(body: PathRequest, vehicle: PeerOf, site: SiteOf) -> Work:
    """Begins to add a path over a network at both ends. `GET /api/air/work` follows it."""
    path = paths.NewPath(body.address, body.name.strip(), body.standby, relay=body.relay)
    try:
        paths.check(site.settings, path)
    except paths.BadValue as error:
        raise invalid(error.field, str(error)) from error
    _require_ready(site, vehicle)
    site.settings.require_settled()
    subject = f"the paths to {vehicle.name}"
    return _change(site, vehicle, subject, lambda end: paths.add_at_both_ends(site.settings, end, path))


@router.post("/{peer}/restart")
def restart_air_end(vehicle: PeerOf, site: SiteOf) -> Outcome:
    _require_ready(site, vehicle)
    with _unforceable():
        _end(site, vehicle).restart()
    return Outcome(message=f"The gateway of {vehicle.name} was told to restart.")


@router.get("/{peer}/logs")
def list_air_logs(vehicle: PeerOf, site: SiteOf) -> list[FarLog]:
    """Newest first."""
    logs = site.air_logs.offered[vehicle.id] = _end(site, vehicle).logs()[::-1]
    return logs


@router.post("/{peer}/logs/{name}")
def fetch_air_log(name: str, vehicle: PeerOf, site: SiteOf) -> Work:
    """Begins to copy a log to this gateway, or goes on with it. `GET /api/air/work` follows it."""
    site.air_worker.require_idle()
    log = next((each for each in list_air_logs(vehicle, site) if each.name == name), None)
    if log is None:
        raise Refusal("not_found", "the air end has no such log; the oldest are deleted to make room")
    return site.air_fetcher.start(vehicle.id, vehicle.address, log)


def _change(site: Site, vehicle: Peer, subject: str, change: Callable[[FarEnd], Kept]) -> Work:
    def run(work: Work) -> None:
        kept = change(_end(site, vehicle))
        work.notes, work.warnings = kept.notes, kept.warnings
        site.monitor.await_sample()
        with suppress(MavsecError):  # what it said before the change is out of date
            site.air.ask(_peer(vehicle.id, site))

    return site.air_worker.start(Work(kind="change", subject=subject), run)


def _end(site: Site, vehicle: Peer) -> FarEnd:
    return vehicle.end(site.file.path)


def _fetch_settings(site: Site, vehicle: Peer) -> AirFile:
    file = site.air_files[vehicle.id] = AirFile(_end(site, vehicle).settings())
    return file


def _require_ready(site: Site, vehicle: Peer) -> None:
    """A quick refusal. Both gateways check again."""
    if vehicle.armed:
        raise Refusal("busy", "a vehicle is armed, so its gateway can only be read; disarm it first")
    site.air_worker.require_idle()


@contextmanager
def _unforceable() -> Iterator[None]:
    """The API's code `armed` promises that `force` goes ahead."""
    try:
        yield
    except ControlError as error:
        raise Refusal("busy" if error.code == "armed" else error.code, str(error)) from error
