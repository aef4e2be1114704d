"""The times and sizes that follow from a radio's profile, and from the rate that it turns out to have."""

from dataclasses import replace

from mavsec.link.limits import ACK_RECORD, MAX_RECORD, MIN_RECORD
from mavsec.link.profile import Profile

_RECORD_TIME = 0.27  # nothing in a record is delivered until its last byte is in
_TURN_TIME = (0.1, 0.54)  # a command may wait for one whole turn
_LONGEST_TURN = 4096
_ANSWER_HOLD = (0.006, 0.03)
_TURN_OVER_HANDOVER = 10
_LINGER = (0.05, 0.3)
_LINGER_BYTES = 150  # so that records' overhead takes a fifth of a slow link at the most


class Timing:
    def __init__(self, radio: Profile, padding: bool = True) -> None:
        self.stated = radio
        self.flush = 0.0 if padding else radio.packet_timeout
        self._padding = padding
        self._derive(radio)

    def retune(self, rate: float) -> None:
        """From now on the air carries this many bytes a second."""
        stated = self.stated
        if abs(rate - self.radio.rate) > 1e-6 * rate:
            air_rate = rate * 8 * (1 + stated.air_overhead / stated.packet_size)
            if stated.duplex:  # whose packets go as fast as ever, but less often
                learned = replace(stated, air_rate=max(air_rate, stated.air_rate), rate_limit=rate)
            else:
                learned = replace(stated, air_rate=air_rate, rate_limit=None)
            self._derive(stated if abs(rate - stated.rate) <= 1e-6 * rate else learned)

    def _derive(self, radio: Profile) -> None:
        self.radio, packet, rate = radio, radio.packet_size, radio.rate
        self.packet_time = radio.send_time(packet)
        self.trail = radio.air_time(packet) + radio.line_time(packet) + radio.latency + self.flush
        """From the last byte leaving us to the peer having it."""
        self.hop = radio.air_time(packet) + 2 * radio.line_time(packet) + radio.latency
        """From starting to write to the peer hearing it."""
        self.answer_hold = 0.0 if radio.duplex else min(max(self.hop / 2, _ANSWER_HOLD[0]), _ANSWER_HOLD[1])
        """After a command, our turn waits this long for the answer, which would else wait for a whole record."""
        short = packet if self._padding else min(packet, ACK_RECORD)
        self.least_hop = radio.air_time(short) + 2 * radio.line_time(short)
        """The same as `hop`, for the shortest record."""
        self.handover = (
            0.0 if radio.duplex else self.hop + self.least_hop + 2 * self.flush + radio.send_time(ACK_RECORD)
        )
        """What one turn each way costs when the peer only acknowledges."""
        thrift = min(max(_LINGER_BYTES / rate, radio.latency / 2), _LINGER[1]) if radio.duplex else 0.0
        self.linger = max(_LINGER[0], thrift)
        """Telemetry waits this long after a turn began, for company."""

        largest = MAX_RECORD if rate >= radio.baud / 10 - 1e-6 else min(MAX_RECORD, radio.buffer)
        wanted = max(2 * MIN_RECORD, packet, rate * _RECORD_TIME)
        self.max_record = max(MIN_RECORD, self.whole_packets(int(min(wanted, largest))))
        self.brisk_record = min(self.max_record, self.whole_packets(int(max(wanted / 2, 2 * MIN_RECORD, packet))))
        """For when much is dropped anyway, and what is left should be fresh."""
        turn_time = min(max(_TURN_OVER_HANDOVER * (self.handover + 0.005), _TURN_TIME[0]), _TURN_TIME[1])
        self.max_turn = int(min(max(rate * turn_time, self.max_record), _LONGEST_TURN))
        self.cycle = radio.send_time(self.max_turn) + self.handover + 2 * radio.latency

    def whole_packets(self, size: int) -> int:
        """Rounded down, unless that leaves nothing."""
        return size - size % self.radio.packet_size or size
