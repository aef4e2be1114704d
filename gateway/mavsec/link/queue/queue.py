"""Which frame crosses next, and which never do.

Each sender has a lane of its own for what must keep its order: commands, answers, stick input, setpoints, and all
its signed frames. It has a second for unsigned heartbeats. Lanes that hold anything urgent go first, by turns.
The rest share what is left in equal parts, and otherwise keep their arrival order, which the codec predicts best.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable
from enum import IntEnum
from itertools import islice

from mavsec.link.limits import (
    MAX_LANE_FRAMES,
    MAX_QUEUED_FRAMES,
    MAX_SENDER_FRAMES,
    MAX_SENDER_HEARTBEATS,
    MAX_SENDERS,
    MAX_STREAM_FRAMES,
)
from mavsec.link.queue import catalogue, kinds
from mavsec.link.queue.corrections import Corrections
from mavsec.link.queue.kinds import Kind
from mavsec.link.queue.lanes import Entry, Lane, Streams, Ticket
from mavsec.link.queue.pressure import PATIENCE, Pressure
from mavsec.link.queue.transfers import Transfers

# Behind a long queue, attitude and position go first in a block, where they disturb the codec least.
# Each is paid for by another state, and this many may be saved up.
_VITAL_RUN = 16
_LEAD = 64.0  # coded bytes by which one lane may get ahead of another
_RETRY = 0.2  # an equal frame after this long is a retry; sooner, it was meant twice
_LOOK_BACK = 32
_CONTROL_PATIENCE = 0.25  # on a link with room, stick input is replaced only once it has waited this long
_SIGNED_PATIENCE = 0.2  # then a signed transfer gives way to what is urgent behind it, and the station asks again


class Need(IntEnum):
    """The most pressing thing that waits."""

    NOTHING = 0
    TELEMETRY = 1
    TRANSFER = 2
    CONTROL = 3
    ESSENTIAL = 4


class Queue:
    def __init__(self, dropped: Counter[str]) -> None:
        self.pressure = Pressure()
        self.frames = self.size = 0
        self._dropped = dropped
        self.crowded = True
        """The link has little room to spare."""
        self.claim: Callable[[Entry, Ticket, float], bool] = lambda entry, ticket, now: True
        """Whether this path should carry a frame that others were given too."""
        self._telemetry, self._other, self._dialogue = Lane(), Lane(), Lane()
        self._transfers, self._corrections = Transfers(), Corrections()
        self._prompt = self._dialogue, self._corrections.lane, *self._transfers.lanes
        self._lanes = self._telemetry, self._other, *self._prompt
        self._shared = {
            Kind.STATE: self._telemetry,
            Kind.OTHER: self._other,
            Kind.WRITE: self._dialogue,
            Kind.DIALOGUE: self._dialogue,
            Kind.CORRECTION: self._corrections.lane,
        }
        self._ordered: dict[Hashable, Lane] = {}  # by sender, next to be served first
        self._heartbeats: dict[Hashable, Lane] = {}
        self._streams: Streams = {}
        self._vital = Lane().entries  # also in the telemetry lane
        self._vital_run = self._vital_credit = 0
        self._heartbeat_next = True
        self._served = 0.0  # by the lane that had had least

    @property
    def need(self) -> Need:
        if not self.frames:
            return Need.NOTHING
        if self._heartbeats:
            return Need.ESSENTIAL
        need = Need.TELEMETRY
        if self.frames > len(self._telemetry.entries) and any(lane.entries for lane in self._prompt):
            need = Need.TRANSFER
        for lane in self._ordered.values():
            if lane.essential:
                return Need.ESSENTIAL
            if lane.urgent:
                need = Need.CONTROL
            elif next(reversed(lane.entries)).kind < Kind.STATE:
                need = max(need, Need.TRANSFER)
        return need

    @property
    def has_orders(self) -> bool:
        """Something more pressing than a heartbeat."""
        return any(lane.urgent for lane in self._ordered.values()) or bool(self._dialogue.entries)

    @property
    def transferring(self) -> bool:
        signed = (lane for lane in self._ordered.values() if lane.signed)
        return any(lane.entries for lane in self._transfers.lanes) or any(x.first.kind is Kind.BULK for x in signed)

    def waiting(self) -> list[Entry]:
        """Those that must keep an order among themselves stand in it."""
        lanes = *self._heartbeats.values(), *self._ordered.values(), *self._lanes
        return [entry for lane in lanes for entry in lane.entries]

    def parameter_wait(self, now: float) -> float:
        """How long the oldest signed PARAM_VALUE has waited."""
        firsts = (lane.first for lane in self._ordered.values() if lane.signed)
        return max((now - entry.at for entry in firsts if entry.message == catalogue.PARAM_VALUE), default=0.0)

    def heard(self, frame: bytes, message: int) -> None:
        """A request from the peer has been delivered."""
        for entry in self._transfers.heard(frame, message):
            self._drop(entry, "cancelled")

    def add(self, entry: Entry) -> None:
        if entry.kind is Kind.BULK and self._transfers.is_answer(entry):
            entry.kind = Kind.ANSWER
            for older in self._transfers.outdated_by(entry):
                self._drop(older, "replaced")
        lane = self._lane_for(entry)
        if lane is None:
            self._dropped["overflow"] += 1
            return
        if entry.kind is Kind.STATE:
            self.pressure.offered += 1
            if (stream := self._streams.get(entry.stream)) and len(stream) >= MAX_STREAM_FRAMES:
                self._shed_one(stream[0])
            self._streams.setdefault(entry.stream, deque()).append(entry)
            if entry.message in catalogue.VITAL and lane is self._telemetry:
                self._vital[entry] = None
        elif entry.kind is Kind.CONTROL:
            self._replace_control(entry, lane)
        elif entry.kind in (Kind.WRITE, Kind.DIALOGUE):
            self._merge_retry(entry, lane)
        elif lane is self._corrections.lane:
            self._corrections.added(entry)
        if lane.owner is not None:
            if entry.kind in kinds.ORDERED:
                self._bring_writes(entry.sender, lane)
            (self._heartbeats if isinstance(lane.owner, tuple) else self._ordered)[lane.owner] = lane
        if not lane.entries:
            lane.served = max(lane.served, self._served)
        lane.add(entry)
        self.frames += 1
        self.size += len(entry.frame)

    def _lane_for(self, entry: Entry) -> Lane | None:
        """None if there is no room."""
        if entry.kind > Kind.CONTROL and self.frames >= MAX_QUEUED_FRAMES:
            return None
        own = self._ordered.get(entry.sender)
        if entry.kind is Kind.HEARTBEAT and not entry.signed and not (own and own.signed):
            lane = self._heartbeats.get((entry.sender,))
            if lane and len(lane.entries) >= MAX_SENDER_HEARTBEATS:
                self._drop(lane.first, "replaced")
            return lane or (Lane((entry.sender,)) if len(self._heartbeats) < MAX_SENDERS else None)
        if entry.signed or entry.kind <= Kind.CONTROL or (entry.kind is Kind.WRITE and own and own.signed):
            if own is None:
                return Lane(entry.sender) if len(self._ordered) < MAX_SENDERS else None
            if entry.kind <= Kind.CONTROL:
                return own if own.urgent < MAX_SENDER_FRAMES else None
            return own
        lane = self._transfers.lane_for(entry) if entry.kind is Kind.BULK else self._shared[entry.kind]
        if len(lane.entries) >= MAX_LANE_FRAMES:
            if entry.kind is not Kind.STATE:
                return None
            self._shed_one(lane.first)
        return lane

    def _replace_control(self, entry: Entry, lane: Lane) -> None:
        """Not across a command: the vehicle must see the sticks that it was given with."""
        if not self.crowded and (not lane.urgent or entry.at - lane.urgent_since < _CONTROL_PATIENCE):
            return
        for waiting in list(islice(reversed(lane.entries), _LOOK_BACK)):
            if waiting.kind is Kind.COMMAND or (waiting.message == entry.message and waiting.stream != entry.stream):
                return
            if waiting.message == entry.message:
                self._drop(waiting, "replaced")

    def _merge_retry(self, entry: Entry, lane: Lane) -> None:
        for waiting in islice(reversed(lane.entries), _LOOK_BACK):
            if waiting.sender == entry.sender and waiting.kind not in (Kind.STATE, Kind.HEARTBEAT):
                same = waiting.message == entry.message and kinds.payload(waiting.frame) == kinds.payload(entry.frame)
                if same and entry.at - waiting.at >= _RETRY:
                    self._drop(waiting, "merged")
                return

    def _bring_writes(self, sender: bytes, lane: Lane) -> None:
        """Commands and steering must not overtake their sender's writes, so they move up too."""
        for waiting in [entry for entry in self._dialogue.entries if entry.sender == sender]:
            self._dialogue.remove(waiting)
            lane.add(waiting)

    def judge(self, now: float, usual_wait: float) -> None:
        """Call before each run of `take`."""
        self.pressure.judge(now, now - self._telemetry.first.at if self._telemetry.entries else 0.0, usual_wait)
        self._vital_run = self._vital_credit if self.pressure.backlogged else 0

    def take(self, now: float, least: Need = Need.TELEMETRY) -> Entry | None:
        """The next frame that is at least that pressing. Tell `charge` what it cost."""
        while lane := self._next_lane(least):
            entry = lane.first
            if lane is self._telemetry and self._vital and self._vital_run:
                entry = next(iter(self._vital))
                paid = self._wanted(entry, now)
                self._vital_run, self._vital_credit = self._vital_run - paid, self._vital_credit - paid
            if not self._wanted(entry, now):
                self._drop(entry, "expired")
            elif entry.ticket and not self.claim(entry, entry.ticket, now):
                self._remove(entry)
            elif least is Need.ESSENTIAL and entry.kind is Kind.CONTROL:
                self._drop(entry, "replaced")
            elif entry.kind is not Kind.STATE:
                self._remove(entry)
                return entry
            elif state := self._freshen(entry, now, least):
                self._vital_credit = min(self._vital_credit + (state.message not in catalogue.VITAL), _VITAL_RUN)
                return state
        return None

    def _wanted(self, entry: Entry, now: float) -> bool:
        lane = entry.lane
        if entry.kind is Kind.CORRECTION and not self._corrections.wanted(entry, now):
            return False
        if entry.kind is Kind.BULK and lane.urgent and now - lane.urgent_since > _SIGNED_PATIENCE:
            return False
        return now - entry.at < entry.meaning.lifetime

    def charge(self, entry: Entry, cost: float) -> None:
        entry.lane.served += cost

    def _next_lane(self, least: Need) -> Lane | None:
        if self._heartbeats or self._ordered:
            essential = least is Need.ESSENTIAL
            urgent = next((x for x in self._ordered.values() if (x.essential if essential else x.urgent)), None)
            self._heartbeat_next = not self._heartbeat_next
            if self._heartbeats and (urgent is None or self._heartbeat_next):
                return self._rotate(self._heartbeats, next(iter(self._heartbeats.values())))
            if urgent:
                return self._rotate(self._ordered, urgent)
        if least >= Need.CONTROL:
            return None
        lanes = [lane for lane in self._lanes if lane.entries]
        lanes += self._ordered.values()
        if len(lanes) < 2:
            self._served = lanes[0].served if lanes else self._served
            return lanes[0] if lanes else None
        self._served = min(lane.served for lane in lanes)
        return min((lane for lane in lanes if lane.served <= self._served + _LEAD), key=lambda lane: lane.first.at)

    @staticmethod
    def _rotate(lanes: dict[Hashable, Lane], lane: Lane) -> Lane:
        lanes[lane.owner] = lanes.pop(lane.owner)
        return lane

    def _freshen(self, entry: Entry, now: float, least: Need) -> Entry | None:
        """The frame to send in the place of this state, if any. What is older in its stream goes."""
        stream, waited = self._streams[entry.stream], now - entry.at
        newest = stream[-1]
        hurried = self.pressure.overloaded or entry.lane.urgent  # the latter: signed, and in something urgent's way
        overdue = newest is not entry and waited > (self.pressure.usual_wait if hurried else PATIENCE)
        if entry.lane.urgent and (least >= Need.CONTROL or waited > PATIENCE):
            overdue = True
        jumps = self.pressure.overloaded and not entry.signed and not newest.signed
        if overdue and not jumps:
            self._shed_one(entry)
            return None
        if jumps and (overdue or entry in self._vital):
            entry = newest
        while stream[0] is not entry:
            self.pressure.shed += overdue  # what was replaced by choice is no sign of overload
            self._drop(stream[0], "replaced")
        self._remove(entry)
        return entry

    def _shed_one(self, entry: Entry) -> None:
        self.pressure.shed += 1
        self._drop(entry, "replaced")

    def _drop(self, entry: Entry, cause: str) -> None:
        self._dropped[cause] += 1
        self._remove(entry)

    def _remove(self, entry: Entry) -> None:
        lane = entry.lane
        lane.remove(entry)
        self.frames -= 1
        self.size -= len(entry.frame)
        if entry.kind is Kind.STATE:
            stream = self._streams[entry.stream]
            stream.remove(entry)
            self._vital.pop(entry, None)
            if not stream:
                del self._streams[entry.stream]
        if lane.owner is not None and not lane.entries:
            del (self._heartbeats if isinstance(lane.owner, tuple) else self._ordered)[lane.owner]
