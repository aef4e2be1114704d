"""One handshake under way, with whoever made one offer.

    ground   HEARD --- a fresh hello: we send `first` ---> INITIATED --- `second` ---> KEYED: we send a record
    air      HEARD --- `first`: we send `second` ------------------------------------> KEYED

Only an offer whose sender has echoed our challenge costs curve work. Keys stay until some session is adopted, since
the peer may have switched to them already.
"""

from collections import deque
from enum import Enum, auto

from mavsec.futures import Steps
from mavsec.handshake import ENTROPY_SIZE, Initiation, Secrets, Terms
from mavsec.keys import Certificate
from mavsec.link.context import Context
from mavsec.link.handshake import messages
from mavsec.link.handshake.messages import Offer
from mavsec.link.handshake.passes import Pass
from mavsec.link.limits import NEVER
from mavsec.link.medium.medium import Medium
from mavsec.link.session.records import RecordLayer

_HELLO_EVERY = 3  # of the ground's tries, in case the air has forgotten our offer
_SPREAD = 0.15
_FAILED_RECORDS = 2  # and then a hello from the air: it lacks these keys
_FAILED_REPLIES = 4  # a device may have forgotten its side of the handshake


class Stage(Enum):
    HEARD = auto()
    INITIATED = auto()
    KEYED = auto()


class Candidate:
    def __init__(
        self, context: Context, medium: Medium, ours: Offer, theirs: Offer, under: Pass, refused: bool
    ) -> None:
        self._context, self._medium = context, medium
        ground, air = (ours, theirs) if context.initiates else (theirs, ours)
        self._terms = Terms(theirs.certificate, under.psk, messages.prologue(context.node.fleet_key, ground, air))
        self.offer, self.under, self.refused = theirs, under, refused
        self.stage = Stage.HEARD
        self.fresh = self.busy = False
        self.heard_at = self.due = context.now
        self.address = context.source
        self.answering = False
        """What is due answers a message that was no recording."""
        self.keyed_at = NEVER
        self.keys: deque[RecordLayer] = deque(maxlen=2)
        self._owes_hello = True
        self._tries = self._failures = 0
        self._initiation: Initiation | None = None
        self._firsts: deque[bytes] = deque(maxlen=16)  # those answered, the newest last
        self._second = b""

    @property
    def peer(self) -> Certificate:
        return Certificate.from_bytes(self.offer.certificate)

    @property
    def commits(self) -> bool:
        """Whether our next message would let the peer switch to new keys."""
        return self.stage is Stage.KEYED and not self._says_hello

    @property
    def _says_hello(self) -> bool:
        retrying = self._context.initiates and not self.answering and self._tries % _HELLO_EVERY == _HELLO_EVERY - 1
        return self._owes_hello or self.stage is Stage.HEARD or retrying

    def hear_hello(self, fresh: bool, may_proceed: bool) -> None:
        self.heard_at = self._context.now
        if self.refused:
            return
        self.fresh |= fresh
        leads_on = fresh and may_proceed and self._context.initiates
        if leads_on or not self.answering:  # an answer that waits for air time is kept
            self._reply(hello=not leads_on, fresh=leads_on)
        if leads_on and (self.stage is Stage.HEARD or self._failures >= self._patience):
            self._run(self._initiate())

    def unwrap(self, message: bytes) -> bytes | None:
        return None if self.refused else messages.unwrap(self._terms.psk, self._terms.prologue, message)

    def hear_noise(self, message: bytes) -> None:
        self.fresh, self.heard_at = True, self._context.now
        self._run(self._finish(message) if self._context.initiates else self._respond(message))

    def speak(self, retry_at: float) -> bytes | RecordLayer | None:
        """A Noise message, keys that must send their first record, or None for a hello. Only the ground retries."""
        hello, initiates = self._says_hello, self._context.initiates
        self._tries, self._owes_hello, self.answering = self._tries + 1, False, False
        self.due = retry_at if initiates or self.refused else NEVER
        if hello:
            return None
        if not initiates:
            return self._second
        if self._initiation:
            return self._wrap(messages.FIRST, self._initiation.message)
        self._failures += 1
        return self.keys[-1]

    @property
    def _contends(self) -> bool:
        return not self._context.initiates and not self._medium.shared(self._context.now)

    @property
    def _patience(self) -> int:
        return _FAILED_RECORDS if self.stage is Stage.KEYED else _FAILED_REPLIES

    def _reply(self, hello: bool = False, fresh: bool = True) -> None:
        """Several may answer one hello. After a first try, chance keeps them from colliding again."""
        wait = _SPREAD * self._context.chance() if hello and self._tries and self._contends else 0.0
        self.due, self._owes_hello, self.answering = min(self.due, self._context.now + wait), hello, fresh

    def _wrap(self, kind: int, message: bytes) -> bytes:
        return messages.wrap(self._terms.psk, self._terms.prologue, kind, message)

    def _run(self, steps: Steps[None]) -> None:
        def alone() -> Steps[None]:
            self.busy = True
            yield from steps
            self.busy = False

        if not self.busy:
            self._context.tasks.start(alone())

    def _initiate(self) -> Steps[None]:
        context = self._context
        self._initiation = yield context.handshaker.initiate(self._terms, context.random(ENTROPY_SIZE))
        self.stage, self._failures, self._tries = Stage.INITIATED if self._initiation else Stage.HEARD, 0, 0
        if not self._initiation:
            self.due, self.answering = NEVER, False

    def _respond(self, message: bytes) -> Steps[None]:
        context = self._context
        if message not in self._firsts:
            answer = yield context.handshaker.respond(self._terms, context.random(ENTROPY_SIZE), message)
            if answer is None:
                return
            self._firsts.append(message)
            self._second = self._wrap(messages.SECOND, answer[0])
            self._keyed(answer[1])
        elif message == self._firsts[-1]:
            self._reply()

    def _finish(self, reply: bytes) -> Steps[None]:
        if not self._initiation:
            return
        if secrets := (yield self._initiation.finish(reply)):
            self._initiation = None
            self._keyed(secrets)
        else:
            self._failures += 1

    def _keyed(self, secrets: Secrets) -> None:
        self.keys.append(RecordLayer(self._context, self._medium, self._terms, secrets, self.under.update_only))
        self.stage, self._failures, self._tries = Stage.KEYED, 0, 0
        self.keyed_at = min(self.keyed_at, self._context.now)
        self._reply()
