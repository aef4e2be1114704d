"""The settings file and its running gateway, as the subject of a trial."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mavsec.config import parse_config
from mavsec.control import Client, ControlError, NotRunningError
from mavsec.errors import MavsecError
from mavsec.management.trial import Phase
from mavsec.operations import store
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.running import connected

log = logging.getLogger(__name__)

_TIME_TO_ANSWER = 0.5


@dataclass
class Edit:
    before: bytes
    after: str
    """The new file's revision."""
    forced: bool
    content: bytes = b""
    """Of the new file. It is not stored, since an edit is only resumed while the file holds it."""
    why_undone: str | None = "it was not confirmed in time"
    """None if a person has asked for that."""


class Switch:
    def __init__(self, file: ConfigFile, folder: Path, supervised: bool, refused: Callable[[str], None]) -> None:
        """`refused` is told if the gateway refuses new settings after `put_on` has returned."""
        self._file, self._supervised, self._refused = file, supervised, refused
        self._record, self._undone = folder / "trial.json", folder / "undone.json"

    @property
    def undone(self) -> str | None:
        content = store.read(self._undone, reason=str)
        return content["reason"] if content else None

    def forget_undone(self) -> None:
        store.remove(self._undone)

    def recorded(self) -> Edit | None:
        try:
            found = store.read(self._record, before=str, after=str, forced=bool)
            return Edit(bytes.fromhex(found["before"]), found["after"], found["forced"]) if found else None
        except (MavsecError, ValueError):
            log.warning("%s is damaged, so a change that was on trial stays as it is", self._record)
            return None

    def record(self, edit: Edit, phase: Phase) -> None:
        if phase == "trying":
            store.write(self._record, {"before": edit.before.hex(), "after": edit.after, "forced": edit.forced})

    def put_on(self, edit: Edit, new: bool) -> None:
        """New settings that the gateway refuses leave the old file."""
        content = edit.content if new else edit.before
        later = self._restarts_page(content)
        self._file.write(content)
        if not new and edit.why_undone:
            log.warning("rolled back the last change: %s", edit.why_undone)
            store.write(self._undone, {"reason": edit.why_undone})
        if later:  # the answer has to leave first
            return threading.Timer(_TIME_TO_ANSWER, self._reload_alone, [edit.forced or not new]).start()
        try:
            with suppress(NotRunningError), connected(self._file.path) as gateway:
                if gateway:
                    gateway.reload(edit.forced or not new)
        except ControlError as error:
            if new:
                self._file.write(edit.before)
            if new or error.code == "busy":  # old settings that the gateway cannot load change nothing in it
                raise

    def close(self, edit: Edit, kept: bool) -> None:
        store.remove(self._record)

    def _restarts_page(self, content: bytes) -> bool:
        with suppress(MavsecError):
            return self._supervised and parse_config(content, self._file.path).web != self._file.read().config.web
        return False

    def _reload_alone(self, force: bool) -> None:
        try:
            with Client(self._file.path, timeout=1) as gateway:
                gateway.reload(force)
        except NotRunningError:
            pass  # it answers only once this process has ended
        except ControlError as error:
            with suppress(MavsecError):
                self._refused(str(error).partition("; disarm")[0])
