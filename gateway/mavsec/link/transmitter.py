"""Takes frames down: decides whether the handshake or the session speaks next, has records sealed, and writes them.

queue -> packer.py (stream or datagram) -> sender.py (a record of a turn) -> seal -> medium (framing, pacing)
"""

from concurrent.futures import Future

from mavsec.futures import Steps
from mavsec.link.context import Context
from mavsec.link.handshake import fragments
from mavsec.link.handshake.negotiation import Negotiation
from mavsec.link.limits import HELLO_LINE_SIZE, NEVER
from mavsec.link.medium.access import Contact
from mavsec.link.medium.medium import Form, Medium
from mavsec.link.medium.pacer import LEAD
from mavsec.link.packer import Load
from mavsec.link.path.path import Sent
from mavsec.link.path.record import Ack, Body
from mavsec.link.sender import Record, Sender, Turn
from mavsec.link.session.records import RecordLayer

_SLOT = 1


class Transmitter:
    def __init__(self, context: Context, medium: Medium, negotiation: Negotiation) -> None:
        self._context, self._medium, self._negotiation = context, medium, negotiation
        self._turn: tuple[Sender, Turn] | None = None
        self._sealing = False
        self._seal_time = 0.0
        self.held_until = -NEVER
        """When the next turn is planned, if it waits for the channel rather than for something to send."""

    def run(self, sender: Sender | None, opening: bool) -> float:
        """Sends what is due, and returns when to call again."""
        now, medium, self.held_until = self._context.now, self._medium, -NEVER
        while not self._sealing:
            if self._turn and (self._turn[0] is not sender or self._cut_short(self._turn[1])):
                medium.access.sent(medium.pacer.free_at, self._turn[1].elicits)
                self._turn = None
            if self._turn:
                due = medium.pacer.free_at - LEAD - self._seal_time
                if due <= now:
                    self._turn[0].look()
            elif opening and not medium.timing.radio.duplex:
                break  # what is being opened may be the end of the peer's turn, and its acknowledgement
            else:
                due = self._begin(sender)
            if due > now:
                return due
            if self._turn:
                self._send_record(*self._turn)
        return NEVER

    def _cut_short(self, turn: Turn) -> bool:
        return not turn.fixed and self._medium.access.interrupted(turn.began, self._context.now)

    def _begin(self, sender: Sender | None) -> float:
        """Begins a turn if one is due, and returns when one is."""
        medium, now = self._medium, self._context.now
        handshake = self._negotiation.due()
        if handshake < NEVER:
            handshake = max(handshake, medium.affordable_at(HELLO_LINE_SIZE, now))
        contact = sender.look().contact if sender else Contact.TWO_WAY
        fixed = medium.fixed if sender and (contact is Contact.TWO_WAY or handshake > now) else None
        if fixed:
            due = max(fixed.due, medium.affordable_at(fixed.records * fixed.record_size, now))
        else:
            due = min(handshake, sender.wanted() if sender else NEVER)
            if due < NEVER:
                path = sender.session.path if sender else None
                waiting, retries = (path.heard_at < path.elicited_at < NEVER, path.retries) if path else (False, 0)
                ready = medium.ready_at(max(due, now), waiting)
                due = medium.access.start(ready, retries, contact)
                self.held_until = due if due > ready else -NEVER
        if medium.seated:
            medium.seated.has_orders = sender is not None and sender.session.queue.has_orders
            if (due := medium.seated.request(due, now)) > now:
                return due
        if due > now:
            return due if contact is Contact.TWO_WAY else min(due, max(handshake, now + 0.05))
        if fixed:
            fixed.began(now)
        if handshake <= now:
            self._shake()
        elif sender:
            self._turn = sender, sender.begin()
        return now

    def _shake(self) -> None:
        context, medium = self._context, self._medium
        message, medium.pacer.to = self._negotiation.speak()
        if isinstance(message, RecordLayer):
            message.address = medium.pacer.to
            slot = context.seat.slot if context.seat else _SLOT
            body = Body(Ack(0, [], False), elicits=True, setup=context.setup(slot))
            self._seal(message, 0, Record(body, body.encode(version=1), Form.STUFFED, True, Load()))
        else:
            medium.write(fragments.frame(message), context.now, pad=True)
            medium.access.sent(medium.pacer.free_at, elicits=True)

    def _send_record(self, sender: Sender, turn: Turn) -> None:
        record = sender.record(turn)
        self._context.counters.totals.sent_records += 1
        if record.body.ends_turn:
            self._turn = None
        self._seal(sender.session.records, sender.session.slot, record)

    def _seal(self, records: RecordLayer, slot: int, record: Record) -> None:
        body, now = record.body, self._context.now
        needs_receipt = body.elicits and (bool(body.datagram) or not body.data)
        timed = needs_receipt or (body.elicits and self._medium.timing.radio.duplex)
        sent = Sent(records.path.counter.next, timed, record.load.copies, now, body.receipt is not None)
        header, rest = records.seal(slot, record.plaintext, now)
        records.path.sealed(sent, needs_receipt and bool(slot), now)
        self._context.tasks.start(self._write(records, header, rest, record, sent))

    def _write(
        self, records: RecordLayer, header: bytes, rest: Future[bytes], record: Record, sent: Sent
    ) -> Steps[None]:
        context, medium = self._context, self._medium
        self._sealing = True
        sealed = header + (yield rest)
        self._sealing = False
        now = context.now
        self._seal_time += (now - sent.sealed_at - self._seal_time) / 4
        medium.pacer.to = records.address
        sent.size, sent.spread = medium.send(sealed, record.form, now, record.pad), record.form is Form.SHARDS
        sent.alone = record.form is Form.ALONE
        sent.left_at, sent.written, until = medium.pacer.line_free_at, medium.pacer.written, medium.pacer.free_at
        if segment := record.load.segment:
            segment.size, segment.spread, segment.left_at, segment.sealed_at = (
                sent.size,
                sent.spread,
                until,
                sent.sealed_at,
            )
        sent.done_at = until
        if record.body.elicits:
            records.path.left(until)
        if record.body.ends_turn:
            medium.access.sent(until, record.body.elicits)
