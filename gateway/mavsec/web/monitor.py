"""Asks the gateway for its status once a second, however many people watch."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mavsec import doctor
from mavsec.control import Client, ControlError, NotRunningError, Report
from mavsec.control.client import NotAnsweringError
from mavsec.control.report import LinkReport, RadioReport
from mavsec.doctor import Finding, Verdict, gateway, margins, signs
from mavsec.doctor.examine import has_fault, ordered
from mavsec.operations.config_file import ConfigFile

PERIOD = 1.0
CHART_SECONDS = 120
VERDICT_SAMPLES = round(margins.WINDOW / PERIOD)
FEWEST_SAMPLES = 5
_PATIENCE = 2.0


@dataclass(frozen=True)
class Point:
    """Figures are None while the link is not up."""

    time: float
    sent: float | None = None
    received: float | None = None
    loss_sent: float | None = None
    loss_received: float | None = None
    round_trip: float | None = None
    compressed: float | None = None
    """The share of bytes that compression takes away."""
    saved: float | None = None
    """The share of bytes that stay off the air, after all overhead. A link with air to spare spends it on speed."""
    quality: float | None = None
    remote_quality: float | None = None
    margin: float | None = None

    @classmethod
    def of(cls, link: LinkReport, now: float) -> "Point":
        if link["state"] != "up":
            return cls(now)
        sent, received = link["sent"], link["received"]
        plain = sent["frame_rate"] + received["frame_rate"]
        coded = sum(flow["frame_rate"] * (flow["compression"] or 1) for flow in (sent, received))
        compressed, saved = [
            1 - used / plain if plain >= 1 else None for used in (coded, sent["line_rate"] + received["line_rate"])
        ]
        signal = link["quality"], link["remote_quality"], signs.signal_margin(link)
        rates = sent["frame_rate"], received["frame_rate"]
        return cls(now, *rates, sent["loss"], received["loss"], link["round_trip"], compressed, saved, *signal)


class Beyond(NamedTuple):
    """What the page knows, and the gateway's status does not tell."""

    findings: list[Finding]
    air_unchecked: bool


@dataclass(frozen=True, eq=False)
class Snapshot:
    time: float
    status: Report | None = None
    verdict: Verdict = field(default_factory=lambda: Verdict(False, [], []))
    measuring: bool = False
    """Too few samples for the verdict to vouch for the link."""
    history: dict[str, list[Point]] = field(default_factory=dict)
    air_unchecked: bool = False
    """A linked vehicle's gateway has not lately said how it is."""

    @property
    def fit(self) -> bool:
        return self.verdict.fit and not self.measuring

    @property
    def radios(self) -> list[RadioReport]:
        return self.status["radios"] if self.status else []


class Monitor:
    """One thread calls `sample`. Any may read `snapshot`."""

    def __init__(self, file: ConfigFile, beyond: Callable[[Report], Beyond] = lambda status: Beyond([], True)) -> None:
        self._file, self._beyond = file, beyond
        self._statuses: deque[Report] = deque(maxlen=VERDICT_SAMPLES)
        self._history: dict[str, deque[Point]] = {}
        self._snapshot = Snapshot(time.monotonic())

    @property
    def snapshot(self) -> Snapshot:
        """If sampling has hung or failed, the last good figures do not stay up as if they were new."""
        snapshot, now = self._snapshot, time.monotonic()
        return snapshot if now - snapshot.time <= margins.WINDOW else Snapshot(now)

    def await_sample(self) -> None:
        """Returns once the snapshot is from after this call, or sampling seems to hang."""
        now = time.monotonic()
        while self._snapshot.time <= now and time.monotonic() < now + PERIOD + _PATIENCE:
            time.sleep(0.05)

    def sample(self) -> None:
        snapshot = None
        try:
            with Client(self._file.path, _PATIENCE) as client:
                snapshot = self._take(client.status(), time.monotonic())
        except ControlError as error:
            snapshot = Snapshot(time.monotonic(), verdict=self._with(Verdict(False, [], self._why_none(error)), []))
        finally:
            self._snapshot = snapshot or Snapshot(time.monotonic())
            if self._snapshot.status is None:
                self._statuses.clear()

    def _why_none(self, error: ControlError) -> list[Finding]:
        """No device is opened here, where it could be taken from a gateway that is starting."""
        if isinstance(error, NotAnsweringError):
            return [gateway.NOT_ANSWERING]
        if isinstance(error, NotRunningError):
            return list(gateway.stopped(self._file.read().config))
        return [Finding.from_line("not_answering", "gateway", str(error))]

    def _with(self, verdict: Verdict, more: list[Finding]) -> Verdict:
        """Adds the settings file's mistakes too."""
        mistakes = list(gateway.bad_settings(error)) if (error := self._file.read().error) else []
        findings = ordered([*mistakes, *verdict.findings, *more])
        return replace(verdict, fit=verdict.fit and not has_fault(findings), findings=findings)

    def _take(self, status: Report, now: float) -> Snapshot:
        if self._statuses and self._statuses[-1]["pid"] != status["pid"]:
            self._statuses.clear()
        self._statuses.append(status)
        old, self._history = self._history, {}
        for radio in status["radios"]:
            points = self._history[radio["name"]] = old.get(radio["name"], deque(maxlen=CHART_SECONDS + 1))
            points.append(Point.of(radio["link"], now))
        beyond = self._beyond(status)
        return Snapshot(
            now,
            status,
            verdict=self._with(doctor.preflight(self._file.read().config, self._statuses), beyond.findings),
            measuring=len(self._statuses) < FEWEST_SAMPLES,
            history={name: list(points) for name, points in self._history.items()},
            air_unchecked=beyond.air_unchecked,
        )
