"""The links, as management sees them."""

import logging
import math
from collections import deque
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

from mavsec.link import Link
from mavsec.link.status import Correspondent
from mavsec.management.allowance import Allowance

log = logging.getLogger(__name__)

MOST_WAITING = 16_384
"""Messages that wait for one session, which is several of the largest replies. Only a peer that floods causes more."""
_AHEAD = 512
"""Bytes that may wait in a link, where the allowance no longer holds them back."""
_PAUSE = 0.02


@dataclass(frozen=True)
class Peer:
    """The other end of one session, as the handshake proved it."""

    session: int
    """Never used twice."""
    device: str
    node_id: int
    name: str
    up: bool = True
    update_only: bool = False
    """The session is not under the fleet's pre-shared key, so it may carry an update and nothing else."""
    armed: bool = False
    """An armed vehicle depends on the links with it."""
    flying: bool = False
    """An armed vehicle depends on its radio, which it may share."""


class Pipes(Protocol):
    @property
    def peers(self) -> Sequence[Peer]: ...
    @property
    def armed(self) -> bool: ...
    def now(self) -> float: ...
    def send(self, session: int, message: bytes) -> None:
        """It arrives in order, or the session carries no more."""


@dataclass
class _Session:
    number: int
    link: Link
    allowance: Allowance
    flying: bool = False
    waiting: deque[bytes] = field(default_factory=deque)
    flooded: bool = False


class Sessions:
    """Numbers the links' sessions, and feeds each as it has room. For the links' thread; any may read `peers`."""

    def __init__(self) -> None:
        self.peers: tuple[Peer, ...] = ()
        self._numbers = count(1)
        self._open: dict[Correspondent, _Session] = {}

    def follow(
        self,
        links: Iterable[tuple[str, Link, bool]],
        names: Mapping[int, str],
        now: float,
        armed: Container[int] = (),
        flying: Container[str] = (),
    ) -> None:
        """Takes each link with its device, and whether it is up. `armed` holds node ids, and `flying` devices."""
        known, self._open, peers = self._open, {}, []
        for device, link, up in links:
            if other := link.correspondent:
                session = self._open[other] = known.get(other) or _Session(next(self._numbers), link, Allowance(now))
                node_id = other.certificate.node_id
                name = names.get(node_id, other.certificate.fingerprint)
                session.flying = device in flying
                peers.append(
                    Peer(session.number, device, node_id, name, up, other.update_only, node_id in armed, session.flying)
                )
        self.peers = tuple(peers)

    def number_of(self, other: Correspondent) -> int:
        return self._open[other].number

    def send(self, number: int, message: bytes) -> None:
        for session in self._open.values():
            if session.number == number and not session.flooded:
                session.waiting.append(message)
                if len(session.waiting) > MOST_WAITING:
                    log.warning("a peer floods this gateway with requests, and gets no answer until it links anew")
                    session.waiting.clear()
                    session.flooded = True

    def feed(self, now: float) -> float:
        """Gives the links what they may take now, and returns when to call again. Poll them afterwards."""
        due = math.inf
        for other, session in self._open.items():
            link, allowance, waiting = session.link, session.allowance, session.waiting
            if not waiting or link.correspondent is not other:
                continue
            if not other.update_only and allowance.is_stale(now):
                allowance.judge(link.status(now), session.flying, now)
            while waiting and link.management_backlog < _AHEAD and (other.update_only or allowance.free_at(now) <= now):
                link.manage(message := waiting.popleft())
                allowance.spend(0 if other.update_only else len(message))
            if waiting:
                due = min(due, max(allowance.free_at(now), now + _PAUSE), now + 1.0)
        return due
