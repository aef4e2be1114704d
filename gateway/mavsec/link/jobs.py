"""Does the engine's sealing and handshakes, with ciphers and key holders that may answer late."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import Any

from mavsec._engine import ffi, lib
from mavsec.ciphers import CipherFactory
from mavsec.futures import ready
from mavsec.handshake import ENTROPY_SIZE, Handshaker, Initiation, Secrets, Terms

_KEY_SIZE, _CERTIFICATE_SIZE = 32, 44
_RECORDS = lib.MAVSEC_SEAL, lib.MAVSEC_OPEN


class Jobs:
    def __init__(
        self, cipher: CipherFactory, handshaker: Handshaker, random: Callable[[int], bytes], wake: Callable[[], None]
    ) -> None:
        self.handshaker, self._random, self._wake = handshaker, random, wake
        self.waiting: list[tuple[Any, Future[Any]]] = []
        self._cipher = lru_cache(maxsize=4)(cipher)
        self._initiations: dict[int, Initiation] = {}

    def start(self, job: Any) -> None:
        kind, key, data = job.kind, ffi.buffer(job.key, _KEY_SIZE)[:], ffi.buffer(job.data, job.size)[:]
        future: Future[Any]
        if kind == lib.MAVSEC_SEAL:
            future = self._cipher(key).seal(job.counter, b"", data)
        elif kind == lib.MAVSEC_OPEN:
            future = self._cipher(key).open(job.counter, b"", data)
        else:
            future = self._shake(job, key, data)
        if future.done():
            self._finish(job, future.result())
        else:
            self.waiting.append((job, future))
            future.add_done_callback(lambda _: self._wake())

    def resume(self) -> None:
        waiting, self.waiting = self.waiting, []
        for job, future in waiting:
            if future.done():
                self._finish(job, future.result())
            else:
                self.waiting.append((job, future))

    def forget_keys(self) -> None:
        """Those still in use come back with their next job."""
        self._cipher.cache_clear()

    def _shake(self, job: Any, psk: bytes, message: bytes) -> Future[Any]:
        if job.kind == lib.MAVSEC_FINISH:
            initiation = self._initiations.get(job.slot)
            return initiation.finish(message) if initiation else ready(None)
        terms = Terms(ffi.buffer(job.peer, _CERTIFICATE_SIZE)[:], psk, ffi.buffer(job.prologue, job.prologue_size)[:])
        if job.kind == lib.MAVSEC_INITIATE:
            return self.handshaker.initiate(terms, self._random(ENTROPY_SIZE))
        return self.handshaker.respond(terms, self._random(ENTROPY_SIZE), message)

    def _finish(self, job: Any, result: Any) -> None:
        job.state = lib.MAVSEC_JOB_FAILED if result is None else lib.MAVSEC_JOB_DONE
        if result is None:
            return
        data = result if job.kind in _RECORDS else self._shaken(job, result)
        job.size = len(data)
        ffi.memmove(job.data, data, len(data))

    def _shaken(self, job: Any, result: Any) -> bytes:
        """Keeps what a handshake's step has made, and returns its message."""
        if job.kind == lib.MAVSEC_INITIATE:
            self._initiations[job.slot] = result
            return bytes(result.message)
        secrets: Secrets
        if job.kind == lib.MAVSEC_RESPOND:
            message, secrets = result
        else:
            del self._initiations[job.slot]
            message, secrets = b"", result
        ffi.memmove(job.secrets, secrets.send + secrets.receive + secrets.transcript, 3 * _KEY_SIZE)
        return bytes(message)
