"""The gateway's driver: the chip as a Handshaker, served by one thread.

A session's keys live in the gateway, so a chip that goes away delays only the next handshake. There is no other key
to fall back on.
"""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from mavsec.handshake import MESSAGE_SIZE, Initiation, Secrets, Terms
from mavsec.keys import Node

from .chip import Chip, ChipError, Protection, RefusedError
from .line import LineError

T = TypeVar("T")
_Job = tuple[Callable[[Chip], Any], Future[Any]]

READY = "ready"
MAX_WAITING = 16
CHECK_INTERVAL = 2.0


@dataclass
class _Initiation:
    message: bytes
    _owner: "Coprocessor"

    def finish(self, reply: bytes) -> Future[Secrets | None]:
        return self._owner._submit(lambda chip: chip.finish(reply) if self._owner._newest is self else None)


class Coprocessor:
    """`state` is "ready", or the reason why not. `report` hears of each change, on the driver's thread."""

    def __init__(self, device: str, node: Node, report: Callable[[str], object] = lambda line: None) -> None:
        self.state = f"looking for it on {device}"
        self.protection: Protection = "unknown"
        self._device, self._node, self._report = device, node, report
        self._chip: Chip | None = None
        self._newest: _Initiation | None = None
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._admission = threading.Lock()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="coprocessor", daemon=True)
        self._thread.start()

    def initiate(self, terms: Terms, entropy: bytes) -> Future[Initiation | None]:
        def run(chip: Chip) -> Initiation:
            self._newest = None
            self._newest = _Initiation(chip.initiate(terms, entropy), self)
            return self._newest

        return self._submit(run)

    def respond(self, terms: Terms, entropy: bytes, message: bytes) -> Future[tuple[bytes, Secrets] | None]:
        whole = len(message) == MESSAGE_SIZE
        return self._submit(lambda chip: chip.respond(terms, entropy, message) if whole else None)

    def close(self) -> None:
        with self._admission:
            self._stop.set()
            self._jobs.put(None)
        self._thread.join()

    def _submit(self, work: Callable[[Chip], T | None]) -> Future[T | None]:
        future: Future[T | None] = Future()
        future.set_running_or_notify_cancel()
        with self._admission:
            if self._stop.is_set() or self._jobs.qsize() >= MAX_WAITING:
                future.set_result(None)
            else:
                self._jobs.put((work, future))
        return future

    def _serve(self) -> None:
        self._attempt(None)
        while True:
            try:
                job = self._jobs.get(timeout=CHECK_INTERVAL)
            except queue.Empty:
                self._attempt(None)
                continue
            if job is None:
                break
            work, future = job
            future.set_result(None if self._stop.is_set() else self._attempt(work))
        self._disconnect()

    def _attempt(self, work: Callable[[Chip], T] | None) -> T | None:
        """Without work, this only checks that the right chip is there."""
        try:
            self._chip = self._chip or Chip(self._device, self._stop)
            if work is None or self.state != READY:
                self._identify(self._chip)
            return work(self._chip) if work else None
        except RefusedError:
            return None
        except Exception as error:  # whatever it is, the future must complete and this thread go on
            # Otherwise the port stays open: opening it resets an Arduino, and each reset costs a write to its EEPROM.
            if isinstance(error, LineError) or not isinstance(error, ChipError):
                self._disconnect()
            if not self._stop.is_set():
                self._change(str(error), f"{error}. A running session goes on, but no new one can start")
            return None

    def _identify(self, chip: Chip) -> None:
        info, node = chip.info(), self._node
        if info.certificate is None:
            raise ChipError(
                f"the coprocessor on {self._device} has no key; stop the gateway, and use `mavsec mcu enroll`"
            )
        if (info.fleet_key, info.certificate) != (node.fleet_key, bytes(node.certificate)):
            raise ChipError(
                f"the coprocessor on {self._device} holds the key {info.fingerprint}, not that "
                f"of {node.name} ({node.certificate.fingerprint}); attach the right one"
            )
        if self.state != READY:
            self.protection = chip.safeguards().protection
        self._change(READY, f"the coprocessor on {self._device} is ready ({info.board})")

    def _change(self, state: str, news: str) -> None:
        if state != self.state:
            self.state = state
            self._report(news)

    def _disconnect(self) -> None:
        if self._chip:
            self._chip.close()
        self._chip = None
