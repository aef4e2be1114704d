"""When a new handshake may replace the running session.

A hello under the peer's own certificate comes from the peer after a restart, from a twin, or from a recording. So the
peer is pinged, and gives way only if it does not answer. Another node must wait for a long silence, and never takes
the place of a vehicle that was last seen armed. A session that is only for an update gives way to a link at once.
"""

import hmac

from mavsec.keys import Certificate
from mavsec.link.handshake.messages import CHALLENGE_SIZE, ECHO_SIZE
from mavsec.link.limits import HOLD_PEER, NEVER, STALL
from mavsec.link.medium.medium import Medium
from mavsec.link.session.session import Session

_LEAST_WAIT = 0.3
_TWIN_MEMORY = 10.0


class Incumbent:
    def __init__(self, session: Session, medium: Medium) -> None:
        self.session, self._medium = session, medium
        self._pinged_at = -NEVER

    def challenge(self, entropy: bytes) -> bytes:
        """By this the peer can tell our hellos from a twin's."""
        return entropy[:ECHO_SIZE] + self.session.records.tag(entropy[:ECHO_SIZE])[: CHALLENGE_SIZE - ECHO_SIZE]

    def made(self, challenge: bytes) -> bool:
        return hmac.compare_digest(challenge, self.challenge(challenge))

    def is_peer(self, certificate: Certificate) -> bool:
        return certificate.node_id == self.session.peer.node_id

    def ping(self, now: float) -> None:
        path = self.session.path
        if path.answered_at >= self._pinged_at:
            self._pinged_at = path.ping_at = now

    def answered_since(self, at: float) -> bool:
        """Whether it has acknowledged a record sent after that time, which no recording can."""
        return self.session.path.answered_at >= at

    def has_twin(self, now: float) -> None:
        self.session.twin_until, self.session.path.ping_at = now + _TWIN_MEMORY, now

    def yields_at(self, certificate: Certificate, now: float) -> float:
        session, medium = self.session, self._medium
        if not self.is_peer(certificate):
            return NEVER if session.delivery.armed else session.path.heard_at + HOLD_PEER
        if self.answered_since(self._pinged_at):
            return NEVER
        wait = max(medium.timeout, _LEAST_WAIT)
        return min(self._pinged_at, session.path.unacknowledged_since) + (
            max(wait, STALL) if now < session.twin_until else wait
        )
