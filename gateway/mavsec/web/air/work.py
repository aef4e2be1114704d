"""A change or a fetch. It takes minutes, so it runs on while the person leaves the page, and its outcome waits."""

import logging
import threading
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, Field

from mavsec.errors import MavsecError
from mavsec.web.refusals import Refusal

log = logging.getLogger(__name__)

Progress = Callable[[int], None]


class Work(BaseModel):
    kind: Literal["change", "fetch"]
    subject: str = Field(description="What is changed or fetched.")
    state: Literal["running", "done", "stopped", "failed"] = "running"
    error: str | None = None
    notes: list[str] = []
    done: int = Field(default=0, description="Bytes of a fetch.")
    size: int = 0


class _StoppedError(Exception):
    pass


class Worker:
    """Does one at a time."""

    def __init__(self) -> None:
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self.work: Work | None = None

    @property
    def running(self) -> Work | None:
        return work if (work := self.work) and work.state == "running" else None

    def start(self, work: Work, do: Callable[[Progress], list[str]]) -> Work:
        """`do` returns notes."""
        with self._lock:
            self.require_idle()
            self._stopping.clear()
            self.work = work
            threading.Thread(target=self._run, args=(work, do), daemon=True).start()
        return work

    def require_idle(self) -> None:
        if work := self.running:
            cure = "wait for it" if work.kind == "change" else "wait for it, or stop it"
            raise Refusal("busy", f"a {work.kind} of {work.subject} is under way; {cure}")

    def end(self) -> None:
        """Stops a fetch, or forgets what has ended. A change cannot be stopped: both ends must see it through."""
        with self._lock:
            if (work := self.running) and work.kind == "fetch":
                self._stopping.set()
            else:
                self.require_idle()
                self.work = None

    def _run(self, work: Work, do: Callable[[Progress], list[str]]) -> None:
        def progress(done: int) -> None:
            work.done = done
            if self._stopping.is_set() and done < work.size:
                raise _StoppedError

        try:
            work.notes, work.state = do(progress), "done"
        except _StoppedError:
            work.state = "stopped"
        except MavsecError as error:
            work.error, work.state = str(error), "failed"
        except Exception:
            log.exception("a fault in mavsec; please report it")
            work.error, work.state = "a fault in mavsec ended it; the page's log has more", "failed"
