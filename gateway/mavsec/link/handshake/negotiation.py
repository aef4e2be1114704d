"""Gets from hellos to a session.

    either   hello               its offer, with a challenge
    air      hello               echoes the ground's challenge
    ground   first               Noise message 1
    air      second              Noise message 2
    ground   a record            under the new keys; the air answers it, and both ends switch

Anyone can replay a hello, so each offer heard is a candidate with a state of its own, and none can end another's
handshake. It cannot deadlock: an end without a session never stops calling, and every message has an answer that
leads on from whatever state the other end is in. The running session lives until a record under a candidate's keys
authenticates.
"""

from collections import deque
from collections.abc import Hashable
from dataclasses import replace

from mavsec.keys import Certificate
from mavsec.link.context import Context
from mavsec.link.handshake import admission, fragments, messages, passes, sharing
from mavsec.link.handshake.candidate import Candidate, Stage
from mavsec.link.handshake.incumbent import Incumbent
from mavsec.link.handshake.messages import Flag, Hello
from mavsec.link.handshake.passes import Pass
from mavsec.link.handshake.problems import Problems
from mavsec.link.limits import HELLO_LINE_SIZE, MAX_CANDIDATES, NEVER, STALL
from mavsec.link.medium.medium import Medium
from mavsec.link.session.records import RecordLayer
from mavsec.link.session.session import Session

_LEAST_INTERVAL = 0.25
_CALL_AFTER = 1.5
_EAGER = 10.0  # for so long after anyone was heard, messages are repeated at the full pace
_IDLE_PAUSE, _REFUSED_PAUSE = 0.4, 2.0  # added to it otherwise
_BESIDE_SESSION = 3.0, 30  # seconds, and lengths of a hello, between hellos while the peer answers


