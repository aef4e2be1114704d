"""A session's turns: the size and form of each record, and where the turn ends."""

from dataclasses import dataclass

from mavsec.link.context import Context
from mavsec.link.limits import MAX_RECORD, MIN_RECORD, RECORD_OVERHEAD
from mavsec.link.medium import framing
from mavsec.link.medium.access import Contact
from mavsec.link.medium.medium import Form, Medium
from mavsec.link.outlook import Outlook, assess
from mavsec.link.packer import Load, Packer, Room
from mavsec.link.path.record import MAX_ACK_RANGES, Body, Feature
from mavsec.link.queue.queue import Need
from mavsec.link.schedule import Schedule
from mavsec.link.session.session import Session

_LEAST_BLOCK = 150  # small records share a block's overhead
_STRETCH = 24
_SHRINK, _LEAST_MASKED = 280, 128  # bytes less for all records lost, and the least
_CROWDED = 0.45
_TRICKLE = 200.0  # bytes a second into a radio that sends nothing
_DATAGRAM_SIZE = 0.7  # over that of its frames, with room to spare
_STUFFED_SHARE = 0.7  # of its rate, that a SiK has left when it cuts packets at what it takes for frames


@dataclass
class Turn:
    began: float
    left: int
    """Bytes on the line."""
    fixed: bool
    retry: bool
    elicits: bool


@dataclass
class Record:
    """Ready to be sealed."""

    body: Body
    plaintext: bytes
    form: Form
    pad: bool
    load: Load


