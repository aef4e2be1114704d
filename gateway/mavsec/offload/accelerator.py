"""Sends records to the device while it is sound, and to software while it is not.

One thread owns the device. Until the device has passed its known-answer test, and from any fault on, records are done
in software on the caller's thread. A device that was silent or absent is tried again. One that gave a wrong answer is
not.

Nothing but software can tell that an answer is wrong: a fault in the keystream gives the wrong text under a valid tag.
So by default every answer is compared with software before the link sees it.
"""

import errno
import os
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from threading import Event, RLock, Thread
from typing import Any, Literal

from mavsec.ciphers import Cipher
from mavsec.offload import checks, soc, spi
from mavsec.offload.checks import WrongAnswer
from mavsec.offload.cipher import Job, OffloadedCipher
from mavsec.offload.device import SLOTS, Device, DeviceError
from mavsec.offload.slots import Slots

SPOT_CHECK_PERIOD = 5.0
FIRST_RETRY = 1.0
LAST_RETRY = 30.0


@dataclass
class Status:
    device: str
    kind: Literal["soc", "spi"]
    in_use: Literal["device", "software"] = "software"
    problem: str | None = "its known-answer test has not run yet"
    device_records: int = 0
    software_records: int = 0
    checks: int = 0
    """Comparisons with software that it passed."""
    faults: int = 0
    """Times that it was taken out of use."""
    slots: int = SLOTS
    busy_keys: int = 0
    """Keys that were used in each of the last two periods between spot checks."""


class Accelerator:
    def __init__(
        self,
        device: str,
        rate: int | None = None,
        timeout: float = 0.05,
        check_every: int = 1,
        report: Callable[[str], None] = lambda line: None,
    ) -> None:
        """`device` is a spidev or a serial port. `report` is told of each change, from another thread."""
        self._status = Status(device, _kind(device))
        self._rate, self._timeout, self._check_every, self._report = rate, timeout, check_every, report
        self._lock = RLock()
        self._inbox: SimpleQueue[Job | bytes | None] = SimpleQueue()
        """Jobs, keys that are no longer used, and None for the end."""
        self._closed = Event()
        self._reported: str | None = None
        self._thread = Thread(target=self._run, name="accelerator", daemon=True)
        self._thread.start()

    def cipher(self, key: bytes) -> Cipher:
        """A CipherFactory. When the cipher is dropped, its key is wiped from the device."""
        cipher = OffloadedCipher(key, self._submit)
        weakref.finalize(cipher, self._retire, key)
        return cipher

    def status(self) -> Status:
        with self._lock:
            return replace(self._status)

    def close(self) -> None:
        """Finishes the waiting records and wipes the device. Ciphers go on working, in software."""
        self._closed.set()
        self._inbox.put(None)
        self._thread.join(1 + 2 * self._timeout)

    def _submit(self, job: Job) -> Future[Any]:
        with self._lock:
            if self._status.in_use == "device":
                self._inbox.put(job)
            else:
                self._in_software(job)
        return job.future

    def _retire(self, key: bytes) -> None:
        # This can interrupt any thread at any point, and so takes no lock.
        if self._status.in_use == "device":
            self._inbox.put(key)

    def _run(self) -> None:
        delay = FIRST_RETRY
        while not self._closed.is_set():
            began = time.monotonic()
            if not self._use_device():
                return
            if time.monotonic() - began > LAST_RETRY:
                delay = FIRST_RETRY
            self._closed.wait(delay)
            delay = min(2 * delay, LAST_RETRY)

    def _use_device(self) -> bool:
        """Opens the device and uses it until a fault or the end. Returns whether to try it again."""
        device, admitted = None, False
        try:
            device = self._open()
            checks.admit(device)
            admitted = True
            self._enter()
            self._serve(device)
            self._leave("the gateway has closed it", fault=False)
        except WrongAnswer as error:
            self._leave(f"{error}, and is not used again until the gateway restarts")
            return False
        except Exception as error:  # whatever it is, the link must get its answers
            self._leave(_explain(error))
        finally:
            if device is not None:
                with suppress(Exception):
                    if admitted:
                        device.wipe()
                with suppress(Exception):
                    device.close()
        return True

    def _open(self) -> Device:
        path = self._status.device
        self._status.kind = _kind(path)
        if self._status.kind == "spi":
            return spi.SpiDevice(spi.spidev(path, self._rate or spi.CLOCK), self._timeout)
        return soc.SocDevice(path, self._timeout, self._rate or soc.BAUD)

    def _serve(self, device: Device) -> None:
        slots, spot_key = Slots(device), os.urandom(32)
        due = time.monotonic() + SPOT_CHECK_PERIOD
        while not self._closed.is_set():
            if time.monotonic() >= due:
                checks.spot_check(device, slots.use(spot_key), spot_key)
                self._status.busy_keys = max(slots.count_busy() - 1, 0)  # less the spot check's own
                self._status.checks += 1
                due = time.monotonic() + SPOT_CHECK_PERIOD
            with suppress(Empty):
                item = self._inbox.get(timeout=max(0, due - time.monotonic()))
                if isinstance(item, Job):
                    self._do(item, device, slots)
                elif item is not None and item in slots:
                    slots.wipe()
                del item

    def _do(self, job: Job, device: Device, slots: Slots) -> None:
        if not job.fits or time.monotonic() - job.since > self._timeout:
            return self._in_software(job)
        # SPI has no checksum, a key may have been damaged on its way, and a false refusal would lose a record.
        checked = self._status.kind == "spi" or job.key not in slots
        checked |= self._status.device_records % self._check_every == 0
        try:
            answer = job.on(device, slots.use(job.key))
            if checked or answer is None:
                if answer != job.in_software():
                    raise WrongAnswer("it gave a wrong answer")
                self._status.checks += 1
        except Exception:
            self._in_software(job)
            raise
        self._status.device_records += 1
        job.future.set_result(answer)

    def _in_software(self, job: Job) -> None:
        self._status.software_records += 1
        job.future.set_result(job.in_software())

    def _enter(self) -> None:
        with self._lock:
            self._status.in_use, self._status.problem = "device", None
        if self._reported:
            self._reported = None
            self._report(f"accelerator {self._status.device}: passed its known-answer test, and is in use")

    def _leave(self, problem: str, fault: bool = True) -> None:
        with self._lock:
            self._status.faults += fault and self._status.in_use == "device"
            self._status.in_use, self._status.problem = "software", problem
            self._status.busy_keys = 0
            while not self._inbox.empty():
                if isinstance(item := self._inbox.get(), Job):
                    self._in_software(item)
        if fault and problem != self._reported:
            self._reported = problem
            self._report(f"accelerator {self._status.device}: {problem}; AES-GCM goes on in software")


def _kind(path: str) -> Literal["soc", "spi"]:
    return "spi" if os.path.basename(os.path.realpath(path)).startswith("spidev") else "soc"


def _explain(error: Exception) -> str:
    if isinstance(error, DeviceError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.EAGAIN, errno.EBUSY):
        return "another program has it open"
    if isinstance(error, OSError) and error.errno:
        return f"it cannot be used: {os.strerror(error.errno).lower()}"
    return f"it cannot be used: {error}"