class Negotiation:
    def __init__(self, context: Context, medium: Medium) -> None:
        self._context, self._medium = context, medium
        self.problems = Problems(context)
        self._assembler = fragments.Assembler()
        self._own_challenges: deque[bytes] = deque(maxlen=8)
        self._offers: deque[messages.Offer] = deque(maxlen=2 * MAX_CANDIDATES)
        self._beacon_at = self._spoke_at = self._quiet_until = self._spare_at = self._counterpart_at = -NEVER
        self.restart(None)

    def restart(self, session: Session | None) -> None:
        """After a handshake, a lost session or new keys: nothing recorded so far is of use to anyone."""
        context = self._context
        self._incumbent = Incumbent(session, self._medium) if session else None
        challenge = context.random(messages.CHALLENGE_SIZE)
        self._own_challenges.append(self._incumbent.challenge(challenge) if self._incumbent else challenge)
        self._offer = admission.make_offer(context.settings, context.node, self._own_challenges[-1])
        if context.seat:
            self._offer = replace(self._offer, extension=sharing.address(context.seat.node_id))
        self._pass = passes.for_link(context.node.psk)
        self._candidates: dict[tuple[messages.Offer, Pass], Candidate] = {}
        self._hellos: dict[tuple[Flag, bytes, Pass], bytes] = {}
        self._heard_at: float | None = None
        self._stranger_at = self._turned_away_at = -NEVER
        self.problems.clear()

    @property
    def pending(self) -> list[RecordLayer]:
        """Keys that wait for their first record, and may take over now."""
        now = self._context.now
        return [keys for each in self._candidates.values() if self._free_at(each) <= now for keys in each.keys]

    # Hearing

    def stranger(self) -> None:
        """A record came that no key of ours opens. The peer may have a session with someone else."""
        self._stranger_at = self._context.now
        if not self._incumbent and not self.problems.problem:
            self._beacon_at = min(self._beacon_at, self._spoke_at + self._interval)

    def hear(self, fragment: bytes) -> bool:
        """False if it completes a message that is not authentic."""
        message = self._assembler.add(fragment)
        if len(fragment) > fragments.HEAD + 2 and not self.problems.problem:  # and so not a SiK's prompt
            self._heard_at = self._context.now
        if message is None:
            return True
        if message[0] == messages.HELLO:
            return self._hear_hello(message)
        if message[0] == (messages.SECOND if self._context.initiates else messages.FIRST):
            for candidate in self._candidates.values():
                if noise := candidate.unwrap(message):
                    if self._may_proceed(candidate):
                        candidate.hear_noise(noise)
                        self._heard(candidate)
                    return True
        return False

    def _hear_hello(self, message: bytes) -> bool:
        context = self._context
        hello = messages.open_hello(self._pass.hello_key, message)
        if hello is None:
            self.stranger()
            for key in context.node.earlier if self._idle else ():
                if hello := messages.open_hello(key, message):
                    return not self._concerns(hello) or self._hear_of_update(hello, passes.for_update(key))
            if self._seeking:
                self.problems.refused(admission.FOREIGN)
            return False
        offer, fresh = hello.offer, hello.echo == self._offer.echo
        if offer.challenge in self._own_challenges and offer.certificate == self._offer.certificate:
            return True
        if not self._concerns(hello):
            return True
        if hello.flags & Flag.UPDATE_ONLY:
            return self._hear_of_update(hello, passes.for_update(self._pass.hello_key))
        context.greeted_at = context.now
        self._note_claims(hello, fresh)
        if self._incumbent and not hello.flags & Flag.SEEKING and not (fresh and self._seeking):
            return True
        problem = admission.refuse(context.settings, context.node, self._offer, offer)
        if not problem or problem.kind != "same_role":
            self._counterpart_at = context.now
        elif context.now < self._counterpart_at + _EAGER:
            return True  # a neighbour, which calls the same end as we do
        if problem and problem.kind == "unnamed_peer" and context.updates and not context.initiates:
            self._hear_of_update(hello, passes.for_update(self._pass.hello_key))
        if problem and (not self._incumbent or self._incumbent.session.path.retries):
            self.problems.refused(problem)
            self.stranger()
        if problem and problem.kind not in admission.MISMATCHES:
            return True
        self._consider(hello, self._pass, refused=problem is not None)
        return True

    def _concerns(self, hello: Hello) -> bool:
        return sharing.concerns(self._context, self._medium, self.problems, hello, hello.echo == self._offer.echo)

    def _hear_of_update(self, hello: Hello, under: Pass) -> bool:
        """A revoked node can make such a hello, so it gets no air time and no curve work that a link could use."""
        context, now = self._context, self._context.now
        linking = (each for each in self._candidates.values() if each.fresh and not each.under.update_only)
        if not self._idle or any(now < each.heard_at + _EAGER for each in linking):
            return True
        context.greeted_at = now
        problem = admission.refuse(context.settings, context.node, self._offer, hello.offer, update_only=True)
        self.problems.refused(problem or admission.behind(context.initiates, context.updates))
        if problem or not context.updates:
            return True
        if incumbent := self._incumbent:
            peer = Certificate.from_bytes(hello.offer.certificate)
            if not (incumbent.is_peer(peer) or incumbent.yields_at(peer, now) <= now):
                return True
        self._consider(hello, under, refused=False)
        return True

    def _consider(self, hello: Hello, under: Pass, refused: bool) -> None:
        candidate = self._candidates.get((hello.offer, under)) or self._enrol(hello.offer, under, refused)
        candidate.hear_hello(hello.echo == self._offer.echo, not refused and self._may_proceed(candidate))
        self._heard(candidate)

    def _note_claims(self, hello: Hello, fresh: bool) -> None:
        """Any node of the fleet can forge these, so they are reported, and stop nothing."""
        offer = hello.offer
        if offer not in self._offers:
            for other in (self._offer, *self._offers):
                if other.challenge == offer.challenge:
                    self.problems.warn(admission.copied_challenge(other.certificate, offer.certificate))
            self._offers.append(offer)
        for flag, event in ((Flag.TWIN, admission.TWIN_OF_OURS), (Flag.PLACE_HELD, admission.PLACE_TAKEN)):
            if fresh and hello.flags & flag:
                self.problems.refused(event)
                self._turned_away_at = self._context.now

    def _heard(self, candidate: Candidate) -> None:
        incumbent, now = self._incumbent, self._context.now
        candidate.address = self._context.source
        self._medium.addressed(now)
        if candidate.refused:
            return
        self._quiet_until = min(self._quiet_until, now)
        if not incumbent:
            return
        if incumbent.is_peer(candidate.peer):
            incumbent.ping(now)
        elif self._free_at(candidate) > now:
            session = incumbent.session
            self.problems.warn(admission.place_held(session.peer, candidate.peer, session.delivery.armed))

    def _enrol(self, offer: messages.Offer, under: Pass, refused: bool) -> Candidate:
        def worth(each: Candidate) -> tuple[bool, bool, bool, float]:
            return each.fresh and not each.under.update_only, bool(each.keys), each.fresh, each.heard_at

        if len(self._candidates) >= MAX_CANDIDATES:
            least = min(self._candidates.values(), key=worth)
            del self._candidates[least.offer, least.under]
        candidate = Candidate(self._context, self._medium, self._offer, offer, under, refused)
        self._candidates[offer, under] = candidate
        return candidate

    # The running session

    @property
    def _seeking(self) -> bool:
        if not self._incumbent:
            return True
        now, path = self._context.now, self._incumbent.session.path
        if self._calls and max(path.heard_at, path.unacknowledged_since) < now - _CALL_AFTER:
            return True
        return path.heard_at < now - STALL and now < self._stranger_at + _EAGER

    @property
    def _calls(self) -> bool:
        """Whether a peer that has restarted may be waiting for a hello: to be called, or to learn our address."""
        radio, medium = self._medium.timing.stated, self._medium
        if medium.seated or not radio.duplex:
            return medium.seated is not None
        return radio.is_network or medium.shared(self._context.now)

    @property
    def _idle(self) -> bool:
        """No link is in use."""
        session = self._incumbent.session if self._incumbent else None
        if not session or session.records.update_only:
            return True
        return bool(session.path.retries) and session.path.heard_at < self._context.now - STALL

    def _free_at(self, candidate: Candidate) -> float:
        """When the running session lets this candidate take over."""
        if not self._incumbent:
            return -NEVER
        if self._incumbent.session.records.update_only and not (candidate.under.update_only or candidate.refused):
            return -NEVER
        return NEVER if candidate.refused else self._incumbent.yields_at(candidate.peer, self._context.now)

    def _may_proceed(self, candidate: Candidate) -> bool:
        """The peer's restart is taken as far as keys at once, which also proves a twin."""
        incumbent = self._incumbent
        if not incumbent or self._free_at(candidate) <= self._context.now:
            return True
        return incumbent.is_peer(candidate.peer) and not incumbent.made(candidate.offer.challenge)

    def _is_twin(self, candidate: Candidate) -> bool:
        incumbent = self._incumbent
        if not incumbent or candidate.stage is not Stage.KEYED or incumbent.made(candidate.offer.challenge):
            return False
        if candidate.heard_at <= incumbent.session.path.confirmed_at:
            return False  # the peer itself, which began again before it had any of our records
        alive = incumbent.answered_since(candidate.keyed_at) and self._free_at(candidate) > self._context.now
        return alive and incumbent.is_peer(candidate.peer)

    # Speaking

    @property
    def _interval(self) -> float:
        timing = self._medium.timing
        hops = 2 * timing.radio.latency + 0.1 if timing.radio.duplex else 4 * timing.hop
        return max(2 * timing.radio.send_time(HELLO_LINE_SIZE) + hops + 0.05, _LEAST_INTERVAL)

    def due(self) -> float:
        """When there is next something to say."""
        seeking = self._seeking and not (self._context.seat and self._medium.timing.stated.duplex)  # vehicles call us
        if not self._candidates and not seeking:
            return NEVER
        due = min(map(self._due_at, self._candidates.values()), default=NEVER)
        return max(self._quiet_until, min(due, self._beacon_at if seeking else NEVER))

    def _due_at(self, candidate: Candidate) -> float:
        now, free_at = self._context.now, self._free_at(candidate)
        if candidate.busy or now > candidate.heard_at + _EAGER + 4 * self._interval:
            return NEVER
        if free_at <= now or (candidate.answering and not candidate.commits):
            return candidate.due
        if candidate.commits and not self._is_twin(candidate):
            return max(candidate.due, free_at)
        return max(candidate.due, min(free_at, self._spare_at))

    def speak(self) -> tuple[bytes | RecordLayer, Hashable]:
        """The message that is due, or new keys that must send their first record; and where it goes."""
        now, flags = self._context.now, Flag.SEEKING if self._seeking else Flag(0)
        self._heard_at = now if self._heard_at is None else self._heard_at
        self._spoke_at, self._quiet_until = now, now + self._interval / 2
        waiting = [candidate for candidate in self._candidates.values() if self._due_at(candidate) <= now]
        if not waiting:
            slow = bool(self._incumbent) and not self._medium.seated  # whose floor rations its calls
            self._beacon_at = now + self._pause(now < self._heard_at + _EAGER, slow)
            address = self._incumbent.session.records.address if self._incumbent else None
            return self._hello(flags, None), address
        candidate = max(waiting, key=lambda each: (each.answering, each.heard_at))
        pause = self._pause(now < self._heard_at + _EAGER, candidate.refused)
        self._beacon_at = now + pause + self._interval / 2
        if self._incumbent and self._free_at(candidate) > now:
            seconds, hellos = _BESIDE_SESSION
            self._spare_at = now + max(seconds, hellos * self._medium.timing.radio.send_time(HELLO_LINE_SIZE))
            if refusal := self._refusal(self._incumbent, candidate):
                candidate.due, candidate.answering = NEVER, False
                return self._hello(flags | refusal, candidate), candidate.address
            pause = pause if candidate.fresh or self._free_at(candidate) < NEVER else NEVER
        return candidate.speak(now + pause) or self._hello(flags, candidate), candidate.address

    def _refusal(self, incumbent: Incumbent, candidate: Candidate) -> Flag:
        if self._is_twin(candidate):
            incumbent.has_twin(self._context.now)
            self.problems.warn(admission.TWIN_OF_PEER)
            return Flag.TWIN
        return Flag(0) if candidate.refused or incumbent.is_peer(candidate.peer) else Flag.PLACE_HELD

    def _pause(self, eager: bool, slow: bool) -> float:
        slow = slow or self._context.now < self._turned_away_at + _EAGER
        extra = _REFUSED_PAUSE if slow else 0.0 if eager else _IDLE_PAUSE
        return (self._interval + extra) * (1 + self._context.chance() / 2)

    def _hello(self, flags: Flag, to: Candidate | None) -> bytes:
        """A repeat is the same bytes, so that its fragments add up."""
        echo, under = (to.offer.echo, to.under) if to else (bytes(messages.ECHO_SIZE), self._pass)
        # A call does not silence a session that is not shared, since it may be a recording, but it is answered.
        shared = self._medium.shared(self._context.now) or bool(to and sharing.is_call(to.offer))
        called = shared and not self._context.initiates
        flags |= Flag.UPDATE_ONLY * under.update_only | Flag.CALLED * called
        hello = self._hellos.pop((flags, echo, under), None) or messages.seal_hello(
            under.hello_key, Hello(self._offer, flags, echo), self._context.random(messages.NONCE_SIZE)
        )
        self._hellos[flags, echo, under] = hello
        if len(self._hellos) > MAX_CANDIDATES + 1:
            del self._hellos[next(iter(self._hellos))]
        return hello
