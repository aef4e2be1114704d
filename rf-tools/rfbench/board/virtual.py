"""A board on a simulated radio, in virtual time."""

import random
from collections.abc import Callable

from rfbench.board.process import Board
from rfbench.sim.radio import Radio

_TOLERANCE = 0.03


def heard(data: bytes, sent_at: int, read_at: int, dice: random.Random) -> bytes:
    """What a UART makes of bytes that were sent at another baud. USB, with a baud of 0, has none to get wrong."""
    if not read_at or abs(read_at / sent_at - 1) < _TOLERANCE:
        return data
    return dice.randbytes(round(len(data) * min(read_at / sent_at, 3) + 0.49))


class Wired:
    """`baud` is that of the autopilot, whose bytes `write` takes and `on_receive` gets."""

    def __init__(self, board: Board, radio: Radio, baud: int = 57_600, step: float = 0.002) -> None:
        self.board, self.baud = board, baud
        self.on_receive: Callable[[bytes], object] = lambda data: None
        self._radio, self._step, self._dice = radio, step, random.Random(0)
        self._from_radio, self._from_port, self._for_radio = bytearray(), bytearray(), b""
        self._for_port = b""
        radio.on_receive = self._from_radio.extend
        radio.clock.every(step, self._run)

    def write(self, data: bytes) -> None:
        self._from_port += data

    def _run(self) -> None:
        figures, now = self.board.figures, self._radio.clock.now
        self._radio.host_baud = self._radio.profile.baud
        if self._for_radio:
            self._radio.write(heard(self._for_radio, figures.radio_baud, self._radio.profile.baud, self._dice))
        if self._for_port:
            self.on_receive(heard(self._for_port, figures.port_baud or self.baud, self.baud, self._dice))
        radio, port = bytes(self._from_radio), heard(bytes(self._from_port), self.baud, figures.port_baud, self._dice)
        self._from_radio.clear()
        self._from_port.clear()
        self._for_radio, self._for_port = self.board.step(now, now + self._step, radio, port)
