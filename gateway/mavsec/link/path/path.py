"""One session's records on one radio: their counters, what each end owes the other, and what became of ours."""

from collections import deque
from collections.abc import Container
from dataclasses import dataclass

from mavsec.link.limits import ECHO_INTERVAL, KEEPALIVE, MAX_FLIGHT, NEVER
from mavsec.link.medium.access import Contact
from mavsec.link.medium.framing import Arrival
from mavsec.link.medium.medium import Medium
from mavsec.link.path.counter import ReplayWindow, SendCounter
from mavsec.link.path.rate import Passage, Progress
from mavsec.link.path.record import RECEIPT_SPAN, RECEIPT_TICK, Body, Receipt
from mavsec.link.queue.lanes import Entry

_PATIENCE = 0.5  # the least wait for an acknowledgement before contact counts as lost
_TURNS_MISSED = 2  # where the ends take turns, one lost record can cost a whole turn each way
_LOSSY = 0.3
_EAGER = 5.0  # after a loss, every record has a receipt for this long
_RECEIPT_BYTES = 1500  # else one has for every so many bytes that the radio could send
_REPORT_INTERVAL = 2.0
_OUTAGE = 1.0  # records lost for longer without a break are a fade, which no form of record helps


@dataclass(slots=True)
class Sent:
    """One of our records."""

    counter: int
    timed: bool
    """Its receipt will come at once, and nothing else measures its round trip."""
    copies: list[Entry]
    sealed_at: float
    has_receipt: bool
    size: int = 0
    spread: bool = False
    alone: bool = False
    left_at: float = NEVER
    """When its last byte left the line."""
    done_at: float = NEVER
    """When the radio should have sent it."""
    written: int = 0
    judged: bool = False
    """Its loss has been counted, before any receipt told of it."""


