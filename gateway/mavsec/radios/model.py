"""What every radio model provides."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from mavsec.link.profile import Profile


class Model:
    """A kind of radio. A subclass states its factory settings and limits, and what follows from them."""

    name: ClassVar[str]
    title: ClassVar[str]
    padding: ClassVar[bool] = False
    """Whether filling a partial packet makes it leave sooner."""

    baud: ClassVar[int] = 9600
    packet_size: ClassVar[int]
    packet_sizes: ClassVar[Sequence[int]]
    air_rate: ClassVar[int]
    """Bits a second, as the maker states it."""
    air_rates: ClassVar[Sequence[int]]
    air_overhead: ClassVar[int]
    buffer: ClassVar[int]
    duplex: ClassVar[bool] = False
    slotted: ClassVar[bool] = False
    reads_mavlink: ClassVar[bool] = False

    def profile(
        self,
        baud: int | None = None,
        packet_size: int | None = None,
        packet_timeout_ms: float | None = None,
        air_rate: float | None = None,
        rate: float | None = None,
    ) -> Profile:
        """The radio as the link sees it. An omitted value is the factory's.

        `air_rate` is the radio's own setting in bits a second, and `rate` the bytes a second to plan on each way.
        Raises ValueError, with one line that starts with the setting's name, for a value that this radio cannot have.
        """
        for key, value in (("baud", baud), ("air_rate", air_rate), ("rate", rate)):
            if value is not None and not 0 < value <= 1e9:
                raise ValueError(f"{key} must be above 0 and at most 1000000000, not {value}")
        if packet_timeout_ms is not None and not 0 <= packet_timeout_ms <= 65535:
            raise ValueError(f"packet_timeout_ms must be 0 to 65535, not {packet_timeout_ms}")
        self._check("packet_size", packet_size, self.packet_sizes)
        self._check("air_rate", air_rate, self.air_rates)
        baud = baud or self.baud
        packet_size = packet_size or self.packet_size
        air_rate = air_rate or self._default_air_rate(baud, rate)
        return Profile(
            baud=baud,
            packet_size=packet_size,
            packet_timeout=self._default_timeout(baud) if packet_timeout_ms is None else packet_timeout_ms / 1000,
            air_rate=self._real_air_rate(air_rate, packet_size),
            air_overhead=self.air_overhead,
            buffer=self.buffer,
            duplex=self.duplex,
            rate_limit=rate or self._rate_limit(air_rate, packet_size),
            latency=self._latency(air_rate, packet_size),
            capped=rate is not None,
            slotted=self.slotted,
            reads_mavlink=self.reads_mavlink,
        )

    def receive_filter(self) -> Callable[[bytes], bytes]:
        """A new filter for the bytes read from this radio, which takes out what the radio itself put in."""
        return bytes

    def _check(self, key: str, value: float | None, allowed: Sequence[int]) -> None:
        if value is not None and round(value) not in allowed:
            raise ValueError(f"{key} must be {choices(allowed)} for model {self.name}, not {value:g}")

    def _default_air_rate(self, baud: int, rate: float | None) -> float:
        return self.air_rate

    def _default_timeout(self, baud: int) -> float:
        return 3 * 10 / baud  # three characters of silence

    def _real_air_rate(self, air_rate: float, packet_size: int) -> float:
        return air_rate

    def _rate_limit(self, air_rate: float, packet_size: int) -> float | None:
        return None

    def _latency(self, air_rate: float, packet_size: int) -> float:
        return 0.0


def choices(allowed: Sequence[object]) -> str:
    """`12 to 240`, or `32, 64 or 128`."""
    if isinstance(allowed, range):
        return f"{allowed[0]} to {allowed[-1]}"
    *others, last = map(str, allowed)
    return f"{', '.join(others)} or {last}" if others else last
