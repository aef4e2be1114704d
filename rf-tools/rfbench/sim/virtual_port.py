"""A blocking serial port on a simulated radio, in virtual time: waiting on it runs the clock."""

from rfbench.sim.radio import Radio


class VirtualPort:
    """Implements `mavsec.radios.setup.Port`."""

    def __init__(self, radio: Radio) -> None:
        self.name = f"{radio.name}-radio"
        self._radio = radio
        self._received = bytearray()
        radio.on_receive = self._received.extend

    def now(self) -> float:
        return self._radio.clock.now

    def set_baud(self, baud: int) -> None:
        self._radio.host_baud = baud

    def write(self, data: bytes) -> None:
        while data := data[self._radio.write(data) :]:
            self._radio.clock.run(10 / self._radio.profile.baud)

    def read(self, timeout: float) -> bytes:
        self._radio.clock.run_until(lambda: self._received, max(timeout, 1e-9))
        data = bytes(self._received)
        self._received.clear()
        return data
