"""The limits of a link that is fit to fly, and the measurements against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple, Self

from mavsec.control import Report
from mavsec.control.report import FlowReport, LinkReport
from mavsec.doctor.paths import in_use

WINDOW = 10.0
"""Seconds for which every margin must hold."""
LONGEST_ROUND_TRIP = 1.0  # QGroundControl gives a command 1.2 s
LONGEST_SILENCE = 3.0  # it reports a link lost after 3.5 s
LONGEST_QUEUE = 1.0
MOST_LOAD = 0.9  # flow control holds an autopilot at 70 to 85%
MOST_LOSS = 0.25


@dataclass(frozen=True)
class Margin:
    name: str
    subject: str
    measured: float | None
    """None if there was nothing to measure."""
    limit: float
    """The most that passes."""
    unit: Literal["s", "%", ""]
    ok: bool


class LinkMargins(NamedTuple):
    time_not_up: Margin
    reconnections: Margin
    round_trip: Margin
    queue_delay: Margin
    load: Margin
    far_load: Margin
    loss_sent: Margin
    loss_received: Margin

    @classmethod
    def of(cls, name: str, links: Sequence[LinkReport]) -> Self:
        up = [link for link in links if link["state"] == "up"]
        return cls(
            _margin("time not up", name, 100 * (1 - len(up) / len(links)), 0, "%"),
            _margin("reconnections", name, abs(links[-1]["handshakes"] - links[0]["handshakes"]), 0, ""),
            _margin("round trip", name, _worst([link["round_trip"] for link in up]), LONGEST_ROUND_TRIP, "s"),
            _margin("queue delay", name, _worst([link["queue_delay"] for link in up]), LONGEST_QUEUE, "s"),
            _margin("load", name, _percent([link["utilisation"] for link in up]), 100 * MOST_LOAD, "%"),
            _margin("load, far end", name, _percent([link["far_utilisation"] for link in up]), 100 * MOST_LOAD, "%"),
            _margin("loss, sent", name, _percent([loss_sent(link) for link in up]), 100 * MOST_LOSS, "%"),
            _margin("loss, received", name, _percent([loss_received(link) for link in up]), 100 * MOST_LOSS, "%"),
        )


def loss_sent(link: LinkReport) -> float:
    return _loss(link["sent"], link["remote_quality"])


def loss_received(link: LinkReport) -> float:
    return _loss(link["received"], link["quality"])


def _loss(flow: FlowReport, quality: float | None) -> float:
    """Of packets or of records, whichever is worse. A link that repairs its records is no farther from its edge."""
    return max(flow["loss"], 0 if quality is None else 1 - quality)


def measure(statuses: Sequence[Report]) -> list[Margin]:
    if not statuses:
        return []
    names = [radio["name"] for radio in in_use(statuses[-1])]
    links = [LinkMargins.of(name, [link for _, link in history(name, statuses)]) for name in names]
    return [*(margin for each in links for margin in each), *silences(statuses)]


def history(radio: str, statuses: Sequence[Report]) -> list[tuple[float, LinkReport]]:
    """One radio's link in each status, with the gateway's uptime."""
    return [
        (status["uptime"], each["link"]) for status in statuses for each in status["radios"] if each["name"] == radio
    ]


def silences(statuses: Sequence[Report]) -> list[Margin]:
    return [
        _margin("longest silence", subject, _worst([age(status) for status in statuses]), LONGEST_SILENCE, "s")
        for subject, age in (("autopilot", autopilot_age), ("ground station", station_age))
    ]


def autopilot_age(status: Report) -> float | None:
    """Seconds since any autopilot's heartbeat."""
    return min((vehicle["age"] for vehicle in status["vehicles"]), default=None)


def station_age(status: Report) -> float | None:
    """Seconds since any ground station was heard."""
    ports = (*status["radios"], *status["endpoints"])
    return min((seen["age"] for port in ports for seen in port["seen"] if seen["kind"] == "station"), default=None)


def is_silent(age: float | None) -> bool:
    return age is None or age > LONGEST_SILENCE


def _margin(name: str, subject: str, measured: float | None, limit: float, unit: Literal["s", "%", ""]) -> Margin:
    return Margin(name, subject, measured, limit, unit, measured is not None and measured <= limit)


def _worst(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return max(known) if known and len(known) == len(values) else None


def _percent(shares: Sequence[float]) -> float | None:
    return 100 * fmean(shares) if shares else None
