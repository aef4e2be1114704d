"""Fills one record: first the copies that are due, then new frames by the service of the moment, then repeats."""

from dataclasses import dataclass, field

from mavsec.link.context import Context
from mavsec.link.medium.medium import Medium
from mavsec.link.outlook import Outlook
from mavsec.link.path.record import Body, Feature
from mavsec.link.queue.lanes import Entry
from mavsec.link.queue.queue import Need
from mavsec.link.session.datagram import Builder
from mavsec.link.session.outbox import copies_for
from mavsec.link.session.session import Session
from mavsec.link.session.stream import Segment

_DATA_HEAD = 2
_DATAGRAM_HEAD = 2  # when stream data follows
_LEAST_DATA = 8
_STREAM_MISS = 0.1  # the chance that every copy of a part of the stream is lost, and it must wait for a round trip


@dataclass(slots=True)
class Room:
    """What a record may hold, in bytes of plaintext beyond its acknowledgements."""

    usual: int
    stretched: int
    """To hold the end of a block, which would else wait for the next record."""
    most: int
    """To hold one long frame."""
    block: int
    """For a new block, which may run on into further records."""
    least: Need
    """The least pressing frames that may go."""
    retry: bool
    """The record asks again for an acknowledgement that is overdue."""


@dataclass(slots=True)
class Load:
    segment: Segment | None = None
    copies: list[Entry] = field(default_factory=list)


class Packer:
    def __init__(self, context: Context, medium: Medium, session: Session) -> None:
        self._context, self._medium, self._session = context, medium, session
        self._carried: Entry | None = None  # taken from the queue, and too long for the last record
        self._old_first = False  # old data has every other record

    def has_frames(self, outlook: Outlook, least: Need) -> bool:
        return (outlook.streams or outlook.datagrams) and (self._session.queue.need >= least or bool(self._carried))

    def has_old(self, outlook: Outlook) -> bool:
        session, now = self._session, self._context.now
        managing = outlook.streams and bool(session.management.backlog)
        if (outlook.repairs and session.outgoing.ready) or managing or session.outbox.owes(now):
            return True
        return outlook.weather.spare and self._medium.timing.radio.duplex and session.outbox.has_extra(now)

    def fill(self, body: Body, room: Room, outlook: Outlook) -> Load:
        session, load = self._session, Load()
        self._old_first = not self._old_first
        session.queue.judge(self._context.now, self._medium.usual_wait)
        if outlook.datagrams:
            datagram = self._datagram(room, outlook)
            body.datagram, load.copies = datagram.finish(), datagram.entries
            session.outbox.copied(load.copies, outlook.weather, self._context.now)
        taken = _DATA_HEAD + (len(body.datagram) + _DATAGRAM_HEAD if body.datagram else 0)
        if (outlook.repairs or room.retry) and room.usual - taken >= (_LEAST_DATA if body.datagram else 1):
            self._stream(body, load, room, taken, outlook)
        return load

    def _datagram(self, room: Room, outlook: Outlook) -> Builder:
        session, now = self._session, self._context.now
        outbox, stream = session.outbox, session.outgoing
        datagram = session.new_datagram()
        if not outlook.streams:
            outbox.rescue()
        elif stream.resending and session.queue.need >= max(Need.CONTROL, room.least):
            outbox.hurry(session.write_block(stream.unsent + room.usual // 2, max(Need.CONTROL, room.least), now))
        carried, self._carried = self._carried, None
        if carried and not self._add_new(datagram, carried, room.most):
            return datagram
        if not all(self._add(datagram, entry, room) for entry in outbox.due(outlook.weather, outlook.streams, now)):
            return datagram
        repairing = outlook.repairs and stream.ready
        if not outlook.streams:
            fresh_first = not self._old_first or not outlook.repairs or session.queue.pressure.swamped
            least = room.least if fresh_first or not (repairing or outbox.owes(now)) else max(Need.CONTROL, room.least)
            while not self._carried and (entry := session.queue.take(now, least)):
                self._add_new(datagram, entry, room.usual if datagram.entries else room.most)
        if room.least < Need.CONTROL and (self._old_first if outlook.streams else not repairing):
            for entry in outbox.repeats(outlook.weather, now):
                if not self._add(datagram, entry, room):
                    break
        return datagram

    def _add_new(self, datagram: Builder, entry: Entry, limit: int) -> bool:
        """A frame from the queue, after those that it must not overtake. If they do not fit, it waits for the next."""
        session, counters, now = self._session, self._context.counters, self._context.now
        session.outbox.admit(entry)
        fits = all(self._add_within(datagram, each, limit) for each in session.outbox.ahead_of(entry, now))
        before = datagram.size
        if not (fits and self._add_within(datagram, entry, limit)):
            self._carried = entry
            return False
        session.queue.charge(entry, datagram.size - before)
        counters.sent(entry, datagram.size - before, now)
        counters.totals.sent_coded_bytes += datagram.size - before
        return True

    def _add(self, datagram: Builder, entry: Entry, room: Room) -> bool:
        return self._add_within(datagram, entry, room.usual if datagram.entries else room.most)

    def _add_within(self, datagram: Builder, entry: Entry, limit: int) -> bool:
        """False if the datagram is full. A frame that no record can hold, as at a fixed rate, is given up."""
        if (entry.settled and entry.copies) or entry in datagram.entries or datagram.add(entry, limit):
            return True
        if not datagram.entries:
            self._session.outbox.give_up(entry)
            self._context.counters.dropped["overflow"] += 1
        return not datagram.entries

    def _stream(self, body: Body, load: Load, room: Room, taken: int, outlook: Outlook) -> None:
        session, now = self._session, self._context.now
        stream, size = session.outgoing, room.usual - taken
        if not stream.resending and stream.unsent < size - _LEAST_DATA:
            if outlook.streams and not self._carried:
                session.write_block(room.block - taken, room.least, now)
            if outlook.streams and Feature.CODEC in session.features and room.least < Need.CONTROL:
                session.management.write(session.writer, session.queue.need is Need.NOTHING, now)
        if not stream.ready:
            return
        if size < stream.next_size <= room.stretched - taken:
            size = stream.next_size
        repeats = outlook.datagrams and outlook.weather.copious and self._medium.timing.radio.duplex
        self._context.counters.totals.retransmissions += stream.resending
        load.segment, body.data = stream.take(size, copies_for(outlook.weather.loss, _STREAM_MISS) if repeats else 0)
        body.offset = load.segment.start
