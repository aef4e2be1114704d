"""Reading, checking, saving, confirming and restoring the settings."""

import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from mavsec import router_import
from mavsec.config import ConfigError, editing, parse_config, validate_config
from mavsec.config.loading import check_depth
from mavsec.control import Client, ControlError
from mavsec.doctor.links import why_down
from mavsec.errors import MavsecError
from mavsec.operations import backups
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.running import connected
from mavsec.operations.settings import Plan
from mavsec.web import merging
from mavsec.web.refusals import FieldProblem, Refusal, config_problems, invalid
from mavsec.web.routes.common import Body, Forceable, Outcome, Short, SiteOf, Upload, download
from mavsec.web.site import Site

router = APIRouter(prefix="/api", tags=["settings"])


class Current(BaseModel):
    revision: str
    text: str
    settings: dict[str, Any] | None = Field(description="The file's own values. Null if it has `problems`.")
    problems: list[FieldProblem]
    trial: float | None = Field(description="Seconds left to confirm the last change.")


class Edits(Body):
    text: str | None = Field(default=None, description="The whole file.")
    settings: dict[str, Any] | None = Field(default=None, description="All values. The file keeps its comments.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.text is None) == (self.settings is None):
            raise ValueError("give either text or settings")
        return self


class Change(Edits, Forceable):
    revision: Short = Field(description="From the last read. If the file has changed since, the answer is `conflict`.")

    def new_text(self, site: Site) -> str:
        return self.text if self.text is not None else site.settings.text_for(self.revision, self.settings or {})


class Rebase(Edits):
    base: str = Field(description="The file's text when the edits began.")
    origins: dict[Literal["radio", "endpoint"], list[NonNegativeInt | None]] = Field(
        default={}, description="Each entry's index in `base`, or null for a new one. Omitted: they are guessed."
    )


class Merged(BaseModel):
    revision: str
    text: str = Field(description="To save with that `revision`.")
    theirs: list[str] = Field(description="What has changed in the file since `base`.")
    yours: list[str] = Field(description="What saving `text` would change in it.")


class Keeping(Body):
    require_link: bool = Field(default=False, description="While a link is down, refuse with `no_link` unless forced.")
    force: bool = False


class Restore(Forceable):
    backup: Upload
    replace: bool = Field(default=False, description="Take a backup of the link's other end.")


class RouterFile(Body):
    file: Upload


class Converted(BaseModel):
    text: str
    notes: list[str]


@router.get("/config")
def read_settings(site: SiteOf) -> Current:
    saved = site.file.read()
    return Current(
        revision=saved.revision,
        text=saved.text,
        settings=saved.tables,
        problems=config_problems(saved.error) if saved.error else [],
        trial=site.settings.seconds_left,
    )


@router.put("/config")
def save_settings(body: Change, site: SiteOf) -> Plan:
    """Saves and applies. If the answer has a `trial`, confirm within that time, or the change is rolled back."""
    with _beside_paths(site, text := body.new_text(site)):
        plan = site.settings.save(body.revision, text, body.force)
    if plan.warnings:
        site.monitor.await_sample()
    return plan


@router.post("/config/check")
def check_settings(body: Change, site: SiteOf) -> Plan:
    """What saving would do."""
    with _beside_paths(site, text := body.new_text(site)):
        return site.settings.check(body.revision, text)


@router.post("/config/merge")
def merge_settings(body: Rebase, site: SiteOf) -> Merged:
    """After a `conflict`: puts the edits on top of the present file. Nothing is saved."""
    return rebased(site.file, body)


@router.post("/config/confirm")
def confirm_change(site: SiteOf, body: Keeping | None = None) -> Outcome:
    if body and body.require_link and not body.force and site.settings.seconds_left is not None:
        _require_link(site)
    site.settings.confirm()
    return Outcome(message="The change is kept.")


@router.post("/config/rollback")
def undo_change(body: Forceable, site: SiteOf) -> Outcome:
    site.settings.roll_back(body.force)
    return Outcome(message="The change is undone.")


@router.delete("/config/rollback")
def dismiss_notice(site: SiteOf) -> Outcome:
    """Takes the notice of the last rollback off the page."""
    site.settings.dismiss()
    return Outcome(message="Dismissed.")


@router.post("/config/import-router")
def import_router(body: RouterFile) -> Converted:
    """Converts mavlink-router's main.conf. Nothing is saved."""
    return body.file.read("file", _convert)


@router.post("/reload")
def reload(body: Forceable, site: SiteOf) -> Outcome:
    """Has the gateway read its settings and keys again."""
    with Client(site.file.path) as gateway:
        changes = gateway.reload(body.force)["changes"]
    return Outcome(message="Reloaded." if changes else "Reloaded, and nothing had changed.", notes=changes)


@router.get("/backup", response_class=Response)
def download_backup(site: SiteOf) -> Response:
    """The settings, as a zip file. It holds no key."""
    return download(backups.file_name(site.file), backups.backup(site.file))


@router.post("/restore")
def restore_backup(body: Restore, site: SiteOf) -> Plan:
    """Saves a backup's settings, as `PUT /api/config` would."""
    restore = partial(backups.restore, site.settings, replace=body.replace, force=body.force)
    return body.backup.read("backup", restore)


def rebased(file: ConfigFile, body: Rebase) -> Merged:
    check_depth(body.settings or {}, file.path)
    saved = file.read()
    base = _tables(file, body.base) or {}
    if body.text is not None:
        text = body.text
    elif saved.error:
        filled = {key: table for key, table in editing.without_nulls(body.settings).items() if table}
        validate_config(filled, file.path)
        text = editing.rewrite(body.base, filled)
    else:
        text = file.text_for(body.settings or {})
    parse_config(text, file.path)
    mine, theirs = tomllib.loads(text.removeprefix("\ufeff")), saved.tables
    if theirs is None:
        return Merged(revision=saved.revision, text=text, theirs=["it now has mistakes"], yours=["the whole file"])
    merged = merging.merge(base, mine, theirs, {str(key): each for key, each in body.origins.items()})
    # The form cannot touch a comment, so theirs stay. Someone who edited the text keeps their own.
    text = editing.rewrite(saved.text if body.text is None else text.replace("\r\n", "\n"), merged)
    known = {line.strip() for line in (*body.base.splitlines(), *text.splitlines())}
    lost = [line.strip() for line in saved.text.splitlines() if "#" in line and line.strip() not in known]
    return Merged(
        revision=saved.revision,
        text=text,
        theirs=list(merging.differences(base, theirs)) or ["only its comments or its layout"],
        yours=[*merging.differences(theirs, merged), *(f"this line goes: {line}" for line in lost)],
    )


def _require_link(site: Site) -> None:
    """By the gateway's status of this moment: the page's own may be from before the change."""
    with connected(site.file.path) as gateway:
        radios = gateway.status()["radios"] if gateway else None
    causes = (
        ["the gateway is not running"] if radios is None else [each.cause for each in map(why_down, radios) if each]
    )
    if causes:
        advice = "Keep them only if you expect that, as when the other end has yet to be changed"
        raise Refusal("no_link", f"the link is down with the new settings: {causes[0]}. {advice}")


def _tables(file: ConfigFile, text: str) -> dict[str, Any] | None:
    try:
        parse_config(text, file.path)
    except ConfigError:
        return None
    return tomllib.loads(text.removeprefix("\ufeff"))


@contextmanager
def _beside_paths(site: Site, text: str) -> Iterator[None]:
    """The gateway names a file that it cannot use, and not the setting that leads to it."""
    try:
        yield
    except (ConfigError, ControlError):
        raise
    except MavsecError as error:
        config = parse_config(text, site.file.path)
        for field, path in (("tlog.seal_to", config.tlog.seal_to), ("node.state", config.node.state)):
            if path and str(path) in str(error):
                raise invalid(field, str(error)) from error
        raise


def _convert(data: bytes, name: str) -> Converted:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "main.conf")
        path.write_bytes(data)
        try:
            conversion = router_import.convert([path])
        except MavsecError as error:
            raise MavsecError(str(error).replace(str(path), name)) from None
    return Converted(
        text=conversion.text.replace(f"{folder}/", ""),
        notes=[note.replace(str(path), name) for note in conversion.notes],
    )
