"""Two `mavsec run` processes, joined by simulated radios on pseudo-terminals. All of it stays on loopback."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import tomlkit

from mavsec.control.client import Client, NotRunningError
from mavsec.control.report import Report
from mavsec.errors import MavsecError
from mavsec.keys import Node, make_pair, save_node
from mavsec.radios import MODELS
from rfbench.sim import PtyRadios, RadioNet, RadioPair

LOOPBACK = "127.0.0.1"
Tables = Mapping[str, Any]


def free_port(kind: socket.SocketKind = socket.SOCK_DGRAM) -> int:
    with socket.socket(type=kind) as spare:
        spare.bind((LOOPBACK, 0))
        return int(spare.getsockname()[1])


def radio_table(radios: RadioPair | RadioNet, device: Path) -> Tables:
    profile = radios.profile
    return {
        "device": str(device),
        "model": radios.model.name,
        "baud": profile.baud,
        "packet_size": profile.packet_size,
        "packet_timeout_ms": profile.packet_timeout * 1000,
        "probe": False,
    }


class Gateway:
    """One process. Its first endpoint is a UDP server at `address`, which passes frames byte for byte."""

    def __init__(self, folder: Path, name: str, node: Node, radio: Tables, extra: Tables) -> None:
        self.name, self.address = name, (LOOPBACK, free_port())
        self.state, self.config, self.log = folder / name, folder / f"{name}.toml", folder / f"{name}.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.python = sys.executable
        self.settings: dict[str, Any] = {
            **extra,
            "node": {"state": str(self.state), **extra.get("node", {})},
            "radio": [{**radio, **extra.get("radio", {})}],
            "endpoint": [{"url": f"udpin:{LOOPBACK}:{self.address[1]}", "renumber": False}, *extra.get("endpoint", ())],
        }
        """Written to `config` at each start."""
        save_node(self.state, node)

    def start(self) -> None:
        self.config.write_text(tomlkit.dumps(self.settings))
        with self.log.open("ab") as log:
            # In a group of its own, so that Ctrl-C reaches only the program that started it.
            self.process = subprocess.Popen(
                [self.python, "-m", "mavsec", "run", "--config", str(self.config)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def stop(self) -> int | None:
        """By SIGTERM. Returns the exit status."""
        if not self.process:
            return None
        self.process.terminate()
        try:
            return self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()
            return self.process.returncode

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def status(self) -> Report:
        with Client(self.config) as client:
            return client.status()

    def is_up(self) -> bool:
        """Raises MavsecError if the process has ended."""
        if not self.process or self.process.poll() is not None:
            raise MavsecError(f"the {self.name} gateway stopped: {self.last_words()}")
        with suppress(NotRunningError):
            return any(radio["link"]["state"] == "up" for radio in self.status()["radios"])
        return False

    def last_words(self) -> str:
        return " / ".join(self.log.read_text(errors="replace").splitlines()[-2:])


class Rig:
    """Runs for the length of a `with` block, which starts once the link is up unless `wait` is false.

    `air` and `ground` add to each end's configuration, as in
    `{"radio": {"cipher": "aes-256-gcm"}, "endpoint": [{"url": ...}], "web": {"enabled": True}}`.
    The radios default to SRFs at 115200 baud, and the nodes to a new pair. Another `python` runs its own mavsec.
    """

    air: Gateway
    ground: Gateway
    ptys: PtyRadios

    def __init__(
        self,
        radios: RadioPair | None = None,
        folder: Path | None = None,
        *,
        air: Tables | None = None,
        ground: Tables | None = None,
        nodes: tuple[Node, Node] | None = None,
        wait: bool = True,
        python: str = sys.executable,
    ) -> None:
        self.radios = radios or RadioPair("srf", MODELS["srf"].profile(baud=115_200))
        self._folder, self._air, self._ground, self._wait = folder, air or {}, ground or {}, wait
        self._nodes, self._python = nodes or make_pair(), python

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = self._folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mavsec-")))
            self.ptys = stack.enter_context(PtyRadios(self.radios, folder))
            self.air = self._make_air(folder, radio_table(self.radios, self.ptys.air))
            self.ground = Gateway(
                folder, "ground", self._nodes[1], radio_table(self.radios, self.ptys.ground), self._ground
            )
            for gateway in self.air, self.ground:
                stack.callback(gateway.stop)
                gateway.python = self._python
                gateway.start()
            if self._wait:
                self.wait_until_up()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def _make_air(self, folder: Path, radio: Tables) -> Gateway:
        return Gateway(folder, "air", self._nodes[0], radio, self._air)

    def wait_until_up(self, timeout: float = 120.0) -> None:
        deadline = time.monotonic() + timeout
        while not all([self.air.is_up(), self.ground.is_up()]):
            if time.monotonic() > deadline:
                raise MavsecError(f"no link. Air: {self.air.last_words()}. Ground: {self.ground.last_words()}")
            time.sleep(0.1)
