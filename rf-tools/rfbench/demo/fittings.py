"""What the demo's gateways have besides their radios."""

import secrets
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node
from mavsec.web import access
from rfbench.demo.board import BoardRig
from rfbench.demo.rig import LOOPBACK, Rig, free_port
from rfbench.mcu import EmulatedChip
from rfbench.sim import RadioPair


class Fittings:
    """Each method adds to the gateways' configuration, and a note for the screen. Devices last as long as `stack`."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.notes: list[str] = []
        self._stack, self._folder = stack, folder
        self._air: dict[str, Any] = {}
        self._ground: dict[str, Any] = {}
        self._nodes: tuple[Node, Node] | None = None
        self._rig = Rig

    def ground_station(self, port: int) -> None:
        self._ground["endpoint"] = [{"url": f"udpout:{LOOPBACK}:{port}"}]
        self.notes.append(f"A ground station can watch and command on UDP {LOOPBACK}:{port}.")

    def guest_vehicle(self, url: str) -> int:
        """Returns the loopback port that gets a copy of all that the air gateway routes."""
        port = free_port()
        self._air["endpoint"] = [{"url": url}, {"url": f"udpout:{LOOPBACK}:{port}", "sniff": True, "read_only": True}]
        return port

    def board(self) -> None:
        """Call it before `web_pages`, since a board has none."""
        self._rig = BoardRig
        self.notes.append("The air gateway is an emulated RP2350 board, which runs at about a fifth of its real speed.")

    def web_pages(self) -> None:
        password, pages = secrets.token_hex(6), []
        for name, tables in [("air", self._air)] * (self._rig is Rig) + [("ground", self._ground)]:
            tables["web"] = {"enabled": True, "listen": f"{LOOPBACK}:{free_port(socket.SOCK_STREAM)}"}
            access.set_password(access.default_folder(self._folder / f"{name}.toml"), password)
            pages.append(f"http://{tables['web']['listen']} ({name})")
        self.notes += [f"Web pages: {' and '.join(pages)}", f"Their password: {password}"]

    def coprocessor(self, name: str) -> None:
        chip, fleet = self._stack.enter_context(EmulatedChip(name, self._folder)), Fleet.create()
        ground = fleet.issue("ground", "ground")
        air = chip.enrol(fleet, "air", "air", ["ground"])
        self._nodes = air, ground.updated(fleet.update())
        self._air.setdefault("node", {})["coprocessor"] = str(chip.device)
        self.notes.append(f"The air gateway's private key and handshakes are on an emulated {name}.")

    def accelerator(self) -> None:
        """The simulated SoC is part of the checkout, not of the package, and ends when its input does."""
        command = [sys.executable, "-m", "fpga.sim.soc"]
        soc = self._stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE, text=True, process_group=0))
        self._stack.callback(soc.communicate)
        device = soc.stdout.readline().strip() if soc.stdout else ""
        if not device:
            raise MavsecError("the simulated FPGA did not start; run `make demo FPGA=1` in a checkout of mavsec")
        for tables in self._air, self._ground:
            tables["radio"] = {"cipher": "aes-256-gcm"}
        self._air["accelerator"] = {"device": device, "timeout_ms": 1000}  # a simulation is far slower than a board
        self.notes.append("The air gateway's AES-GCM runs on a simulated FPGA, which is slow and holds the link back.")

    def start(self, radios: RadioPair) -> Rig:
        rig = self._rig(radios, self._folder, air=self._air, ground=self._ground, nodes=self._nodes)
        return self._stack.enter_context(rig)
