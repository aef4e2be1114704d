"""One radio: who may send on it, how fast, and in what form."""

from dataclasses import replace
from enum import Enum, auto

from mavsec.link.context import Context
from mavsec.link.limits import ACK_RECORD, MAX_RECORD, NEVER, RECORD_OVERHEAD
from mavsec.link.medium import framing, shards, signal
from mavsec.link.medium.access import Access
from mavsec.link.medium.duplex import Duplex
from mavsec.link.medium.duty import Duty
from mavsec.link.medium.fixed import FixedRate
from mavsec.link.medium.floor import Called, Seated
from mavsec.link.medium.framing import Arrival, Deframer
from mavsec.link.medium.pacer import LEAD, Pacer
from mavsec.link.medium.timing import Timing
from mavsec.link.medium.turns import Turns
from mavsec.link.path.channel import Channel
from mavsec.link.settings import Settings
from mavsec.link.status import Signal

_LOSSY = 0.01
_SIGNAL_LIFETIME = 12.0  # an idle link draws a report with each keepalive
_LEAST_WAIT = 0.3
_SHARED_MEMORY = 60.0
_ROOM = 0.95  # of what we can count on; below it, copies delay nothing
_LIGHT = 0.45
_FULL = 35  # percent free


class Form(Enum):
    """How a record goes on the line: see framing.py and shards.py."""

    STUFFED = auto()
    MASKED = auto()
    ALONE = auto()
    """Masked, and followed by a break."""
    SHARDS = auto()

    @property
    def masked(self) -> bool:
        return self in (Form.MASKED, Form.ALONE)


def limits(settings: Settings, leads: bool) -> tuple[Timing, Duty | None, FixedRate | None]:
    """ValueError if the settings cannot work together."""
    timing = Timing(settings.radio, settings.padding)
    duty = Duty(timing, settings.duty_cycle) if settings.duty_cycle and settings.duty_cycle < 1 else None
    fixed = FixedRate(timing, settings.fixed_rate, leads) if settings.fixed_rate else None
    if duty and settings.fixed_rate and settings.fixed_rate > 0.9 * duty.rate:
        raise ValueError(f"the duty cycle allows a fixed rate of {int(0.9 * duty.rate)} bytes a second at the most")
    return timing, duty, fixed


