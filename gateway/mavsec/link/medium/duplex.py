"""Access for radios that share the channel out themselves: send at any time, and judge loss by the round trip."""

from mavsec.link.limits import ACK_RECORD
from mavsec.link.medium.access import Contact
from mavsec.link.medium.framing import Arrival
from mavsec.link.medium.timing import Timing
from mavsec.link.path.round_trip import RoundTrip

_MAX_BACKOFF = 0.5
_FIRST_TIMEOUT = 1.0


class Duplex:
    def __init__(self, timing: Timing, round_trip: RoundTrip) -> None:
        self._timing, self._round_trip = timing, round_trip

    @property
    def _ack_delay(self) -> float:
        timing = self._timing
        return max(timing.linger, timing.radio.send_time(ACK_RECORD))

    @property
    def timeout(self) -> float:
        timing, trip = self._timing, self._round_trip
        if trip.mean is None:
            return max(_FIRST_TIMEOUT, 2 * timing.trail + timing.radio.send_time(timing.max_record) + self._ack_delay)
        return max(trip.mean + 3 * trip.deviation, 2 * timing.radio.latency) + self._ack_delay + 0.02

    @property
    def wait(self) -> float:
        return 0.0

    def addressed(self, now: float) -> None:
        """We may send at any time."""

    def heard(self, now: float) -> None:
        """What the peer sends does not hold us back."""

    def received(self, arrival: Arrival, ends_turn: bool, elicits: bool) -> None:
        """Nor do its turns."""

    def start(self, wanted: float, retries: int, contact: Contact) -> float:
        return wanted

    def turn_size(self, contact: Contact) -> int:
        return self._timing.max_turn

    def interrupted(self, began: float, now: float) -> bool:
        return False

    def sent(self, until: float, elicits: bool) -> None:
        """The pacer alone spaces our records."""

    def answer_at(self, owed_since: float) -> float:
        return owed_since + self._ack_delay

    def retry_at(self, elicited_at: float, retries: int) -> float:
        timeout = self.timeout
        return elicited_at + min(timeout * 1.5 ** min(retries, 20), max(timeout, _MAX_BACKOFF))

    def settled(self, ack_at: float) -> float:
        return ack_at - self.timeout
