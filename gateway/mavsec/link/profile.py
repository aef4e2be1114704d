"""What the link is told of a radio. Rate and delay are a first guess: the link learns what they really are."""

from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Profile:
    baud: int
    packet_size: int
    """Bytes that go on the air together, and are lost together."""
    packet_timeout: float
    """Seconds of silence on the line after which a partial packet is sent."""
    air_rate: float
    """Bits a second that the air really carries."""
    air_overhead: int = 0
    """Bytes that the radio adds to each packet."""
    buffer: int = 4096
    """Bytes that the radio can hold for sending."""
    duplex: bool = False
    """Both ends may write at once, because the radio shares the channel out itself."""
    rate_limit: float | None = None
    """Bytes a second to plan on, where that is less than the line and the air allow."""
    latency: float = 0.0
    """The longest further delay one way, in seconds, such as the wait for a time slot."""
    capped: bool = False
    """The user set `rate_limit`, so the link never tries more."""
    slotted: bool = False
    """Each end owns half of the time and lends what it does not use, so it can count on half of `rate_limit`."""
    reads_mavlink: bool = False
    """The radio looks for MAVLink in what it sends, keeps frames whole, and answers a heartbeat with its status."""
    network: bool = False
    """It is a socket with no radio behind it, to which strangers can send as fast as they like."""

    def line_time(self, size: int) -> float:
        return size * 10 / self.baud

    def packets(self, size: int) -> int:
        return -(-size // self.packet_size)

    def air_time(self, size: int) -> float:
        """Seconds that the transmitter is on for `size` bytes written together."""
        return (size + self.packets(size) * self.air_overhead) * 8 / self.air_rate

    def send_time(self, size: int) -> float:
        """Seconds until the radio has room for as many bytes again."""
        return max(self.line_time(size), self.air_time(size), size / self.rate_limit if self.rate_limit else 0.0)

    @cached_property
    def rate(self) -> float:
        """Bytes a second in full packets."""
        return self.packet_size / self.send_time(self.packet_size)

    @cached_property
    def assured_rate(self) -> float:
        """Bytes a second with no help from the other end's radio."""
        halved = self.slotted and self.rate_limit and not self.capped
        return min(self.rate, (self.rate_limit or 0) / 2) if halved else self.rate