class Medium:
    def __init__(self, context: Context) -> None:
        settings = context.settings
        self.leads = not context.initiates
        """The air, which has more to send, wins ties."""
        self.timing, self.duty, self.fixed = limits(settings, self.leads)
        aligned = settings.padding and not settings.radio.duplex
        self.channel = Channel(self.timing, aligned and not self.duty and not self.fixed, context.counters.totals)
        self.pacer = Pacer(self.timing, settings.padding)
        self.seated: Seated | None = None
        self._called: Called | None = None
        self._shared_until = NEVER if context.seat else -NEVER
        self.access: Access
        if settings.radio.duplex:
            self.access = Duplex(self.timing, self.channel.round_trip)
        elif seat := context.seat:
            self.access = self.seated = Seated(
                self.timing, self.channel.loss, context.chance, seat.floor, context.tasks.wake
            )
            self.duty = seat.floor.duty = seat.floor.duty or self.duty
        elif self.leads:
            self.access = self._called = Called(self.timing, self.channel.loss, True, context.chance)
        else:
            self.access = Turns(self.timing, self.channel.loss, False, context.chance)
        self._own_peer = False  # a session that is not shared runs here
        self._deframer, self._collector = Deframer(), shards.Collector()
        self._signal: tuple[Signal, float] | None = None
        self._prompted_at, self._unanswered_since = -NEVER, NEVER
        self._groups = 0
        self._totals = context.counters.totals

    def shared(self, now: float) -> bool:
        """With other vehicles."""
        return now < self._shared_until

    def overheard_call(self, now: float) -> None:
        if not self._own_peer:
            self._share(max(self._shared_until, now + _SHARED_MEMORY))

    def adopted(self, shared: bool) -> None:
        """A vehicle has a new session."""
        self._own_peer = not shared
        self._share(NEVER if shared else -NEVER)

    def ended(self, now: float) -> None:
        """A vehicle's session."""
        self._own_peer = False
        self._share(min(self._shared_until, now + _SHARED_MEMORY))

    def _share(self, until: float) -> None:
        self._shared_until = until
        if self._called:
            self._called.hushed_until = until

    @property
    def listens(self) -> bool:
        """Only the vehicle that was called may speak, so the other seats need not."""
        return not self.seated or self.seated.floor.holder is self.seated

    def hear(self, data: bytes, now: float) -> list[Arrival]:
        self._totals.received_line_bytes += len(data)
        if data.strip(b"\0"):
            self.access.heard(now)
        return [*filter(None, map(self._collector.add, self._deframer.feed(data, now)))]

    def reported(self, report: Signal, blind: bool, now: float) -> None:
        """`blind` says that no receipts come, so that only the radio can tell of a queue."""
        self._signal, self._unanswered_since = (report, now), NEVER
        if blind and not self.fixed:
            self.channel.rate.overfull(self.timing.stated.buffer * (1 - report.txbuf / 100), now)
            self.channel.learned(now)

    def addressed(self, now: float) -> None:
        """By a handshake message. That explains the missing receipts, so the radio is not taken to be resting."""
        self._unanswered_since = NEVER
        self.access.addressed(now)

    def holds_back(self, blind: bool, answered_at: float, now: float) -> bool:
        """The radio rests, as for a duty limit: it is nearly full, or sends no prompt, which it does in a fade too.

        What it held has left once the peer has a record that was sealed after its report.
        """
        report, at = self._last_report(now)
        if report is None:
            return False
        unanswered = now > self._unanswered_since + 3 * self.timing.stated.latency
        return (report.txbuf < _FULL and answered_at < at) or (blind and unanswered)

    def signal(self, now: float) -> Signal | None:
        report, at = self._last_report(now)
        return replace(report, age=now - at) if report else None

    def _last_report(self, now: float) -> tuple[Signal | None, float]:
        """The radio's own, unless it is too old, and when it came."""
        report, at = self._signal or (None, -NEVER)
        return report if now - at < _SIGNAL_LIFETIME else None, at

    @property
    def timeout(self) -> float:
        """By when a record's acknowledgement should be here."""
        return max(self.access.timeout, 2.5 * self.fixed.period) if self.fixed else self.access.timeout

    @property
    def usual_wait(self) -> float:
        """The longest that a frame waits on a link with room: for our record, and for the peer's short turn."""
        loss = self.channel.loss
        record = self.timing.radio.send_time(loss.line_size(self.channel.record_size))
        return max(_LEAST_WAIT, record + self.timing.handover * (3 if loss.spreads else 2)) + self.access.wait

    def load(self, now: float) -> float:
        """The share of the rate that we have used lately."""
        return self.pacer.lately(now) / self.channel.rate.value

    def has_room(self, now: float, share: float = _ROOM) -> bool:
        if self.fixed or self.channel.rate.queued or (self.duty and not self.duty.plentiful(now)):
            return self.fixed is not None
        if self.shared(now):
            return False
        stated, rate = self.timing.stated, self.channel.rate.value
        assured = min(rate, stated.assured_rate) if stated.duplex else rate / 2
        return self.pacer.lately(now) < share * assured

    def is_light(self, now: float) -> bool:
        """So little is sent, on a channel of its own, that any amount of care costs nothing."""
        return self.timing.radio.duplex and not self.fixed and self.has_room(now, _LIGHT)

    def throughput(self, peer_rate: float) -> float:
        """Coded bytes a second that this end can deliver, while the peer delivers `peer_rate`."""
        timing, radio, channel = self.timing, self.timing.radio, self.channel
        loss, line = channel.loss, radio.rate
        if self.fixed:
            return self.fixed.stream_rate * max(loss.survival(self.fixed.record_size), 0.05)
        if radio.duplex:
            size = min(channel.record_size, framing.MAX_MASKED if radio.reads_mavlink else MAX_RECORD)
            efficiency = (1 - (RECORD_OVERHEAD + 8) / size) * (1 - channel.record_loss)
        else:
            efficiency, parity = loss.efficiency, radio.send_time(loss.line_size(ACK_RECORD) - ACK_RECORD)
            line *= (timing.cycle - timing.handover) / (timing.cycle + parity)
            line = max(line - peer_rate / max(efficiency, 0.01), line / 2)
        if self.access.wait:
            line = min(line, timing.max_turn / self.access.wait)
        if self.duty:
            line = min(line, self.duty.rate * 0.6)  # heartbeats and acknowledgements go in small records
        return line * max(efficiency, 0.01)

    def ready_at(self, wanted: float, waiting: bool) -> float:
        """The first time, from `wanted` on, at which our radio can take a turn. `waiting` is for an acknowledgement."""
        wanted = max(wanted, self.pacer.free_at - LEAD)
        return max(wanted, self.pacer.realigned_at()) if waiting or self.channel.loss.share > _LOSSY else wanted

    def affordable_at(self, size: int, now: float) -> float:
        """When the duty cycle allows this many bytes."""
        return self.duty.time_of(self.duty.cost(size), now) if self.duty else -NEVER

    @staticmethod
    def capacity(size: int, form: Form) -> int:
        """The longest record that takes this many bytes on the line, parity aside."""
        return size - framing.MASKED_OVERHEAD if form.masked else framing.capacity(size)

    @staticmethod
    def longest(form: Form) -> int:
        return framing.MAX_MASKED if form.masked else MAX_RECORD

    def send(self, record: bytes, form: Form, now: float, pad: bool) -> int:
        """Returns the bytes that it took on the line. A record too long for its form goes in a plainer one."""
        if form is Form.SHARDS and (total := self.channel.loss.shards(len(record))):
            self._groups += 1
            self.write(b"", now, pad=True)  # brings the first shard to the start of a packet
            return self.write(shards.spread(record, self._groups, self.timing.radio.packet_size, total), now, True)
        if form.masked and len(record) <= self.capacity(framing.MAX_MASKED, form):
            size = self.write(framing.mask(record), now, pad)
            return size + self.write(framing.BREAK * (form is Form.ALONE), now, pad)
        return self.write(framing.stuff(record), now, pad)

    def write(self, data: bytes, now: float, pad: bool) -> int:
        stated, size = self.timing.stated, len(data)
        if (
            size
            and stated.reads_mavlink
            and now >= self._prompted_at + max(signal.PROMPT_INTERVAL, 10 * self.timing.linger)
        ):
            data, self._prompted_at = data + signal.PROMPT, now
            self._unanswered_since = min(self._unanswered_since, now)
        written = self.pacer.write(data, now, pad)
        self._totals.sent_line_bytes += written
        self._totals.air_time += stated.air_time(written)
        if self.duty:
            self.duty.spend(written, now)
        return size if stated.reads_mavlink else written
