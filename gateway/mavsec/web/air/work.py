"""A change or a fetch. It takes minutes, so it runs on while the person leaves the page, and its outcome waits."""

import logging
import threading
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, Field

from mavsec.errors import MavsecError
from mavsec.web.refusals import Refusal

log = logging.getLogger(__name__)

_TIME_TO_STOP = 2.0


class Work(BaseModel):
    kind: Literal["change", "fetch"]
    subject: str = Field(description="What is changed or fetched.")
    state: Literal["running", "done", "stopped", "failed"] = "running"
    error: str | None = None
    notes: list[str] = []
    warnings: list[str] = Field(default=[], description="What a gateway could not open after a change.")
    done: int = Field(default=0, description="Bytes of a fetch.")
    size: int = 0
    rate: float | None = Field(default=None, description="Bytes a second, lately.")
    seconds_left: float | None = None
    waiting: str | None = Field(default=None, description="Why nothing comes. The fetch goes on by itself.")


class _StoppedError(Exception):
    pass


class Worker:
    """Does one at a time."""

    def __init__(self) -> None:
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self.work: Work | None = None

    @property
    def running(self) -> Work | None:
        return work if (work := self.work) and work.state == "running" else None

    def start(self, work: Work, do: Callable[[Work], object]) -> Work:
        """`do` fills the work in as it goes."""
        with self._lock:
            self.require_idle()
            self._stopping.clear()
            self.work, self._thread = work, threading.Thread(target=self._run, args=(work, do), daemon=True)
            self._thread.start()
        return work

    def require_idle(self) -> None:
        if work := self.running:
            cure = "wait for it" if work.kind == "change" else "wait for it, or stop it"
            raise Refusal("busy", f"a {work.kind} of {work.subject} is under way; {cure}")

    def stop_if_asked(self) -> None:
        """For `do`, which ends here."""
        if self._stopping.is_set():
            raise _StoppedError

    def end(self) -> None:
        """Stops a fetch, or forgets what has ended. A change cannot be stopped: both ends must see it through."""
        with self._lock:
            if (work := self.running) and work.kind == "fetch" and self._thread:
                self._stopping.set()
                self._thread.join(_TIME_TO_STOP)
            else:
                self.require_idle()
                self.work = None

    def _run(self, work: Work, do: Callable[[Work], object]) -> None:
        try:
            do(work)
            work.state = "done"
        except _StoppedError:
            work.state = "stopped"
        except MavsecError as error:
            work.error, work.state = str(error), "failed"
        except Exception:
            log.exception("a fault in mavsec; please report it")
            work.error, work.state = "a fault in mavsec ended it; the page's log has more", "failed"
