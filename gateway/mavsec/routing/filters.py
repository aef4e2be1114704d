"""Filters by message, sender and rate."""

from mavsec.config import FilterConfig
from mavsec.mavlink import Frame

MAX_STREAMS = 1024


def _allowed(values: tuple[int, ...] | None) -> frozenset[int] | None:
    return None if values is None else frozenset(values)


class Filter:
    """One direction of one port."""

    def __init__(self, config: FilterConfig) -> None:
        self._messages = _allowed(config.allow_messages), frozenset(config.block_messages)
        self._systems = _allowed(config.allow_systems), frozenset(config.block_systems)
        self._components = _allowed(config.allow_components), frozenset(config.block_components)
        self._periods = {message_id: 1 / hertz for message_id, hertz in config.max_hz.items()}
        self._due: dict[tuple[int, int, int], float] = {}

    def passes(self, frame: Frame, now: float) -> bool:
        for value, (allowed, blocked) in (
            (frame.message_id, self._messages),
            (frame.system, self._systems),
            (frame.component, self._components),
        ):
            if value in blocked or (allowed is not None and value not in allowed):
                return False
        period = self._periods.get(frame.message_id)
        return period is None or self._on_time((frame.system, frame.component, frame.message_id), period, now)

    def _on_time(self, stream: tuple[int, int, int], period: float, now: float) -> bool:
        due = self._due.get(stream)
        if due is None:
            if len(self._due) >= MAX_STREAMS:
                del self._due[next(iter(self._due))]
        elif now < due - period / 4:
            return False
        # Keeping to the schedule, not to the last arrival, gives the full rate from a stream with jitter.
        self._due[stream] = (due if due is not None and now < due + period else now) + period
        return True
