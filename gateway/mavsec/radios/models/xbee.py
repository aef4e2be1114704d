"""Digi's XBee 802.15.4 in transparent mode: it listens before it sends, and repeats what is not acknowledged."""

from mavsec.radios.model import Model


class Xbee(Model):
    name = "xbee"
    title = "Digi XBee 802.15.4"
    packet_size = 100
    packet_sizes = range(1, 117)
    air_rate = 250_000
    air_rates = range(1000, 250_001)
    air_overhead = 40  # assumed: headers and the acknowledgement
    buffer = 200  # assumed
    duplex = True

    def _rate_limit(self, air_rate: float, packet_size: int) -> float:
        return 4000 * air_rate / self.air_rate  # assumed: half of a channel that carries 64 kbit/s of data

    def _latency(self, air_rate: float, packet_size: int) -> float:
        return 0.03 * self.air_rate / air_rate  # assumed: backing off, and three repeats
