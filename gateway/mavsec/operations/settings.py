"""Saving settings. A change that could cut the link or the page is on trial: it is undone unless confirmed.

The trial is on the disk before the change is, so it outlives a restart of the page and a power cut.
"""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from mavsec.config import Config, ConfigError, Problem, parse_config
from mavsec.control import Client, ControlError, NotRunningError
from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.keys.store import readable_node
from mavsec.operations import store
from mavsec.operations.config_file import ConfigFile, Saved, revision_of
from mavsec.operations.journal import on_trial_over_link
from mavsec.operations.refusal import Refusal
from mavsec.operations.running import connected, require_disarmed

log = logging.getLogger(__name__)

TRIAL_SECONDS = 90.0
_TIME_TO_ANSWER = 0.5


class Plan(BaseModel):
    revision: str = Field(description="Of the new file.")
    changes: list[str] = Field(description="What the running gateway does differently.")
    notes: list[str]
    cuts_link: bool
    cuts_page: bool
    listen: str | None = Field(description="The page's new address, if it moves.")
    trial: float | None = Field(description="The seconds within which the change must be confirmed.")


class Settings:
    def __init__(self, file: ConfigFile, folder: Path, supervised: bool | None, fixed_listen: bool = False) -> None:
        """`folder` holds the trial. `supervised` says whether the gateway started the calling page; None is no page."""
        self.trial_seconds = TRIAL_SECONDS
        self.file, self.supervised, self._fixed_listen = file, supervised, fixed_listen
        self._trial_path, self._undone_path = folder / "trial.json", folder / "undone.json"
        self._lock = threading.RLock()
        self._deadline = time.monotonic() + TRIAL_SECONDS

    @property
    def seconds_left(self) -> float | None:
        """Of the trial. It stays at 0 while the way back would cut an armed vehicle's working link."""
        return max(self._deadline - time.monotonic(), 0.0) if self._trial() else None

    @property
    def undone(self) -> str | None:
        """Why the last change was rolled back, until someone has seen that."""
        content = store.read(self._undone_path, reason=str)
        return content["reason"] if content else None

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
            if plan.cuts_link or plan.cuts_page:
                require_disarmed(gateway, f"this could cut its link or this page ({'; '.join(plan.changes)})", force)
            store.remove(self._undone_path)
            if not on_trial:
                plan.trial = None
            if plan.trial:
                self._deadline = time.monotonic() + plan.trial
                store.write(self._trial_path, {"before": saved.content.hex(), "after": plan.revision, "forced": force})
            if unseen and (kept := self.file.keep_damaged()):
                plan.notes.append(f"the damaged settings are kept as {kept}")
            self.file.write(content)
            try:
                self._reload(gateway, force, later=plan.cuts_page)
            except NotRunningError:
                plan.notes.append("the gateway stopped before it could confirm the change")
            except ControlError:
                self.file.write(saved.content)
                store.remove(self._trial_path)
                raise
            return plan

    def require_settled(self) -> None:
        if self._trial():
            raise Refusal("on_trial", "the last change is still on trial; keep it or undo it first")

    def confirm(self) -> None:
        with self._lock:
            if not self._trial():
                raise Refusal("no_trial", "no change is on trial: it was kept or rolled back already")
            store.remove(self._trial_path)

    def dismiss(self) -> None:
        store.remove(self._undone_path)

    def roll_back(self, force: bool, reason: str | None = None) -> None:
        with self._lock, connected(self.file.path) as gateway:
            if not (trial := self._trial()):
                raise Refusal("no_trial", "no change is on trial: it was kept or rolled back already")
            before, moves = bytes.fromhex(trial["before"]), False
            if gateway:
                with suppress(MavsecError):  # settings that the gateway cannot load change nothing in it
                    moves = parse_config(before, self.file.path).web != self.file.read().config.web
                if not (force or trial["forced"]) and _cuts_flying_link(gateway, before):
                    raise Refusal("armed", "a vehicle was armed on the new settings, and undoing them cuts its link")
            self.file.write(before)
            if reason:
                log.warning("rolled back the last change: %s", reason)
                store.write(self._undone_path, {"reason": reason})
            store.remove(self._trial_path)
            self._reload(gateway, True, later=moves)

    def expire(self) -> None:
        """Call about once a second."""
        with self._lock, suppress(Refusal):
            if self.seconds_left == 0:
                self.roll_back(False, "it was not confirmed in time")

    def _trial(self) -> dict[str, Any] | None:
        """A trial ends when someone else edits the file: their text is never written over."""
        trial = store.read(self._trial_path, before=str, after=str, forced=bool)
        return trial if trial and trial["after"] == self.file.read().revision else None

    def _current(self, revision: str) -> Saved:
        saved = self.file.read()
        if saved.revision != revision:
            raise Refusal("conflict", "the settings were changed elsewhere after you loaded them, so nothing was saved")
        return saved

    def _plan(self, saved: Saved, content: bytes, gateway: Client | None) -> Plan:
        old, new = saved.config, parse_config(content, self.file.path)
        self._keep_page(old, new)
        self._keep_revocations(new)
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
            notes.append("the gateway is not running, so this applies when it starts")
        moves = new.web.listen != old.web.listen and not self._fixed_listen
        cuts_page = moves or bool(set(old.web.hosts) - set(new.web.hosts) or (self.supervised and new.web != old.web))
        return Plan(
            revision=revision_of(content),
            changes=changes,
            notes=notes,
            cuts_link=cuts_link,
            cuts_page=cuts_page,
            listen=new.web.listen if moves else None,
            trial=self.trial_seconds if (cuts_link or cuts_page) and not saved.error else None,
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

    def _reload(self, gateway: Client | None, force: bool, later: bool) -> None:
        if gateway and later and self.supervised:
            # The gateway restarts its page when [web] changes, so the answer has to leave first.
            threading.Timer(_TIME_TO_ANSWER, self._reload_alone, [force]).start()
        elif gateway:
            gateway.reload(force)

    def _reload_alone(self, force: bool) -> None:
        try:
            with Client(self.file.path, timeout=1) as gateway:
                gateway.reload(force)
        except NotRunningError:
            pass  # it answers only once this process has ended
        except ControlError as error:
            with suppress(MavsecError):
                self.roll_back(True, str(error).partition("; disarm")[0])


def _cuts_flying_link(gateway: Client, content: bytes) -> bool:
    """With every link down, nothing is lost by going back."""
    status = gateway.status()
    working = not status["radios"] or any(radio["link"]["state"] == "up" for radio in status["radios"])
    return status["armed"] and working and gateway.preview(content.decode())["cuts_link"]
