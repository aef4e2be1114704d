"""SiK and RFD900: the radios take turns by themselves, in time slots."""

from collections.abc import Callable

from mavsec.radios.model import Model
from mavsec.radios.status_filter import StatusFilter

ECC_PACKET_SIZE = 118
"""With error correction on, each byte takes twice its air time and a packet holds no more than this."""

_REFERENCE_RATE = 64_000
_TICK = 15.67e-6
_LONGEST_WINDOW = 8122  # ticks
_BOTH_WINDOWS = 1.8  # a busy end also gets most of an idle end's window


def time_slots(air_rate: float, packet_size: int) -> tuple[float, float]:
    """Seconds of one end's window, and of the whole cycle, by the firmware's integer arithmetic."""
    byte = (8 + 8000 // int(air_rate / 1000)) // 16 + 1
    latency = 13 * byte + 13
    if packet_size == ECC_PACKET_SIZE:
        byte *= 2
        latency += 4 * byte
    window = min(3 * (latency + packet_size * byte), max(_LONGEST_WINDOW, 4 * latency))
    return window * _TICK, 2 * (window + 2 * latency) * _TICK


class Sik(Model):
    name = "sik"
    title = "SiK (3DR, Holybro, RFD900)"
    baud = 57_600
    packet_size = 250
    packet_sizes = (ECC_PACKET_SIZE, 250)
    air_rate = _REFERENCE_RATE
    air_rates = range(2000, 750_001)
    air_overhead = 17
    buffer = 1023  # of an RFD900+, RFD900u or mRo900; other boards hold 1,849
    duplex = slotted = reads_mavlink = True

    def receive_filter(self) -> Callable[[bytes], bytes]:
        return StatusFilter()

    def _default_timeout(self, baud: int) -> float:
        return 0.0

    def _real_air_rate(self, air_rate: float, packet_size: int) -> float:
        return air_rate / 2 if packet_size == ECC_PACKET_SIZE else air_rate

    def _rate_limit(self, air_rate: float, packet_size: int) -> float:
        window, cycle = time_slots(air_rate, packet_size)
        on_air = window * self._real_air_rate(air_rate, packet_size) / 8
        return _BOTH_WINDOWS * on_air * packet_size / (packet_size + 3 * self.air_overhead) / cycle

    def _latency(self, air_rate: float, packet_size: int) -> float:
        window, cycle = time_slots(air_rate, packet_size)
        return cycle - window
