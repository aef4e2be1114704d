"""One end of a link: its public face, and the life of its sessions."""

import os
from collections.abc import Callable, Hashable
from typing import NamedTuple

from mavsec import ciphers
from mavsec.ciphers.base import CipherFactory
from mavsec.futures import Tasks
from mavsec.handshake import Handshaker
from mavsec.keys import Node
from mavsec.link import report
from mavsec.link.context import Context
from mavsec.link.handshake import admission
from mavsec.link.handshake.negotiation import Negotiation
from mavsec.link.limits import HOLD_PEER, MAX_MANAGEMENT_MESSAGE, NEVER, STALL
from mavsec.link.medium import shards
from mavsec.link.medium.access import Contact
from mavsec.link.medium.floor import Seat
from mavsec.link.medium.medium import Medium, limits
from mavsec.link.medium.signal import Received
from mavsec.link.path.record import Feature
from mavsec.link.queue import kinds
from mavsec.link.queue.kinds import Kind
from mavsec.link.queue.lanes import Entry
from mavsec.link.queue.queue import Need
from mavsec.link.receiver import Receiver
from mavsec.link.schedule import ENOUGH
from mavsec.link.sender import Sender
from mavsec.link.session.bond import Bonds
from mavsec.link.session.session import Session
from mavsec.link.settings import Settings
from mavsec.link.status import Correspondent, Event, State, Status
from mavsec.link.transmitter import Transmitter

_HOUSEKEEPING = 0.5
_SHORT_WAIT = 0.015  # bytes from the peer can cut a wait for the channel short, which is worth a poll if it is longer
_ANSWERING = (Kind.ANSWER, Kind.WRITE, Kind.DIALOGUE, Kind.BULK)
_LINGERING = (Kind.STATE, Kind.OTHER)


class Output(NamedTuple):
    data: bytes
    """Write this to the radio now."""
    frames: list[bytes]
    events: list[Event]
    deadline: float
    """Poll again by then."""


def check(settings: Settings) -> None:
    """Raises ValueError, with a line for the user, if a link cannot run with these settings."""
    limits(settings, leads=True)


