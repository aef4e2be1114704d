"""Reading, checking, saving, confirming and restoring the settings."""

import tempfile
from pathlib import Path
from typing import Any, Self

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, model_validator

from mavsec import router_import
from mavsec.control import Client
from mavsec.errors import MavsecError
from mavsec.operations import backups
from mavsec.operations.settings import Plan
from mavsec.web.refusals import FieldProblem, config_problems
from mavsec.web.routes.common import Body, Forceable, Outcome, Short, SiteOf, Upload, download
from mavsec.web.site import Site

router = APIRouter(prefix="/api", tags=["settings"])


class Current(BaseModel):
    revision: str
    text: str
    settings: dict[str, Any] | None = Field(description="The file's own values. Null if it has `problems`.")
    problems: list[FieldProblem]
    trial: float | None = Field(description="Seconds left to confirm the last change.")


class Change(Forceable):
    revision: Short = Field(description="From the last read. If the file has changed since, the answer is `conflict`.")
    text: str | None = Field(default=None, description="The whole file.")
    settings: dict[str, Any] | None = Field(default=None, description="All values. The file keeps its comments.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.text is None) == (self.settings is None):
            raise ValueError("give either text or settings")
        return self

    def new_text(self, site: Site) -> str:
        return self.text if self.text is not None else site.settings.text_for(self.revision, self.settings or {})


class Restore(Forceable):
    backup: Upload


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
    return site.settings.save(body.revision, body.new_text(site), body.force)


@router.post("/config/check")
def check_settings(body: Change, site: SiteOf) -> Plan:
    """What saving would do."""
    return site.settings.check(body.revision, body.new_text(site))


@router.post("/config/confirm")
def confirm_change(site: SiteOf) -> Outcome:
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
    return download("mavsec-backup.zip", backups.backup(site.file))


@router.post("/restore")
def restore_backup(body: Restore, site: SiteOf) -> Plan:
    """Saves a backup's settings, as `PUT /api/config` would."""
    revision = site.file.read().revision
    text = body.backup.read("backup", lambda data, name: backups.settings_from(site.file, data, name))
    return site.settings.save(revision, text, body.force)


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
