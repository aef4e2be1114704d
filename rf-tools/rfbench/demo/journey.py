"""What became of the link during the flight."""

from collections import deque
from collections.abc import Sequence

from mavsec.control.report import Report
from rfbench.demo.ledger import Ledger
from rfbench.demo.weather import Phase, Weather

PATIENCE = 10.0
"""Seconds that the link gets to return, once the vehicle is fully back in range."""


class Journey:
    def __init__(self, weather: Weather, ledger: Ledger, start: float) -> None:
        self.weather, self._ledger, self._start = weather, ledger, start
        self.elapsed = 0.0
        self.quality: deque[float] = deque(maxlen=4000)
        """The share of packets that the ground gateway says arrive, at each look."""
        self.lost_at: float | None = None
        self.returned_at: float | None = None
        """When every gateway said `up` again, and a frame that was sent on the way back had arrived."""

    def follow(self, reports: Sequence[Report], now: float) -> None:
        """`reports` are of all gateways, the ground's last."""
        self.elapsed = now - self._start
        links = [radio["link"] for report in reports for radio in report["radios"]]
        self.quality.append((links[-1]["quality"] or 0.0) if links[-1]["state"] == "up" else 0.0)
        if any(link["state"] != "up" for link in links):
            self.lost_at, self.returned_at = self.lost_at or self.elapsed, None
        elif self._ledger.secure.newest - self._start > self.weather.start_of("coming back"):
            self.returned_at = self.returned_at or self.elapsed

    def phase(self, now: float) -> Phase:
        return self.weather.phase(now - self._start)

    @property
    def awaited(self) -> bool:
        """The link is not back yet, and still has time."""
        return self.failed and self.elapsed < self.weather.start_of("back in range") + PATIENCE

    @property
    def failed(self) -> bool:
        return self.returned_at is None and self.elapsed >= self.weather.start_of("back in range")

    def lines(self) -> list[str]:
        gone, back = self.weather.start_of("out of range"), self.weather.start_of("coming back")
        lines = [f"Out of range from {gone:.0f} s to {back:.0f} s"] if self.elapsed >= back else []
        if self.lost_at:
            lines.append(f"The link was reported lost at {self.lost_at:.0f} s")
        if self.returned_at:
            lines.append(f"The link returned {self.returned_at - back:.1f} s after the first packet could get through")
        elif self.failed:
            lines.append("The link has not returned")
        return lines