class Sender:
    def __init__(self, context: Context, medium: Medium, session: Session) -> None:
        self._context, self._medium, self.session = context, medium, session
        self._packer = Packer(context, medium, session)
        self.schedule = Schedule(medium, session, self._packer)
        self.outlook = assess(session, medium, context.now)
        self._filler = 0

    def look(self) -> Outlook:
        """Call before each decision."""
        session, medium, now = self.session, self._medium, self._context.now
        self.outlook = outlook = assess(session, medium, now)
        rate, stated = medium.channel.rate, medium.timing.stated
        most = rate.value
        if stated.slotted and not stated.capped:  # the peer's radio lends its time only by packets, which may be lost
            lent = max(1 - 2 * outlook.weather.loss, 0.0) if outlook.repairs else 0.0
            most = stated.assured_rate * (1 + lent if outlook.datagrams else _STUFFED_SHARE)
            most = rate.value if outlook.streams and outlook.datagrams and not outlook.lossy else most
        if medium.holds_back(outlook.contact is not Contact.TWO_WAY, session.path.answered_at, now):
            most = min(most, _TRICKLE)
        medium.pacer.throttle(rate.throttle(now) * min(most / rate.value, 1.0), now)
        if outlook.streams and outlook.datagrams and stated.duplex and not medium.duty and not medium.fixed:
            self._filler += rate.probe_size(now)
        return outlook

    def wanted(self) -> float:
        now = self._context.now
        return now if self._filler else self.schedule.wanted(self.outlook, now)

    def begin(self) -> Turn:
        session, medium, now, outlook = self.session, self._medium, self._context.now, self.outlook
        if outlook.datagrams and not outlook.repairs and not medium.timing.radio.duplex and not medium.shared(now):
            lately = self._context.counters.lately(now)
            load = (lately.offered_bytes + lately.offered_other_bytes) / lately.time * _DATAGRAM_SIZE
            medium.channel.loss.guess(load / medium.timing.radio.rate)
        session.queue.crowded = medium.load(now) > _CROWDED or session.queue.pressure.backlogged
        retry, fixed = self.schedule.begin(outlook, now), medium.fixed
        size = fixed.records * fixed.record_size if fixed else self.schedule.turn_size(outlook)
        elicits = retry or session.announcing or now >= session.path.keepalive_at or bool(self._filler)
        elicits |= medium.seated is not None  # which calls the vehicle
        return Turn(now, size, fixed is not None, retry, elicits)

    def record(self, turn: Turn) -> Record:
        session, medium, now = self.session, self._medium, self._context.now
        form = self._form()
        size = self._size(turn, form)
        body = self._acknowledgements(size, form)
        overhead = len(body.encode(session.version))
        usual = self._plaintext(size, form) - overhead
        load = self._packer.fill(body, self._room(turn, size, usual, overhead, form), self.outlook)
        turn.elicits |= bool(body.datagram) or (bool(body.data) and self.schedule.elicits(now))

        filled = usual + overhead if turn.fixed or self._filler else 0
        content = len(body.data) + len(body.datagram) + overhead + RECORD_OVERHEAD - 3
        used = size if filled else medium.channel.loss.line_size(content)
        turn.left, self._filler = turn.left - used, max(self._filler - used, 0)
        body.ends_turn, body.elicits = self._ends(turn, used), turn.elicits
        more = self._has_data()
        if body.ends_turn:
            self.schedule.ended(more and medium.timing.radio.duplex)
        pad = turn.fixed or (body.ends_turn and not (medium.timing.radio.duplex and more))
        return Record(body, body.encode(session.version, filled), form, pad, load)

    def _form(self) -> Form:
        medium, outlook, now = self._medium, self.outlook, self._context.now
        if medium.timing.stated.reads_mavlink and outlook.datagrams:
            alone = not medium.fixed and medium.channel.breaks.wanted(outlook.weather.loss, outlook.lavish, now)
            return Form.ALONE if alone else Form.MASKED
        return Form.SHARDS if medium.channel.loss.spreads else Form.STUFFED

    def _size(self, turn: Turn, form: Form) -> int:
        medium, channel = self._medium, self._medium.channel
        if medium.fixed:
            return medium.fixed.record_size
        size = channel.record_size
        if not medium.timing.radio.duplex:
            rest = self.session.outgoing.unsent + RECORD_OVERHEAD if self.outlook.repairs else 0
            size = channel.loss.size_within(max(turn.left, channel.loss.line_size(min(rest + _STRETCH, size))))
        if form.masked:  # the radio cuts its packets where it likes, and seldom within a short record
            size = min(size, max(int(framing.MAX_MASKED - _SHRINK * self.outlook.weather.loss), _LEAST_MASKED))
        if self.session.queue.pressure.swamped:
            size = min(size, medium.timing.brisk_record)
        return min(size, max(medium.duty.affordable(self._context.now), MIN_RECORD)) if medium.duty else size

    def _acknowledgements(self, size: int, form: Form) -> Body:
        session, now, body = self.session, self._context.now, Body()
        busy = self._has_data()
        if Feature.CODEC in session.features:
            body.ack = session.incoming.ack(min(MAX_ACK_RANGES, max(1, size // 40) if busy else size // 12))
        if session.version > 1:
            hurried = session.queue.has_orders and not self._medium.timing.radio.duplex
            session.path.add_receipt(body, hurried or self._medium.duty is not None, now)
            body.twin = now < session.twin_until
            body.setup = self._context.setup(session.slot) if session.announcing else None
        return body

    def _plaintext(self, size: int, form: Form) -> int:
        header = self.session.path.counter.header_size(self.session.slot)
        return self.session.records.keys.sending.capacity(self._medium.capacity(size, form) - header)

    def _room(self, turn: Turn, size: int, usual: int, overhead: int, form: Form) -> Room:
        least, allowed = self._least()
        if turn.left < self._medium.channel.loss.line_size(MIN_RECORD) and self.session.outgoing.unsent:
            least = max(least, Need.CONTROL)  # the turn runs on only to finish a block
        line_size = self._medium.channel.loss.line_size(size)
        block = min(max(usual, min(_LEAST_BLOCK, turn.left * usual // line_size)), allowed - RECORD_OVERHEAD)
        if turn.fixed:
            return Room(usual, usual, usual, block, least, turn.retry)
        most = self._plaintext(MAX_RECORD, Form.STUFFED) - overhead
        longest = self._plaintext(self._medium.longest(form), form) - overhead
        stretched = usual if self._medium.duty else min(usual + min(_STRETCH, size // 8), longest)
        return Room(usual, stretched, most, block, least, turn.retry)

    def _least(self) -> tuple[Need, int]:
        """The least pressing frames that the duty cycle lets through, and the line bytes that it allows them."""
        duty = None if self._medium.fixed else self._medium.duty
        spare = duty.affordable(self._context.now, duty.reserve) if duty else MAX_RECORD
        return (Need.TELEMETRY, spare) if spare >= MIN_RECORD else (Need.ESSENTIAL, MIN_RECORD)

    def _has_data(self) -> bool:
        return self._packer.has_frames(self.outlook, self._least()[0]) or self._packer.has_old(self.outlook)

    def _ends(self, turn: Turn, used: int) -> bool:
        medium, stream, outlook = self._medium, self.session.outgoing, self.outlook
        if turn.fixed:
            return turn.left <= 0
        if medium.timing.radio.duplex:
            return True
        if duty := medium.duty:
            kept = 0.0 if self.session.queue.need is Need.ESSENTIAL else duty.reserve
            if duty.credit(self._context.now) < duty.cost(used) + duty.small + kept:
                return True
        if outlook.repairs and stream.unsent and stream.ready and turn.left > -medium.timing.max_turn // 2:
            return False  # the peer can use none of a block until it has the end
        if turn.left < (
            medium.channel.loss.line_size(MIN_RECORD) if outlook.contact is Contact.UNHEARD else MIN_RECORD
        ):
            return True
        queue = self.session.queue
        worth_a_record = queue.need > Need.TELEMETRY or queue.size > 4 * RECORD_OVERHEAD
        return not (self._packer.has_old(outlook) or (worth_a_record and self._has_data()))