class Link:
    """`now` is in seconds, on any clock that never goes back. Call `poll` after a run of other calls."""

    def __init__(
        self,
        settings: Settings,
        node: Node,
        handshaker: Handshaker | None = None,
        cipher: CipherFactory | None = None,
        random: Callable[[int], bytes] = os.urandom,
        wake: Callable[[], None] = lambda: None,
        bonds: Bonds | None = None,
        seat: Seat | None = None,
    ) -> None:
        """`wake` is called, from any thread, when the link wants a poll before its deadline.

        Links with the same `bonds` are paths of one peer where they reach the same one. A ground's links whose seats
        have one floor share a radio: give each all its bytes.
        """
        if seat and settings.fixed_rate:
            raise ValueError("vehicles cannot share a radio at a fixed rate")
        cipher = cipher or ciphers.software(settings.cipher)
        parts = handshaker or node.handshaker(), cipher, random, Tasks(wake), bonds or Bonds(random), seat
        self._context = context = Context(settings, node, *parts)
        self._own_handshaker = handshaker is None
        self._medium = medium = Medium(context)
        self._negotiation = Negotiation(context, medium)
        self._transmitter = Transmitter(context, medium, self._negotiation)
        self._receiver = Receiver(context, medium, self._negotiation, self._adopt, self._end)
        self._sender: Sender | None = None
        self._stalled = False
        self._deadline = NEVER
        self.correspondent: Correspondent | None = None
        self.destination: Hashable = None
        """Where the last poll's data goes: the `source` of what it answers, or of the peer's newest record."""

    @property
    def _session(self) -> Session | None:
        return self._receiver.session

    def send(self, frame: bytes, now: float, arrived: float | None = None) -> bool:
        """Takes one whole MAVLink frame. False if the last deadline still holds, so that no poll is needed.

        `arrived` is when the frame reached this machine, if it has waited in a buffer since; its age counts from then.
        Without a session the frame is dropped: nothing waits for a link to come up.
        """
        if not kinds.is_frame(frame):
            raise ValueError("not one whole MAVLink frame")
        context, sender = self._context, self._sender
        if sender is None or sender.session.records.update_only:
            context.counters.dropped["no_session"] += 1
            return False
        entry = Entry(frame, now if arrived is None else min(arrived, now), context.initiates)
        context.counters.offered(entry)
        if entry.kind in _ANSWERING:
            sender.schedule.hold(-NEVER)
        queue = sender.session.queue
        before = queue.size
        sender.session.member.add(entry, now)
        if entry.kind not in _LINGERING or before < ENOUGH <= queue.size:
            return True
        return not before and (self._deadline > sender.schedule.lingers_until or queue.need is not Need.TELEMETRY)

    def manage(self, message: bytes) -> bool:
        """Sends a message to the peer's gateway, whole and in order, with less priority than any frame.

        False if there is no session, the peer is too old for such messages, or too many wait. Those that are under
        way when a session ends are lost with it.
        """
        if not 0 < len(message) <= MAX_MANAGEMENT_MESSAGE:
            raise ValueError(f"a management message has 1 to {MAX_MANAGEMENT_MESSAGE} bytes")
        session = self._session
        return bool(
            session and self.correspondent and not self.correspondent.older and session.management.send(message)
        )

    @property
    def old_epoch(self) -> bool:
        """As in `Status`."""
        return report.in_old_epoch(self._context, self._session)

    def allow_updates(self, allowed: bool) -> None:
        """Whether a ground and a vehicle that cannot link may open a session for `manage` alone."""
        self._context.updates = allowed

    @property
    def management_backlog(self) -> int:
        """Bytes given to `manage` that have not begun to cross."""
        return self._session.management.backlog if self._session else 0

    def messages(self) -> list[bytes]:
        """Those that the peer gave to `manage`, and that have arrived since the last call."""
        return self._session.management.take() if self._session else []

    @property
    def address(self) -> Hashable:
        """The `source` of the peer's newest authentic record."""
        return self._session.records.address if self._session else None

    @property
    def bond(self) -> Hashable:
        """Equal for links that are paths to one peer. None without a session."""
        return self._session.member.bond if self._session else None

    @property
    def listens(self) -> bool:
        """False while another seat has the floor. What is given to `receive` is then ignored."""
        return self._medium.listens

    def receive(self, data: bytes, now: float, source: Hashable = None) -> bool:
        """Takes bytes from the radio, as its model's `receive_filter` gives them. `source` is a datagram's address.

        False if the last deadline still holds, so that no poll is needed. That is so for most parts of a record.
        """
        context, receiver, medium, sender = self._context, self._receiver, self._medium, self._sender
        context.now, news = now, False
        for signal in data.signals if isinstance(data, Received) else ():
            medium.reported(signal, sender is not None and sender.outlook.contact is not Contact.TWO_WAY, now)
            news = True
        if data and medium.listens:
            context.heard_at = now
            news |= receiver.receive(data, source)
        if self._sender and receiver.asked_at == now:
            self._sender.schedule.hold(now + medium.timing.answer_hold)
        return news or medium.shared(now) or self._transmitter.held_until > now + _SHORT_WAIT

    def poll(self, now: float) -> Output:
        context, receiver, medium = self._context, self._receiver, self._medium
        context.now = now
        if context.tasks.waiting:
            context.tasks.resume()
        context.counters.tick(now)
        if self._session:
            self._watch(self._session)
        deadline = self._session.member.poll(now) if self._session else NEVER
        deadline = min(deadline, self._transmitter.run(self._sender, receiver.opening))
        data, self.destination, more_at = medium.pacer.take(now)
        self._deadline = min(deadline, more_at, now + _HOUSEKEEPING)
        output = Output(data, receiver.frames, context.events, self._deadline)
        receiver.frames, context.events = [], []
        return output

    def status(self, now: float) -> Status:
        self._context.now = now
        context, session, problems = self._context, self._session, self._negotiation.problems
        if session and session.records.update_only:
            session = None
        state: State = "searching" if session is None else "stalled" if self._stalled else "up"
        return report.status(context, self._medium, session, state, problems)

    def update_node(self, node: Node, now: float) -> None:
        """Takes new keys, peers or revocations. The session ends only if its peer or our identity is gone."""
        context, old = self._context, self._context.node
        context.now, context.node = now, node
        renamed = (bytes(node.certificate), node.fleet_key) != (bytes(old.certificate), old.fleet_key)
        if renamed and self._own_handshaker:
            context.handshaker = node.handshaker()
        session = self._session
        if session and (renamed or session.records.update_only or admission.refuse_peer(node, session.peer)):
            self._end("the keys have changed")
        if renamed or (node.psk, node.peers, node.revoked) != (old.psk, old.peers, old.revoked):
            self._negotiation.restart(self._session)

    def close(self) -> None:
        """Gives up its place in a bond and on a floor."""
        self._end("it was closed")
        if seated := self._medium.seated:
            seated.floor.leave(seated)

    def _adopt(self, session: Session) -> None:
        """Whatever waited was meant for a peer that has gone, and goes with the old session."""
        context, channel = self._context, self._medium.channel
        if old := self._session:
            if old.peer.node_id != session.peer.node_id:
                self._end(f"{session.peer.fingerprint} takes the silent peer's place")
            else:
                renewed = session.incarnation and session.incarnation == old.incarnation
                self._end("the ends have made a new session" if renewed else "the peer has restarted")
        if not context.initiates:
            self._medium.adopted(Feature.SHARED in session.features)
        self._receiver.session, self._sender = session, Sender(context, self._medium, session)
        self._negotiation.restart(session)
        most_shards = shards.MAX_NARROW if session.version == 1 else shards.MAX_WIDE
        channel.loss.allow(most_shards if Feature.SHARDS in session.features else 0)
        channel.rate.restart(context.now)
        mute = session.version == 1 or Feature.CODEC not in session.features
        self.correspondent = Correspondent(session.peer, mute, session.records.update_only)
        if session.records.update_only:
            return
        context.counters.handshakes += 1
        older = "; it runs an older mavsec, which is weaker at the edge of range" if session.version == 1 else ""
        context.report("up", f"link up with {session.peer.fingerprint}, under {context.settings.cipher}{older}")

    def _watch(self, session: Session) -> None:
        context, path = self._context, session.path
        stuck = context.now - path.unacknowledged_since
        stalled = stuck >= max(STALL, 4 * self._medium.timing.cycle)
        if session.records.update_only:
            if stalled and stuck > HOLD_PEER:
                return self._end("the peer is gone")
            self._negotiation.problems.refused(admission.behind(context.initiates, context.updates))
        elif stalled and not self._stalled:
            heard = path.heard_at > context.now - STALL
            cause = "the peer is heard, but does not hear this end" if heard else "no answer from the peer"
            context.report("stalled", f"{cause} for {stuck:.0f} s: check its power and the range")
        elif self._stalled and not stalled:
            context.report("up", f"link up again with {session.peer.fingerprint}")
        self._stalled = stalled
        session.poll()

    def _end(self, cause: str) -> None:
        if (session := self._session) and not session.records.update_only:
            if session.queue.frames:
                self._context.counters.dropped["restart"] += session.queue.frames
            self._context.report("down", f"link down: {cause}")
        if session:
            session.member.leave()
        if not self._context.initiates:
            self._medium.ended(self._context.now)
        self._receiver.session, self._sender, self._stalled = None, None, False
        self.correspondent = None
        self._medium.pacer.throttle(1.0, self._context.now)
        self._negotiation.restart(None)
