"""All that two ends share under one handshake. None of it is ever stored, and silence never ends it."""

from mavsec.link.context import Context
from mavsec.link.limits import ECHO_INTERVAL, NEVER, STREAM_WINDOW
from mavsec.link.medium.access import Contact
from mavsec.link.path.record import Feature, Setup
from mavsec.link.queue.kinds import Kind
from mavsec.link.queue.lanes import Entry
from mavsec.link.queue.queue import Need, Queue
from mavsec.link.session import datagram
from mavsec.link.session.age import PeerClock
from mavsec.link.session.blocks import Reader, Subject, Writer
from mavsec.link.session.bond import Member
from mavsec.link.session.management import Management
from mavsec.link.session.outbox import Outbox
from mavsec.link.session.records import RecordLayer
from mavsec.link.session.stream import Incoming, Outgoing
from mavsec.link.wire import read_varint, varint

VERSION_1 = Setup(1, Feature.CODEC | Feature.SHARDS, slot=0)

_AWAITED = (Kind.COMMAND, Kind.WRITE, Kind.DIALOGUE)


class Session:
    def __init__(self, context: Context, records: RecordLayer, setup: Setup) -> None:
        """`setup` holds the agreed version and slot, and what the peer can read."""
        self._context = context
        self.records, self.peer, self.path = records, records.peer, records.path
        self.version, self.features, self.slot, self.incarnation = setup
        self.announcing = self.version > 1 and not context.initiates
        """The air repeats its setup until the ground shows that it has it."""
        self.twin_until = -NEVER
        """Until then, records tell the peer that it has a twin."""
        self.awaited = 0
        """The stream position after the last frame that someone waits for, as opposed to one that recurs anyway."""
        counters, window = context.counters, STREAM_WINDOW[self.version]
        incarnation = b"" if records.update_only else self.incarnation
        bond = context.bonds.bond(self.peer.node_id, incarnation, not context.initiates, self.version)
        self.queue, self.outbox, self.management = Queue(counters.dropped), Outbox(bond.numbers), Management()
        standby, path = context.settings.standby or Feature.STANDBY in self.features, self.path
        self.member = Member(bond, self.queue, standby, lambda now: path.contact(now) is Contact.TWO_WAY)
        self.outgoing, self.incoming = Outgoing(window), Incoming(window)
        self.clock, self.delivery = PeerClock(), bond.delivery
        self.writer = Writer(self.outgoing, self.version, context.settings.compression, counters, records.epoch)
        self.reader = Reader(self.writer, self.version, self.clock, self.delivery, counters, self._heard)
        self._rekey_position = 0
        self._echo: tuple[int, int, float] | None = None  # size, counter, arrival
        self._echoed_at = -NEVER

    def poll(self) -> None:
        keys = self.records.keys
        keys.poll(may_repeat=self.outgoing.acknowledged >= self._rekey_position)
        while keys.messages:
            self.writer.message(Subject.REKEY, keys.messages.pop(0))
            self._rekey_position = self.outgoing.written

    def write_block(self, size: int, least: Need, now: float) -> list[Entry]:
        """Moves frames from the queue to the stream, until the unsent data is near `size`."""
        if self._echo and self.queue.need >= least and now - self._echoed_at >= ECHO_INTERVAL:
            _, counter, at = self._echo
            self.writer.message(
                Subject.ECHO, varint(counter) + varint(max(0, int((at - self.records.epoch) * 1000) + 1))
            )
            self._echo, self._echoed_at = None, now
        if entries := self.writer.block(self.queue, self.member.bond.numbers, size, least, now):
            self.outbox.streamed(entries, self.outgoing.written, now)
            if any(entry.kind in _AWAITED for entry in entries):
                self.awaited = self.outgoing.written
        return entries

    def new_datagram(self) -> datagram.Builder:
        compress = self._context.settings.compression
        return datagram.Builder(self.writer.templates, self.outgoing.acknowledged, self.records.epoch, compress)

    def read_datagram(self, data: bytes, now: float) -> None:
        counters = self._context.counters
        counters.totals.received_coded_bytes += len(data)
        frames = datagram.decode(data, self.reader.templates)
        if frames is None:
            counters.refused["nonsense"] += 1
        for number, stamp, frame in frames or ():
            age = self.clock.age(stamp, now)
            self.delivery.offer(frame, number, (age, age, age, age, 0.0))

    def note_for_echo(self, counter: int, size: int, at: float) -> None:
        """In version 1. The shortest record was under way for least time, so its echo ties the clocks closest."""
        if self._echo is None or size <= self._echo[0] or at - self._echo[2] > ECHO_INTERVAL:
            self._echo = size, counter, at

    def echoed(self, counter: int, peer_time: float) -> None:
        if (sent_at := self.path.counter.taken_at(counter)) is not None:
            self.clock.echoed(sent_at, peer_time)

    def _heard(self, subject: int, body: bytes) -> None:
        if subject == Subject.ECHO:
            counter, at = read_varint(body, 0)
            self.echoed(counter, read_varint(body, at)[0] / 1000)
        elif subject == Subject.REKEY:
            self.records.keys.heard(body)
        elif subject in (Subject.MANAGEMENT_PART, Subject.MANAGEMENT_END):
            self.management.heard(body, last=subject == Subject.MANAGEMENT_END)
