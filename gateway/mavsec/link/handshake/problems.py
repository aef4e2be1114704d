"""Why others on the channel were refused, or refused us. Each cause is logged once, and shown while it lasts."""

from mavsec.link.context import Context
from mavsec.link.limits import MAX_CANDIDATES, NEVER
from mavsec.link.status import Event

_MEMORY = 15.0


class Problems:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._warning: tuple[Event | None, float] = None, -NEVER
        self.clear()

    def clear(self) -> None:
        self._problem: tuple[Event | None, float] = None, -NEVER
        self._logged: set[Event] = set()

    @property
    def problem(self) -> Event | None:
        """What keeps the link from coming up."""
        return self._recent(*self._problem)

    @property
    def warning(self) -> Event | None:
        """Who else claims it."""
        return self._recent(*self._warning)

    def refused(self, event: Event) -> None:
        self._problem = self._log(event)

    def warn(self, event: Event) -> None:
        self._warning = self._log(event)

    def _recent(self, event: Event | None, at: float) -> Event | None:
        return event if self._context.now < at + _MEMORY else None

    def _log(self, event: Event) -> tuple[Event, float]:
        if event not in self._logged and len(self._logged) < MAX_CANDIDATES:
            self._logged.add(event)
            self._context.events.append(event)
        return event, self._context.now
