"""Turn-taking, for radios on which two packets at once destroy each other.

    we send a turn ---- that elicits an answer ---> AWAITING --- no answer in time: we may send again
                   `--- that does not ------------> YIELDED
    bytes arrive ---------------------------------> LISTENING -- silence stands for a lost end of turn
    the peer's turn ends -- and elicits an answer > INVITED ---- we send at once
                        |-- and does not ---------> OFFERED
                        `-- and overlapped ours --> CROSSED

From YIELDED, OFFERED and CROSSED the ends have alternate starting slots, far enough apart for one to hear the other.
Soon those end, and either may start at any time: an idle link is silent, and answers at once.

An end that hears nothing goes on sending, and leaves a gap after each turn. An end that hears the other and is not
heard sends only in those gaps, since its packets would still destroy the direction that works.

Delays that the profile cannot know (USB adapters, a busy host, a cipher on a device, a repeater) are learned.
"""

from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from statistics import median

from mavsec.link.limits import NEVER
from mavsec.link.medium.access import Contact
from mavsec.link.medium.framing import Arrival
from mavsec.link.medium.timing import Timing
from mavsec.link.path.loss import Loss

_SLACK = 0.003  # for scheduling
FIRST_JITTER = 0.02  # a USB adapter hands bytes over every 16 ms
_MAX_JITTER, _MAX_RESPONSE = 0.3, 1.2
_SLOTS = 8
_SLOTTED_TIME = 1.2  # on a slow radio, waiting for a slot would cost a command more than a collision
_MAX_BACKOFF = 0.4
_GAP_BYTES, _GAP_TIME = (108, 288), 0.05  # what fits in the gap that an end leaves when it hears nothing
_TURN_OVER_GAP, _LONGEST_LONE_TURN = 6, 1.0
_UNHEARD_RETRY = 1.0
_GROUND_TURN = 0.4  # of the air's, whose position ages meanwhile


class State(Enum):
    AWAITING = auto()
    YIELDED = auto()
    LISTENING = auto()
    INVITED = auto()
    OFFERED = auto()
    CROSSED = auto()


