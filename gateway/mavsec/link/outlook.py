"""How a session stands at one moment, which decides the service that its frames take.

While acknowledgements come in time, all goes through the stream, which compresses best. When they do not, the stream
is left to be repaired, and new frames go in datagrams.
"""

from typing import NamedTuple

from mavsec.link.limits import STREAM_WINDOW
from mavsec.link.medium.access import Contact
from mavsec.link.medium.medium import Medium
from mavsec.link.path.record import Feature
from mavsec.link.session.outbox import LOSSY, Weather
from mavsec.link.session.session import Session

THRIFT = 1.25
"""Short of air time, data waits this long for an acknowledgement that it did not elicit."""

_LEAST_STALL = 1.0
_BLOCKED_TIMEOUT = 0.7  # a radio's full buffer makes the timeout many seconds, too long to wait behind a gap
_ASSUMED_LOSS, _FEARED_LOSS = 0.3, 0.75  # with no word from the peer; the latter where there is room for it


class Outlook(NamedTuple):
    contact: Contact
    weather: Weather
    streams: bool
    """New frames may enter the stream, where nothing can overtake or replace them."""
    datagrams: bool
    """The session has them."""
    repairs: bool
    """Stream data is worth sending."""
    lavish: bool
    """Any amount of care costs nothing, since little is sent or none of it arrives."""

    @property
    def lossy(self) -> bool:
        return self.datagrams and self.weather.loss >= LOSSY


def assess(session: Session, medium: Medium, now: float) -> Outlook:
    path, timing, loss = session.path, medium.timing, medium.channel.record_loss
    contact, timeout = path.contact(now), medium.timeout
    if timeout > _BLOCKED_TIMEOUT and session.outgoing.blocked and timing.radio.duplex:
        timeout = _BLOCKED_TIMEOUT
    if medium.duty and not medium.duty.plentiful(now):
        timeout += THRIFT
    two_way = contact is Contact.TWO_WAY
    spare = medium.has_room(now) and not session.queue.pressure.backlogged
    lavish = medium.is_light(now) or (contact is Contact.UNHEARD and timing.radio.duplex)
    assumed = 0.0 if two_way else _FEARED_LOSS if lavish else _ASSUMED_LOSS
    weather = Weather(max(loss, assumed), timeout, spare)
    outstanding = session.outgoing.outstanding
    if session.version == 1:
        window = min(STREAM_WINDOW[1] * 3 // 4, timing.radio.rate * (2 * timing.cycle + 0.2))
        streams = path.retries <= medium.channel.loss.grace + 1 and outstanding < window
        return Outlook(contact, weather, streams, False, True, lavish)
    stall = max(_LEAST_STALL, (2 + 2 * loss) * timeout)
    flowing = session.outbox.oldest > now - stall and outstanding < session.outgoing.window * 3 // 4
    streams = two_way and flowing and not medium.channel.hopeless and Feature.CODEC in session.features
    return Outlook(contact, weather, streams, True, two_way, lavish)
