"""The chip has room for one initiation, so vehicles that call together would each undo the other's handshake."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from math import inf
from time import monotonic

from mavsec.futures import ready
from mavsec.handshake import Handshaker, Initiation, Secrets, Terms

HOLD = 2.0
"""Seconds that a peer has for its reply, before the chip may serve another."""
_MEMORY = 10.0


@dataclass
class _Reservation:
    peer: bytes
    until: float = inf


@dataclass
class _Initiation:
    message: bytes
    _inner: Initiation
    _reservation: _Reservation

    def finish(self, reply: bytes) -> Future[Secrets | None]:
        def release(done: Future[Secrets | None]) -> None:
            if done.result():
                self._reservation.until = -inf

        future = self._inner.finish(reply)
        future.add_done_callback(release)
        return future


class OneAtATime:
    """A Handshaker that refuses to initiate while another peer's reply is awaited. The link asks again."""

    def __init__(self, device: Handshaker, clock: Callable[[], float] = monotonic) -> None:
        self._device, self._clock = device, clock
        self._reservation = _Reservation(b"", -inf)
        self._refused_at = -inf

    @property
    def crowded(self) -> bool:
        """Whether a peer has lately had to wait."""
        return self._clock() < self._refused_at + _MEMORY

    def initiate(self, terms: Terms, entropy: bytes) -> Future[Initiation | None]:
        if terms.peer != self._reservation.peer and self._clock() < self._reservation.until:
            self._refused_at = self._clock()
            return ready(None)
        self._reservation = reservation = _Reservation(terms.peer)
        future: Future[Initiation | None] = Future()

        def begun(done: Future[Initiation | None]) -> None:
            inner = done.result()
            reservation.until = self._clock() + HOLD if inner else -inf
            future.set_result(_Initiation(inner.message, inner, reservation) if inner else None)

        self._device.initiate(terms, entropy).add_done_callback(begun)
        return future

    def respond(self, terms: Terms, entropy: bytes, message: bytes) -> Future[tuple[bytes, Secrets] | None]:
        return self._device.respond(terms, entropy, message)
