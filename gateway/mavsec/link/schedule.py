"""When a session next wants a turn, and whether that turn must be answered."""

from mavsec.link.limits import NEVER, RECORD_OVERHEAD
from mavsec.link.medium.duty import Duty
from mavsec.link.medium.medium import Medium
from mavsec.link.outlook import THRIFT, Outlook
from mavsec.link.packer import Packer
from mavsec.link.queue.queue import Need
from mavsec.link.session.outbox import copies_for
from mavsec.link.session.session import Session

ENOUGH = 2048
"""Telemetry lingers for company, unless this many bytes of it wait."""

_THRIFTY_LINGER = 0.6  # short of air time, heartbeats wait this long after a turn, to share a record
_STALLED_PACE = 0.05  # in version 1, between records that get nowhere, so that the peer can still tell their counters
_LEAST_REPEAT, _REPEAT_MISS = 0.2, 0.05


class Schedule:
    def __init__(self, medium: Medium, session: Session, packer: Packer) -> None:
        self._medium, self._session, self._packer = medium, session, packer
        self._began_at = self._hold_until = -NEVER
        self._left_behind = False

    def hold(self, until: float) -> None:
        """An answer to the peer is about to come, and would else wait for a whole turn."""
        self._hold_until = until

    @property
    def lingers_until(self) -> float:
        """Telemetry alone begins no turn before this."""
        return self._began_at + (0.0 if self._left_behind else self._medium.timing.linger)

    def wanted(self, outlook: Outlook, now: float) -> float:
        session, medium = self._session, self._medium
        need, frames = session.queue.need, NEVER
        if self._packer.has_frames(outlook, Need.TELEMETRY):
            frames = now
            if need is Need.TELEMETRY and session.queue.size < ENOUGH:
                frames = self.lingers_until
            elif need is Need.CONTROL and medium.timing.stated.slotted:  # where it waits for a slot anyway
                frames = (self._began_at + self.lingers_until) / 2
        upkeep = now if self._packer.has_old(outlook) else self._upkeep_at(outlook, now)
        if duty := medium.duty:
            upkeep = max(upkeep, duty.time_of(duty.small if session.announcing else duty.reserve / 2, now))
            frames = max(frames, self._affordable_at(duty, need, now))
        if outlook.lossy and medium.timing.radio.duplex and need < Need.ESSENTIAL:
            return max(min(upkeep, frames), self.lingers_until)
        pace = _STALLED_PACE if not outlook.datagrams and not outlook.streams else 0.0
        return max(min(upkeep, frames), self._hold_until, self._began_at + pace)

    def turn_size(self, outlook: Outlook) -> int:
        medium = self._medium
        size = medium.access.turn_size(outlook.contact)
        if not outlook.datagrams and not outlook.streams:
            return medium.channel.record_size
        swamped = self._session.queue.pressure.swamped and size <= medium.timing.max_turn
        return min(size, max(size * 3 // 4, medium.timing.brisk_record)) if swamped else size

    def begin(self, outlook: Outlook, now: float) -> bool:
        """A turn begins. True if it asks again for an acknowledgement."""
        session, self._began_at = self._session, now
        retry = self._retry_at(outlook) <= now
        session.path.retries += retry
        likely_lost = outlook.repairs and not self._medium.channel.loss.spreads  # of shards, only the answer is
        if self._repeat_at(outlook) <= now:
            session.outgoing.repeat_from(session.outgoing.stalest()[0])
        elif retry and (likely_lost or not self._packer.has_frames(outlook, Need.TELEMETRY)):
            session.outgoing.repeat(self._medium.channel.record_size - RECORD_OVERHEAD)
        return retry

    def ended(self, left_behind: bool) -> None:
        """`left_behind` says that frames still wait, which have lingered enough."""
        self._left_behind = left_behind

    def elicits(self, now: float) -> bool:
        """Whether data should be acknowledged at once. Short of air time, that rides on the peer's heartbeat."""
        duty, session = self._medium.duty, self._session
        return not duty or duty.plentiful(now) or session.outgoing.acknowledged < session.awaited

    def _upkeep_at(self, outlook: Outlook, now: float) -> float:
        """When an acknowledgement, a retry, a keepalive or a copy is due."""
        session, medium = self._session, self._medium
        copy = session.outbox.due_at(outlook.weather, now) if outlook.datagrams else NEVER
        return min(
            medium.access.answer_at(session.path.owed_since),
            self._retry_at(outlook),
            self._repeat_at(outlook),
            medium.seated.poll_at if medium.seated else session.path.keepalive_at,
            max(copy, self._began_at + medium.timing.linger / 2),
        )

    def _retry_at(self, outlook: Outlook) -> float:
        path, flight = self._session.path, self._session.outgoing.flight
        if flight and path.elicited_at == NEVER:
            return flight[0].left_at + THRIFT
        since = flight[0].left_at if flight and outlook.repairs and not path.retries else path.elicited_at
        return self._medium.access.retry_at(since, path.retries) if since < NEVER else NEVER

    def _repeat_at(self, outlook: Outlook) -> float:
        """Under loss, the oldest data goes again before it is known to be lost, since all else waits for it."""
        weather = outlook.weather
        if not (outlook.lossy and weather.copious and outlook.repairs and self._medium.timing.radio.duplex):
            return NEVER
        interval = max(weather.timeout / copies_for(weather.loss, _REPEAT_MISS), _LEAST_REPEAT)
        return self._session.outgoing.stalest()[1] + interval

    def _affordable_at(self, duty: Duty, need: Need, now: float) -> float:
        if need is not Need.ESSENTIAL:
            return duty.time_of(duty.reserve + (duty.small if need is Need.CONTROL else duty.large), now)
        patient = not self._session.queue.has_orders and not duty.plentiful(now)
        return max(duty.time_of(duty.small, now), self._began_at + _THRIFTY_LINGER * patient)
