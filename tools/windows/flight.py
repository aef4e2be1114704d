"""Real gateways of any system on simulated radios, in real time, as a pair that `rfbench.audit` can watch."""

import select
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import tomlkit

from rfbench.audit import Audit
from rfbench.frames import Talker, frame_size, sender
from rfbench.sim import Clock, Pair, RadioPair

HOST = "127.0.0.1"
_LINK_UP = 90.0


class Party:
    """An autopilot or a station: a UDP port to which a gateway sends."""

    def __init__(self, port: int = 0) -> None:
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        self.socket.bind((HOST, port))
        self.socket.setblocking(False)
        self.url = f"udpout:{HOST}:{self.socket.getsockname()[1]}"
        self.on_frame: Callable[[bytes], object] = lambda frame: None
        self.senders: set[tuple[int, int]] = set()
        self.gateway: tuple[str, int] | None = None

    def call(self, port: int) -> None:
        """Has the gateway listen there. Release 0.1.0 never speaks first, so this party must."""
        self.url, self.gateway = f"udpin:{HOST}:{port}", (HOST, port)

    def send(self, frame: bytes) -> None:
        self.senders.add(sender(frame))
        if self.gateway:
            self.socket.sendto(frame, self.gateway)

    def frames(self) -> Iterator[bytes]:
        with suppress(BlockingIOError):
            while True:
                data, self.gateway = self.socket.recvfrom(65_536)
                while size := frame_size(data):
                    yield data[:size]
                    data = data[size:]


class Flight:
    def __init__(self, radios: RadioPair, station_port: int = 0) -> None:
        self.radios, self.clock = radios, Clock()
        self.air, self.ground = Party(), Party(station_port)
        self._origin = time.monotonic()

    def close(self) -> None:
        self.air.socket.close()
        self.ground.socket.close()

    @property
    def now(self) -> float:
        return time.monotonic() - self._origin

    def run(self, seconds: float) -> None:
        end = self.now + seconds
        while (now := self.now) < end:
            self.clock.run_to(now)
            wait = max(min(self.clock.next_time, end) - self.now, 0)
            select.select([self.air.socket, self.ground.socket], [], [], wait)
            for party, other in (self.air, self.ground), (self.ground, self.air):
                for frame in party.frames():
                    if sender(frame) in other.senders:  # and not a gateway's own report
                        party.on_frame(frame)

    def connect(self) -> None:
        """Returns when heartbeats have crossed both ways."""
        talkers, heard, deadline = {self.air: Talker(250, 1), self.ground: Talker(251, 190)}, set(), self.now + _LINK_UP
        for party in talkers:
            party.on_frame = lambda frame: heard.add(sender(frame))
        while not heard >= {(250, 1), (251, 190)}:
            if self.now > deadline:
                raise TimeoutError("the link did not come up")
            for party, talker in talkers.items():
                talker.say.heartbeat_send(6 if party is self.ground else 2, 8, 0, 0, 4)
                party.send(talker.take()[0])
            self.run(0.5)
        self.run(2)

    def audit(self) -> Audit:
        return Audit(cast(Pair[Any], self))

    def settings(self, party: Party, state: str, device: str) -> str:
        profile = self.radios.profile
        radio = {"device": device, "model": self.radios.model.name, "baud": profile.baud, "probe": False}
        endpoint = {"url": party.url, "renumber": False}
        return tomlkit.dumps({"node": {"state": state}, "radio": [radio], "endpoint": [endpoint]})


@contextmanager
def started(
    command: Sequence[str], log: Path, environment: Mapping[str, str] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Its output goes to `log`, through a pipe, which Python under Wine needs."""
    with log.open("ab") as file, subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file) as cat:
        pipe = cat.stdin
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=pipe, stderr=pipe, env=environment) as process:
            try:
                yield process
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(10)
                process.kill()
                cat.terminate()
