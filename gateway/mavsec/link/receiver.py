"""Takes frames up.

    medium (framing) -> length -> authenticate -> replay window -> acknowledgements -> stream, datagram -> delivery

Nothing changes state before the replay window has passed it, and a refused record gets a count and no reply.
"""

from collections import deque
from collections.abc import Callable, Hashable

from mavsec.ciphers.base import TAG_SIZE
from mavsec.futures import Steps
from mavsec.link.context import Context
from mavsec.link.handshake import admission, fragments
from mavsec.link.handshake.negotiation import Negotiation
from mavsec.link.limits import MAX_OPENING, NEVER, WIRE_VERSION
from mavsec.link.medium.framing import Arrival
from mavsec.link.medium.medium import Medium
from mavsec.link.path.counter import LAST_SLOT, Header
from mavsec.link.path.record import RECEIPT_TICK, Ack, Body, Feature, Receipt, Setup
from mavsec.link.session.records import RecordLayer
from mavsec.link.session.session import VERSION_1, Session
from mavsec.link.wire import ProtocolViolation


class Receiver:
    def __init__(
        self,
        context: Context,
        medium: Medium,
        negotiation: Negotiation,
        adopt: Callable[[Session], None],
        end: Callable[[str], None],
    ) -> None:
        self._context, self._medium, self._negotiation = context, medium, negotiation
        self._adopt, self._end = adopt, end
        self._arrivals: deque[tuple[Arrival, Hashable]] = deque()
        self.session: Session | None = None
        self.opening = False
        self.frames: list[bytes] = []
        self.asked_at = -NEVER
        """When a frame last arrived that someone at this end will answer."""

    def receive(self, data: bytes, source: Hashable) -> bool:
        """True if these bytes ended a record, sound or not."""
        context = self._context
        arrivals = self._medium.hear(data, context.now)
        for arrival in arrivals:
            if len(self._arrivals) >= MAX_OPENING:
                context.counters.refused["overflow"] += 1
                continue
            self._arrivals.append((arrival, source))
            if not self.opening:
                context.tasks.start(self._open_arrivals())
        return bool(arrivals)

    def _open_arrivals(self) -> Steps[None]:
        self.opening = True
        while self._arrivals:
            arrival, self._context.source = self._arrivals.popleft()
            if cause := (yield from self._open(arrival)):
                self._context.counters.refused[cause] += 1
        self.opening = False

    def _openers(self) -> list[RecordLayer]:
        return ([self.session.records] if self.session else []) + self._negotiation.pending

    def _open(self, arrival: Arrival) -> Steps[str | None]:
        """Why the record was refused, if it was."""
        record = arrival.unit
        if record and record[0] >> 4 == fragments.SLOT:
            known = self._negotiation.hear(record) or self._medium.shared(self._context.now)
            return None if known else "unauthentic"
        header = Header.read(record) if record else None
        if not record or not header or len(record) <= header.size + TAG_SIZE or header.slot > LAST_SLOT:
            return "malformed"
        seat, shared = self._context.seat, self._medium.shared(self._context.now)
        ours = not shared or header.slot == (seat.slot if seat else self.session.slot if self.session else -1)
        for records in self._openers() if ours or not header.slot else ():
            opened = yield from records.open(header, record)
            if opened is None or not ((self.session and records is self.session.records) or records in self._openers()):
                continue
            counter, cipher, plaintext = opened
            missed = counter - records.path.window.highest - 1
            if not records.path.window.accept(counter):
                return "replayed"
            records.keys.used(cipher)
            try:
                body = Body.decode(WIRE_VERSION if header.slot else 1, plaintext)
                if not self.session or records is not self.session.records:
                    self._adopt(Session(self._context, records, self._agree(header, body)))
                    missed = 0
                assert self.session is not None
                self._accept(self.session, header, counter, body, arrival, missed)
            except ProtocolViolation as error:
                self._end(f"the peer broke the protocol: {error}")
                return "nonsense"
            return None
        if not ours:
            return None  # another vehicle's
        self._negotiation.stranger()
        return "unauthentic"

    def _agree(self, header: Header, body: Body) -> Setup:
        """The ground's first record offers a version, and the air's first takes it up. An older end does neither."""
        if not body.setup or (self._context.initiates and not header.slot):
            if header.slot:
                raise ProtocolViolation("its first record has no setup")
            return VERSION_1
        if body.setup.version < WIRE_VERSION or not 0 < body.setup.slot <= LAST_SLOT:
            raise ProtocolViolation("its setup is impossible")
        features = body.setup.features & (self._context.features | Feature.STANDBY | Feature.SHARED)
        return body.setup._replace(version=WIRE_VERSION, features=features)

    def _accept(
        self, session: Session, header: Header, counter: int, body: Body, arrival: Arrival, missed: int
    ) -> None:
        """`missed` counts the records lost before this one, and is negative if a later one came first."""
        context, medium, path = self._context, self._medium, session.path
        size, totals = len(arrival.unit or b""), context.counters.totals
        totals.received_records += 1
        if body.elicits:
            path.elicited(arrival.at, needs_receipt=bool(body.datagram) or not body.data)
        if session.version == 1:
            session.note_for_echo(counter, size, arrival.at)
        elif header.slot:
            session.announcing = False
        if missed >= 0:
            totals.missed_records += missed
            context.greeted_at, session.records.address = arrival.at, context.source
            path.received(arrival, size, missed)
            medium.access.received(arrival, body.ends_turn, body.elicits)
            if medium.fixed and body.ends_turn:
                medium.fixed.peer_finished(arrival.at)
            if header.slot == session.slot:
                self._acknowledge(session, body, arrival)
        if body.twin:
            self._negotiation.problems.warn(admission.TWIN_OF_OURS)
        if body.data or body.datagram:
            self._deliver(session, body)

    def _acknowledge(self, session: Session, body: Body, arrival: Arrival) -> None:
        path, channel, at = session.path, self._medium.channel, arrival.at
        answered, settled = -NEVER, self._medium.access.settled(at)
        if body.shard_loss is not None:
            channel.loss.reported(body.shard_loss)
        elif arrival.shards and session.version == 1:
            channel.loss.reported(channel.loss.inbound)
        if body.arrival_rate is not None and not self._medium.fixed:
            channel.rate.arrival_rate(body.arrival_rate)
        if body.receipt and body.receipt.counter > path.counter.acknowledged:
            answered, known = self._receipt(session, body.receipt, at)
            settled = max(settled, known)
        if body.ack:
            answered = max(answered, self._ack(session, body.ack, settled, at))
        if session.version == 1 and not session.outgoing.outstanding:
            answered = at
        if answered > -NEVER:
            path.progressed(answered, at, bool(session.outgoing.outstanding))

    def _receipt(self, session: Session, receipt: Receipt, at: float) -> tuple[float, float]:
        """When the newest record that it names was sealed, and when it had left."""
        if receipt.counter >= session.path.counter.next:
            raise ProtocolViolation("a receipt names a record that was never sent")
        session.echoed(receipt.counter, receipt.ticks * RECEIPT_TICK)
        arrived, lost = session.path.receipt(receipt, at)
        for sent in arrived:
            session.outbox.arrived(sent.copies)
        for sent in lost:
            session.outbox.lost(sent.copies, sent.sealed_at)
        return (arrived[-1].sealed_at, min(arrived[-1].done_at, at)) if arrived else (-NEVER, -NEVER)

    def _ack(self, session: Session, ack: Ack, settled: float, at: float) -> float:
        """When the newest data that it acknowledges was sent."""
        stream, channel = session.outgoing, self._medium.channel
        before = stream.acknowledged
        arrived, lost = stream.acknowledge(ack, settled)
        session.outbox.acknowledged(stream.acknowledged)
        certain = [segment for segment in arrived if not segment.doubled and segment.left_at < NEVER]
        if certain and (session.version == 1 or not self._medium.timing.radio.duplex):
            channel.round_trip.observe(at - certain[-1].left_at)
        if session.version == 1 and (certain or lost):
            for segment in (*certain, *(each for each in lost if not each.doubled)):
                channel.fate(segment.size, segment.spread, lost=segment not in certain)
            channel.learned(at)
        elif lost and not self._medium.timing.radio.duplex:
            session.path.unacknowledged({segment.sealed_at for segment in lost}, at)
        if certain:
            return certain[-1].sealed_at
        return (
            max(session.path.answered_at, session.records.epoch) if arrived or stream.acknowledged > before else -NEVER
        )

    def _deliver(self, session: Session, body: Body) -> None:
        context, delivery, faults = self._context, session.delivery, session.reader.faults
        if body.data:
            session.reader.feed(session.incoming.add(body.offset, body.data), context.now)
        if body.datagram:
            session.read_datagram(body.datagram, context.now)
        frames, requests = delivery.release(context.counters)
        if session.records.update_only and frames:
            raise ProtocolViolation("it sends frames in a session that is only for an update")
        self.frames += frames
        for frame, message in requests:
            session.queue.heard(frame, message)
            self.asked_at = context.now
        if session.reader.faults > faults:
            context.report("codec_reset", "a block of frames failed its check and was dropped; the codec restarts")
        if session.outgoing.outstanding > 2 * session.outgoing.window:
            raise ProtocolViolation("it asks for more than it acknowledges")
