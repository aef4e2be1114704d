"""What each air end last said of itself.

A question costs air time. So the page asks by itself only while someone looks at a verdict and nothing is armed, or to
learn that a fault has gone.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mavsec.control import ControlError, Report
from mavsec.control.guard import endangered
from mavsec.doctor import Finding, far
from mavsec.doctor.examine import has_fault
from mavsec.errors import MavsecError
from mavsec.management.status import FarStatus
from mavsec.web.air.peers import Peer, linked

SHORTEST_PERIOD = 10.0
_ANSWER_BYTES, _SHARE_OF_LINK = 500, 0.01
_LASTS = 3
"""Periods for which an answer without a fault vouches for the air end."""
_ATTENTION = 5.0
_PATIENCE = 10.0
_SEEN_FROM_HERE = frozenset(
    {"settling", "unsteady", "lossy", "slow", "weak_signal", "no_ground_station"}
    | {"lost_vehicle", "gone_vehicle", "low_battery", "old_battery"}
)
"""This end judges these itself, and from newer figures."""


@dataclass(frozen=True)
class Answer:
    time: float
    session: tuple[int, int]
    status: FarStatus | None
    """None if the question failed."""
    findings: list[Finding]


class AirWatch:
    def __init__(self, config: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._config, self._clock = config, clock
        self._wanted = -math.inf
        self._asked: dict[int, float] = {}
        self.answers: dict[int, Answer] = {}
        """By node id."""
        self.details: dict[int, Answer] = {}
        """The same, of the last question that a person asked. These hold the log too."""

    def want(self) -> None:
        self._wanted = self._clock()

    def wait(self, status: Report | None) -> bool:
        """For a program, which asks for a verdict only once. Returns whether it had to wait for `follow`."""
        end, waited = self._clock() + _PATIENCE, False
        self.want()
        while status and self._clock() < end and any(self._is_due(peer, status) for peer in linked(status)):
            self.want()
            time.sleep(0.1)
            waited = True
        return waited

    def follow(self, status: Report | None) -> None:
        """Call about once a second, from a thread that may block."""
        for peer in linked(status):
            if status and self._is_due(peer, status):
                with suppress(MavsecError):
                    self.ask(peer, events=False)

    def ask(self, peer: Peer, events: bool = True) -> FarStatus:
        self._asked[peer.id] = self._clock()
        try:
            end = peer.end(self._config)
            end.require_answer(_PATIENCE + 4 * (peer.radio["link"]["round_trip"] or 0))
            status = end.status(events)
        except MavsecError as error:
            code: str = error.code if isinstance(error, ControlError) else "invalid"
            findings = [] if code == "no_link" else [far.unjudged(peer.name, code, str(error))]
            if not ((last := self._valid(peer)) and last.status and has_fault(_news(last))):
                self.answers[peer.id] = Answer(self._clock(), peer.session, None, findings)
            raise
        answer = Answer(self._clock(), peer.session, status, list(far.check(status, peer.ground_epoch)))
        self.answers[peer.id] = answer
        if events:
            self.details[peer.id] = answer
        return status

    def findings(self, status: Report) -> list[Finding]:
        return [finding for peer in linked(status) if (answer := self._valid(peer)) for finding in _news(answer)]

    def unchecked(self, status: Report | None) -> bool:
        return not all((answer := self._valid(peer)) and answer.status for peer in linked(status))

    def _is_due(self, peer: Peer, status: Report) -> bool:
        answer, now = self._valid(peer), self._clock()
        if answer and now - max(answer.time, self._asked[peer.id]) < _period(peer):
            return False
        flying = endangered(status["guards"], radios=[peer.radio["device"]])
        return bool(answer and has_fault(_news(answer))) or (now - self._wanted < _ATTENTION and not flying)

    def _valid(self, peer: Peer) -> Answer | None:
        """A fault holds until the air end takes it back."""
        answer = self.answers.get(peer.id)
        if answer is None or answer.session != peer.session:
            return None
        return answer if has_fault(_news(answer)) or self._clock() - answer.time < _LASTS * _period(peer) else None


def _news(answer: Answer) -> list[Finding]:
    return [finding for finding in answer.findings if finding.code not in _SEEN_FROM_HERE]


def _period(peer: Peer) -> float:
    capacity = peer.radio["line_capacity"] * (peer.radio["duty_cycle"] or 1)
    return max(SHORTEST_PERIOD, _ANSWER_BYTES / (_SHARE_OF_LINK * capacity))
