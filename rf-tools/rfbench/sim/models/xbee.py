"""An XBee: it waits for a clear channel, and repeats a packet that was not acknowledged."""

from rfbench.sim.radio import Packet, Radio

_REPEATS = 3
_LONGEST_BACKOFF = 0.00224  # seven periods of 320 microseconds


class XbeeRadio(Radio):
    backs_off = True
    _unacknowledged: Packet | None = None
    _repeats = 0

    def _plan(self) -> None:
        if self._unacknowledged:
            self._timer.set(self.clock.now)
        else:
            super()._plan()

    def _send(self) -> None:
        if other := self.peer._on_air:
            self._timer.set(other.end + self._random.uniform(1e-6, _LONGEST_BACKOFF))
        elif self._unacknowledged:
            packet, self._unacknowledged = self._unacknowledged, None
            self._repeats += 1
            self._transmit(packet.data)
        else:
            self._repeats = 0
            super()._send()

    def _on_loss(self, packet: Packet) -> None:
        if self._repeats < _REPEATS:
            self._unacknowledged = packet
