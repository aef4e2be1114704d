"""Runs a simulated vehicle or station in real time, on a gateway's UDP endpoint."""

import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Protocol, Self

from rfbench.frames import frame_size
from rfbench.sim.background import repeating
from rfbench.vehicle import Job

_LONGEST_SLEEP = 0.02


class Actor(Protocol):
    @property
    def deadline(self) -> float: ...
    def receive(self, frame: bytes, now: float) -> None: ...
    def poll(self, now: float) -> list[bytes]: ...


Tap = Callable[[bytes, float], object]


class Host:
    """A thread, for the length of a `with` block. Hold `lock` to touch the actor meanwhile; taps run under it."""

    def __init__(
        self,
        actor: Actor,
        address: tuple[str, int],
        on_send: Tap = lambda frame, now: None,
        on_receive: Tap = lambda frame, now: None,
        lock: "threading.Lock | None" = None,
        port: int = 0,
    ) -> None:
        self._port = port
        self.actor, self.lock = actor, lock or threading.Lock()
        self.muted = False
        """While set, the actor hears but does not speak."""
        self._address, self._on_send, self._on_receive = address, on_send, on_receive

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._socket = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            self._socket.bind((self._address[0], self._port))
            self._socket.setblocking(False)
            stack.enter_context(repeating(self._serve, "simulated host"))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def finish(self, start: Callable[[float], Job], timeout: float = 300.0) -> Job:
        """Starts a station's job, as in `host.finish(station.download_parameters)`, and waits until it is done."""
        with self.lock:
            job = start(time.monotonic())
        while not job.done and time.monotonic() < job.started + timeout:
            time.sleep(_LONGEST_SLEEP)
        return job

    def _serve(self) -> None:
        with self.lock:
            wait = self._step(time.monotonic())
        select.select([self._socket], [], [], min(max(wait, 0), _LONGEST_SLEEP))

    def _step(self, now: float) -> float:
        with suppress(BlockingIOError):
            while True:
                data = self._socket.recv(65_536)
                while size := frame_size(data):
                    frame, data = data[:size], data[size:]
                    self._on_receive(frame, now)
                    self.actor.receive(frame, now)
        for frame in self.actor.poll(now):
            if not self.muted:
                self._on_send(frame, now)
                self._socket.sendto(frame, self._address)
        return self.actor.deadline - now