class Path:
    def __init__(self, medium: Medium, now: float) -> None:
        self._medium, self._channel, self._epoch = medium, medium.channel, now
        self.counter, self.window = SendCounter(), ReplayWindow()
        self.heard_at = now
        self.owed_since = NEVER
        """When the peer elicited an acknowledgement that it has not had."""
        self.elicited_at = NEVER
        """When our newest record that elicits one left, until the peer has acknowledged all."""
        self.unacknowledged_since = NEVER
        """Since when we have waited for the peer without getting anywhere."""
        self.retries = 0
        """Since the peer was last heard."""
        self.answered_at = -NEVER
        """When we sealed the newest record that the peer is known to have."""
        self.confirmed_at = NEVER
        """When the peer first acknowledged a record, and so had finished its handshake."""
        self.ping_at = NEVER
        self._receipt_awaited = -1
        self._flight: deque[Sent] = deque(maxlen=MAX_FLIGHT)
        self._delivered = 0
        self._receipt_at = self._report_at = self._eager_until = -NEVER
        self._receipted = -1
        self._receipt_needed = self._came_spread = False
        self._clock_told = False  # until the peer has one receipt, it cannot bound the age of our frames
        self._acks_owed = 0

    def contact(self, now: float) -> Contact:
        if self.unacknowledged_since > now - _PATIENCE:
            return Contact.TWO_WAY
        patience = self._medium.timeout * (
            1 + 3 * self._channel.record_loss if self._medium.timing.radio.duplex else _TURNS_MISSED
        )
        if self.unacknowledged_since > now - patience:
            return Contact.TWO_WAY
        return Contact.UNHEARD if self.heard_at > now - max(patience, 2 * _PATIENCE) else Contact.SILENT

    # Receiving

    def received(self, arrival: Arrival, size: int, missed: int) -> None:
        """The peer's newest record, and the count of those lost before it."""
        if missed or self._receipted < 0:
            self._eager_until = arrival.at + _EAGER
        self._channel.received(arrival, size, missed if arrival.at - self.heard_at < _OUTAGE else min(missed, 1))
        self.heard_at, self.retries = arrival.at, 0
        self._came_spread = arrival.shards is not None

    def elicited(self, at: float, needs_receipt: bool) -> None:
        """Under heavy loss an acknowledgement goes more than once."""
        self.owed_since = min(self.owed_since, at)
        self._receipt_needed |= needs_receipt
        self._acks_owed = 1 + (self._medium.timing.radio.duplex and self._channel.record_loss > 0.4)

    def progressed(self, sealed_at: float, at: float, outstanding: bool) -> None:
        """The peer has acknowledged something new. `outstanding` says that the stream holds more."""
        self.answered_at, self.confirmed_at = max(self.answered_at, sealed_at), min(self.confirmed_at, at)
        if outstanding or self._receipt_awaited > self.counter.acknowledged:
            self.unacknowledged_since = at if self.elicited_at < NEVER else NEVER
        else:
            self.unacknowledged_since = self.elicited_at = NEVER

    def receipt(self, receipt: Receipt, at: float) -> tuple[list[Sent], list[Sent]]:
        """Our records that arrived, and those that were lost or are too old for the receipt to tell."""
        arrived: list[Sent] = []
        lost: list[Sent] = []
        fates, channel = [], self._channel
        self.counter.acknowledged = receipt.counter
        while self._flight and self._flight[0].counter <= receipt.counter:
            sent = self._flight.popleft()
            behind = receipt.counter - sent.counter
            missing = behind > RECEIPT_SPAN or bool(behind and receipt.missing >> behind - 1 & 1)
            (lost if missing else arrived).append(sent)
            if behind <= RECEIPT_SPAN and not sent.judged:
                fates.append((sent, missing))
        self._clock_told = self._clock_told or any(sent.has_receipt for sent in arrived)
        if not arrived or arrived[-1].left_at == NEVER:
            return arrived, lost
        newest, written = arrived[-1], self._medium.pacer.written
        if newest.timed:
            channel.round_trip.observe(at - newest.left_at)
        self._delivered += sum(sent.size for sent in arrived)
        if not self._medium.fixed:
            passage = Passage(newest.size, newest.left_at, receipt.ticks * RECEIPT_TICK, newest.spread)
            progress = Progress(newest.written, self._delivered, newest.counter)
            channel.rate.observe(passage, progress, channel.record_loss, written, at)
        if not channel.rate.queued:
            for sent, missing in fates if channel.record_loss > _LOSSY else ():
                channel.breaks.record(sent.alone, missing, at)
            self._learn(fates, faded=bool(lost) and receipt.counter - lost[0].counter > RECEIPT_SPAN)
        channel.learned(at)
        return arrived, lost

    def unacknowledged(self, sealed_at: Container[float], at: float) -> None:
        """The peer has had its turn, and lacks these records' data. If it got none since, no receipt will say so."""
        channel = self._channel
        for sent in self._flight:
            if sent.sealed_at in sealed_at and not (sent.judged or channel.loss.spreads):
                sent.judged = True
                channel.fate(sent.size, sent.spread, lost=True)
        channel.learned(at)

    def _learn(self, fates: list[tuple[Sent, bool]], faded: bool) -> None:
        run: list[Sent] = []
        for sent, missing in fates:
            if missing:
                run.append(sent)
                continue
            for each in run[-3:] if run and (faded or sent.left_at - run[0].left_at > _OUTAGE) else run:
                self._channel.fate(each.size, each.spread, lost=True)
            self._channel.fate(sent.size, sent.spread, lost=False)
            run, faded = [], False

    # Sending

    @property
    def keepalive_at(self) -> float:
        if self.elicited_at < NEVER:
            return self.ping_at
        return min(self.ping_at, self.heard_at + KEEPALIVE * (1 if self._medium.leads else 1.2))

    def add_receipt(self, body: Body, thrifty: bool, now: float) -> None:
        """On a clean channel the stream's acknowledgement says enough, so most records go without."""
        fresh, radio = self.window.highest > self._receipted, self._medium.timing.radio
        interval = ECHO_INTERVAL if thrifty else 0.0 if radio.duplex else min(_RECEIPT_BYTES / radio.rate, 2.0)
        due = not self._clock_told or (fresh and (self._receipt_needed or now >= self._receipt_at + interval))
        if not (due or (now < self._eager_until and (fresh or self.owed_since < NEVER or radio.duplex))):
            return
        ticks = int(max(self.heard_at - self._epoch, 0) / RECEIPT_TICK) + 1
        body.receipt = Receipt(self.window.highest, ticks, self.window.missing(RECEIPT_SPAN))
        self._receipted, self._receipt_at, self._receipt_needed = self.window.highest, now, False
        if self._came_spread:
            body.shard_loss, self._eager_until = self._channel.shard_loss, now + _EAGER
        rate = self._channel.arrival_rate
        if rate and now >= self._report_at + _REPORT_INTERVAL * (10 if rate == self._medium.timing.stated.rate else 1):
            body.arrival_rate, self._report_at = rate, now

    def sealed(self, sent: Sent, needs_receipt: bool, now: float) -> None:
        self._flight.append(sent)
        self._receipt_awaited = sent.counter if needs_receipt else self._receipt_awaited
        self._acks_owed -= 1
        self.owed_since = now if self._acks_owed > 0 else NEVER

    def left(self, until: float) -> None:
        """A record that elicits an acknowledgement is on its way."""
        self.elicited_at, self.ping_at = until, NEVER
        self.unacknowledged_since = min(self.unacknowledged_since, until)
