"""The page's fetch of a log. It is noted on the disk, so that it goes on after the page or its gateway restarts."""

import logging
from pathlib import Path

from mavsec.errors import MavsecError
from mavsec.management.status import FarLog
from mavsec.operations import store
from mavsec.operations.far import FarEnd
from mavsec.operations.fetching import Fetch, Progress
from mavsec.web.air.logs import FetchedLogs
from mavsec.web.air.work import Work, Worker

log = logging.getLogger(__name__)


class Fetcher:
    def __init__(self, config: Path, folder: Path, logs: FetchedLogs, worker: Worker) -> None:
        self._config, self._note, self._logs, self._worker = config, folder / "fetch.json", logs, worker
        self._closing = False

    def start(self, peer: int, address: str, wanted: FarLog) -> Work:
        """`address` names the vehicle to its ground gateway."""
        folder = self._logs.folder_for(peer, wanted)

        def fetch(work: Work) -> None:
            def show(now: Progress) -> None:
                work.done, work.rate, work.seconds_left, work.waiting = (
                    now.done,
                    now.rate,
                    now.seconds_left,
                    now.waiting,
                )
                if now.done < work.size:
                    self._worker.stop_if_asked()

            store.write(self._note, {"peer": peer, "address": address, "log": wanted.model_dump()})
            try:
                Fetch(FarEnd(self._config, address), wanted, show).into(folder)
            finally:
                if not self._closing:
                    store.remove(self._note)

        return self._worker.start(Work(kind="fetch", subject=wanted.name, size=wanted.size), fetch)

    def resume(self) -> None:
        try:
            if note := store.read(self._note, peer=int, address=str, log=dict):
                self.start(note["peer"], note["address"], FarLog.model_validate(note["log"]))
        except (MavsecError, ValueError) as error:
            log.warning("cannot go on with the last fetch: %s", error)

    def close(self) -> None:
        self._closing = True
        if (work := self._worker.running) and work.kind == "fetch":
            self._worker.end()
