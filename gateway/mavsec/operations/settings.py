"""Saving settings. A change that could cut the link or the page is on trial: it is undone unless confirmed.

The trial is on the disk before the change is, so it outlives a restart of the page and a power cut.
"""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from mavsec.config import Config, ConfigError, Problem, parse_config
from mavsec.control import Client, NotRunningError
from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.keys.store import readable_node
from mavsec.management.trial import Trial
from mavsec.operations.config_file import ConfigFile, Saved, revision_of
from mavsec.operations.journal import on_trial_over_link
from mavsec.operations.refusal import Refusal
from mavsec.operations.running import connected, require_disarmed
from mavsec.operations.switching import Edit, Switch
from mavsec.operations.troubles import troubles_after_reload
from mavsec.radios.setup.operations import too_slow

TRIAL_SECONDS = 90.0


class Plan(BaseModel):
    revision: str = Field(description="Of the new file.")
    changes: list[str] = Field(description="What the running gateway does differently.")
    notes: list[str]
    warnings: list[str] = Field(default=[], description="After a save: what the gateway could not open.")
    cuts_link: bool
    cuts_page: bool
    listen: str | None = Field(description="The page's new address, if it moves.")
    trial: float | None = Field(description="The seconds within which the change must be confirmed.")


class Settings:
    def __init__(self, file: ConfigFile, folder: Path, supervised: bool | None, fixed_listen: bool = False) -> None:
        """`folder` holds the trial. `supervised` says whether the gateway started the calling page; None is no page."""
        self.file, self.supervised, self._fixed_listen = file, supervised, fixed_listen
        self._lock = threading.RLock()
        self._switch = Switch(file, folder, bool(supervised), partial(self.roll_back, True))
        self.trial: Trial[Edit] = Trial(self._switch, time.monotonic, TRIAL_SECONDS)
        if edit := self._switch.recorded():
            self.trial.resume(edit, "trying", on_new=True)

    @property
    def seconds_left(self) -> float | None:
        """Of the trial. It stays at 0 while the way back would cut an armed vehicle's working link."""
        return self.trial.seconds_left if self._on_trial() else None

    @property
    def undone(self) -> str | None:
        """Why the last change was rolled back, until someone has seen that."""
        return self._switch.undone

    def text_for(self, revision: str, tables: Mapping[str, Any]) -> str:
        """The file's text, changed to hold these values."""
        saved = self._current(revision)
        if saved.error:
            raise Refusal("conflict", "the file has mistakes, so it can only be changed as text")
        return self.file.text_for(tables)

    def check(self, revision: str, text: str) -> Plan:
        saved = self._current(revision)
        with connected(self.file.path) as gateway:
            return self._plan(saved, saved.encode(text), gateway)

    def save(self, revision: str, text: str, force: bool, on_trial: bool = True, unseen: bool = False) -> Plan:
        """A caller that will not be there to `expire` a trial saves without one.

        `unseen` says that the text is no edit of the present file, which is therefore kept aside if it is damaged.
        """
        with self._lock, connected(self.file.path) as gateway:
            saved = self._current(revision)
            self.require_settled()
            if gateway and on_trial_over_link(self.file.keys_folder()):
                raise Refusal("on_trial", "a change over the link is on trial; try again in a minute or two")
            content = saved.encode(text)
            plan = self._plan(saved, content, gateway)
            if plan.cuts_page or (gateway and plan.cuts_link and gateway.preview(content.decode())["endangers"]):
                require_disarmed(gateway, f"this could cut its link or this page ({'; '.join(plan.changes)})", force)
            self.dismiss()
            if unseen and (kept := self.file.keep_damaged()):
                plan.notes.append(f"the damaged settings are kept as {kept}")
            edit = Edit(saved.content, plan.revision, force, content)
            if plan.trial and on_trial:
                self._try(edit)
            else:
                plan.trial = None
                self._switch.put_on(edit, True)
            if gateway and plan.changes and not plan.cuts_page:
                with suppress(NotRunningError):
                    plan.warnings = troubles_after_reload(gateway)
            return plan

    def require_settled(self) -> None:
        if self._on_trial():
            raise Refusal("on_trial", "the last change is still on trial; keep it or undo it first")

    def confirm(self) -> None:
        with self._lock:
            self._require_trial()
            self.trial.settle(keep=True)

    def dismiss(self) -> None:
        self._switch.forget_undone()

    def roll_back(self, force: bool, reason: str | None = None) -> None:
        with self._lock:
            edit = self._require_trial()
            if not force and self._holds(edit):
                raise Refusal("armed", "a vehicle was armed on the new settings, and undoing them cuts its link")
            edit.why_undone = reason
            self.trial.settle(keep=False)
            self.trial.switch_now()

    def expire(self) -> None:
        """Call about once a second."""
        with self._lock:
            if not (edit := self.trial.change):
                return
            if self._on_trial() or (self.trial.on_new is None and self.file.read().content == edit.before):
                if self.trial.seconds_left == 0:
                    self.trial.poll(self._holds(edit))
            else:
                self.trial.abandon()

    def _try(self, edit: Edit) -> None:
        self.trial.begin(edit)
        try:
            self.trial.switch_now()
        except MavsecError:
            self.trial.abandon()
            raise

    def _on_trial(self) -> Edit | None:
        """A trial ends when someone else edits the file: their text is never written over."""
        edit = self.trial.change
        return edit if edit and edit.after == self.file.read().revision else None

    def _require_trial(self) -> Edit:
        if not (edit := self._on_trial()):
            raise Refusal("no_trial", "no change is on trial: it was kept or rolled back already")
        return edit

    def _holds(self, edit: Edit) -> bool:
        with connected(self.file.path) as gateway:
            return bool(gateway and not edit.forced and _cuts_flying_link(gateway, edit.before))

    def _current(self, revision: str) -> Saved:
        saved = self.file.read()
        if saved.revision != revision:
            raise Refusal("conflict", "the settings were changed elsewhere after you loaded them, so nothing was saved")
        return saved

    def _plan(self, saved: Saved, content: bytes, gateway: Client | None) -> Plan:
        old, new = saved.config, parse_config(content, self.file.path)
        self._keep_page(old, new)
        self._keep_revocations(new)
        refuse_slow_radios(old, new, self.file.path.name)
        text, changes, cuts_link = content.decode(), list[str](), False
        try:
            notes = Setup.load(self.file.path, text).warnings()
        except MavsecError as error:
            if gateway:
                raise
            notes = [f"the gateway will not start yet: {error}"]
        if gateway:
            preview = gateway.preview(text)
            changes, cuts_link = preview["changes"], preview["cuts_link"]
        else:
            notes.append("the gateway was not running, so this applies from its next start")
        moves = new.web.listen != old.web.listen and not self._fixed_listen
        cuts_page = moves or bool(set(old.web.hosts) - set(new.web.hosts) or (self.supervised and new.web != old.web))
        return Plan(
            revision=revision_of(content),
            changes=changes,
            notes=notes,
            cuts_link=cuts_link,
            cuts_page=cuts_page,
            listen=new.web.listen if moves else None,
            trial=self.trial.seconds if (cuts_link or cuts_page) and not saved.error else None,
        )

    def _keep_revocations(self, new: Config) -> None:
        folder = self.file.keys_folder()
        if new.node.state in (None, folder):
            return
        now, then = readable_node(folder), readable_node(new.node.state or folder)
        if now and then and now.fleet_fingerprint == then.fleet_fingerprint and now.revoked - then.revoked:
            cause = (
                f"{then.name} there lacks a revocation that {now.name} has; apply the fleet's newest update to it first"
            )
            raise ConfigError(self.file.path.name, [Problem(("node", "state"), cause)])

    def _keep_page(self, old: Config, new: Config) -> None:
        if self.supervised and not new.web.enabled:
            raise self._not_enabled("the page cannot switch itself off, since nobody could then confirm that")
        if self.supervised is False and new.web.enabled and not old.web.enabled and not self.file.read().error:
            raise self._not_enabled("this page is a service of its own, so the gateway must not start another")

    def _not_enabled(self, cause: str) -> ConfigError:
        return ConfigError(self.file.path.name, [Problem(("web", "enabled"), cause)])


def refuse_slow_radios(old: Config, new: Config, source: str) -> None:
    """A file that has such a rate already still opens, and can be changed."""
    before = {radio.device: radio.air_rate for radio in old.radio}
    for index, radio in enumerate(new.radio):
        if radio.air_rate != before.get(radio.device) and (cause := too_slow(radio.model, radio.air_rate)):
            raise ConfigError(source, [Problem(("radio", index, "air_rate"), cause)])


def _cuts_flying_link(gateway: Client, content: bytes) -> bool:
    """With every link down, nothing is lost by going back."""
    status = gateway.status()
    working = not status["radios"] or any(radio["link"]["state"] == "up" for radio in status["radios"])
    return status["armed"] and working and bool(gateway.preview(content.decode())["endangers"])
