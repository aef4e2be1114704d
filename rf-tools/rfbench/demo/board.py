"""The demo with an emulated board in the vehicle, in place of its gateway's process."""

import os
import select
import socket
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from mavsec.control.report import Report
from mavsec.keys import Node
from mavsec.mavlink import Parser
from mavsec.operations.board import make_file
from rfbench.board import Board
from rfbench.board.ptys import PtyBoard
from rfbench.demo.rig import Gateway, Rig, Tables


class AirBoard(Gateway):
    """Datagrams to `address` go to the autopilot's wire. A board has no control socket, so the ground speaks for it."""

    def __init__(self, folder: Path, node: Node, radio: Tables, rig: Rig) -> None:
        super().__init__(folder, "air", node, radio, {})
        facts = {key: radio[key] for key in ("baud", "packet_size", "packet_timeout_ms")}
        board = Board("rp2350", folder / "board", make_file(node, "pico2", radio["model"], facts))
        self._board, self._rig = PtyBoard(board, Path(radio["device"]), folder / "autopilot"), rig
        self._cleanup, self._stopping = ExitStack(), threading.Event()

    def start(self) -> None:
        stack = self._cleanup
        wire = os.open(stack.enter_context(self._board).port, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        stack.callback(os.close, wire)
        server = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        server.bind(self.address)
        thread = threading.Thread(target=self._bridge, args=(wire, server), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(self._stopping.set)

    def stop(self) -> None:
        self._cleanup.close()

    def status(self) -> Report:
        report = self._rig.ground.status()
        link = report["radios"][0]["link"]
        link["sent"], link["received"] = link["received"], link["sent"]
        return report

    def is_up(self) -> bool:
        if self._board.failures:
            raise self._board.failures[0]
        return self._rig.ground.is_up()

    def last_words(self) -> str:
        return "it is a board, and has no log"

    def _bridge(self, wire: int, server: socket.socket) -> None:
        parser, vehicle = Parser(), None
        while not self._stopping.is_set():
            ready = select.select([wire, server.fileno()], [], [], 0.1)[0]
            if server.fileno() in ready:
                data, vehicle = server.recvfrom(65_536)
                with suppress(BlockingIOError):
                    os.write(wire, data)
            for frame in parser.feed(os.read(wire, 4096)) if wire in ready else ():
                if vehicle:
                    server.sendto(frame.raw, vehicle)


class BoardRig(Rig):
    def _make_air(self, folder: Path, radio: Tables) -> Gateway:
        return AirBoard(folder, self._nodes[0], radio, self)