class Turns:
    def __init__(self, timing: Timing, loss: Loss, leads: bool, chance: Callable[[], float]) -> None:
        self._timing, self._loss, self._leads, self._chance = timing, loss, leads, chance
        self.state = State.YIELDED
        self._heard_at = self._tail_until = self._busy_since = self._sent_until = -NEVER
        self._peer_finished = False  # the last bytes heard ended a turn
        self._jitter = FIRST_JITTER  # between the bytes of one record
        self._response = FIRST_JITTER  # before an answer
        self._delays = deque([FIRST_JITTER], maxlen=9)
        self._dice = 0.0

    @property
    def timeout(self) -> float:
        timing = self._timing
        record = timing.radio.send_time(self._loss.line_size(self._loss.record_size))
        return timing.cycle + 2 * record + 2 * self._response

    @property
    def wait(self) -> float:
        return 0.0

    def addressed(self, now: float) -> None:
        """Silence shows where such a message ends."""

    @property
    def _silence(self) -> float:
        """So long a pause is not a few lost packets within a turn."""
        share = self._loss.worst
        packets = 1.5 + (share > 0.002) + (share > 0.03) + (share > 0.12) + 12 * max(share - 0.25, 0)
        return packets * self._timing.packet_time + max(self._jitter, self._timing.flush) + _SLACK

    @property
    def _gap_size(self) -> int:
        timing = self._timing
        return min(max(int(timing.radio.rate * _GAP_TIME), _GAP_BYTES[0]), _GAP_BYTES[1], timing.max_turn)

    def heard(self, now: float) -> None:
        timing = self._timing
        if self._peer_finished and now <= self._tail_until + min(timing.packet_time / 2 + self._jitter, timing.hop):
            return  # the last shards of a record that is already in
        if self.state is State.AWAITING and now > self._sent_until:
            self._delays.append(min(max(now - self._sent_until - timing.trail - timing.hop, 0.0), _MAX_RESPONSE))
            self._response = median(self._delays)  # the long ones are mostly the peer's own timeouts
        if self._peer_finished or now - self._heard_at > self._silence or self._heard_at < self._sent_until < now:
            self._busy_since = now
        self._heard_at, self._peer_finished = now, False
        if now > self._sent_until:
            self.state = State.LISTENING

    def received(self, arrival: Arrival, ends_turn: bool, elicits: bool) -> None:
        shards = arrival.shards
        if not shards:
            self._jitter = max(self._jitter * 0.97, min(arrival.pause - self._timing.packet_time, _MAX_JITTER))
        if not ends_turn or (not shards and arrival.at < self._heard_at):
            return
        self._peer_finished = True
        if shards and shards.to_come:
            self._tail_until = arrival.at + shards.to_come * self._timing.packet_time
            self._heard_at = max(self._heard_at, self._tail_until)
        if self._heard_at > self._sent_until:
            crossed = self._busy_since < self._sent_until + self._timing.least_hop / 2
            self.state = State.CROSSED if crossed else State.INVITED if elicits else State.OFFERED

    def sent(self, until: float, elicits: bool) -> None:
        self.state = State.AWAITING if elicits else State.YIELDED
        self._sent_until, self._dice = until, self._chance()

    def start(self, wanted: float, retries: int, contact: Contact) -> float:
        timing = self._timing
        theirs = self._sent_until + timing.trail  # when the peer has all of our turn
        if self._heard_at > -NEVER and not self._peer_finished:
            # Noise, or a stranger on the channel, holds us back for two turns at the most.
            pause = self._silence + (0 if self._leads or self._busy_since > self._sent_until else timing.hop + _SLACK)
            longest = timing.cycle if contact is Contact.SILENT else max(timing.cycle, _LONGEST_LONE_TURN * 0.7)
            wanted = max(wanted, min(self._heard_at + pause, self._busy_since + 2 * longest))
        match self.state:
            case State.AWAITING:
                return max(wanted, theirs + self._patience(retries, contact))
            case State.YIELDED:
                return self._slot(wanted, theirs, first=False)
            case State.LISTENING | State.INVITED:
                return max(wanted, self._heard_at)
            case State.OFFERED:
                return self._slot(wanted, self._heard_at, first=True)
            case State.CROSSED:
                return self._slot(wanted, max(theirs, self._heard_at), first=self._leads)

    def _patience(self, retries: int, contact: Contact) -> float:
        """How long the peer has to begin its answer. Retries come later and later, at random times."""
        timing = self._timing
        timeout = max(self._silence, timing.answer_hold + _SLACK) + timing.hop + 2 * self._response
        timeout += 0 if self._leads else timing.hop + _SLACK
        if contact is Contact.UNHEARD:
            return timeout + _UNHEARD_RETRY * (0.5 + self._dice / 2)
        if contact is Contact.SILENT:
            return timeout + timing.radio.send_time(self._gap_size) + 2 * timing.hop * self._dice
        failures = min(max(retries - self._loss.grace, 0), 20)
        backoff = min(timeout * (1.5**failures - 1), _MAX_BACKOFF) + 2 * timing.hop * bool(retries)
        return timeout + backoff * (0.5 * bool(failures) + self._dice)

    def _slot(self, wanted: float, anchor: float, first: bool) -> float:
        window = self._timing.hop / 4 + 2 * _SLACK
        slot = self._timing.hop + _SLACK + min(self._response, self._timing.hop + FIRST_JITTER) + window
        slots = max(1, min(_SLOTS, int(_SLOTTED_TIME / slot)))
        for number in range(0 if first else 1, slots, 2):
            opens = anchor + number * slot
            if wanted <= opens + window:
                return max(wanted, opens)
        return max(wanted, anchor + slots * slot)

    def turn_size(self, contact: Contact) -> int:
        timing = self._timing
        if contact is Contact.UNHEARD:
            return self._gap_size
        gap = self._patience(0, contact) if contact is Contact.SILENT else self._response
        usual = timing.max_turn if self._leads else max(timing.max_record, int(timing.max_turn * _GROUND_TURN))
        return max(usual, int(timing.radio.rate * min(_TURN_OVER_GAP * gap, _LONGEST_LONE_TURN) * (gap > 0.05)))

    def interrupted(self, began: float, now: float) -> bool:
        return not self._leads and began < self._busy_since <= self._heard_at and now - self._heard_at < self._silence

    def answer_at(self, owed_since: float) -> float:
        return owed_since

    def retry_at(self, elicited_at: float, retries: int) -> float:
        """`start` adds the wait for the answer. With nothing else to send, a long silence needs few retries.

        Those come at random times, since two ends whose heartbeats fall together would else collide for ever.
        """
        return elicited_at + _MAX_BACKOFF * (0.3 + self._dice) * (retries > self._loss.grace + 4)

    def settled(self, ack_at: float) -> float:
        return self._busy_since - self._timing.least_hop / 2  # a turn that crossed ours knows nothing of it
