"""A session's keys, and their renewal.

A rekey is a whole new handshake, carried in the reliable stream and bound to the one before it. Counters, streams and
codecs run on, so no frame is lost. The ground sends under the new keys as soon as it has them; each end drops the
old ones when a record under the new ones authenticates.
"""

from dataclasses import replace

from mavsec.ciphers import Cipher
from mavsec.futures import Steps
from mavsec.handshake import ENTROPY_SIZE, MESSAGE_SIZE, Initiation, Secrets, Terms
from mavsec.link.context import Context
from mavsec.link.limits import NEVER, REKEY_RETRY


class Keyring:
    def __init__(self, context: Context, terms: Terms, secrets: Secrets) -> None:
        self._context, self._terms = context, terms
        self.messages: list[bytes] = []
        """For the stream. An empty one asks the ground to begin."""
        self.sending = context.cipher(secrets.send)
        self.receiving = [context.cipher(secrets.receive)]  # the one in use, then the next
        self._transcript = secrets.transcript
        self._next: tuple[Cipher, bytes] | None = None  # its sending cipher and transcript
        self._initiation: Initiation | None = None
        self._busy = self._asked = False
        self._keyed_at, self._tried_at = context.now, -NEVER
        self._records = 0

    def used(self, cipher: Cipher) -> None:
        """A record was sealed, or authenticated, under this cipher."""
        self._records += 1
        if self._next and cipher is self.receiving[-1]:
            self.sending, self._transcript = self._next
            self.receiving, self._next = [cipher], None
            self._keyed_at, self._tried_at, self._records, self._asked = self._context.now, -NEVER, 0, False
            self._context.counters.rekeys += 1
            self._context.report("rekeyed", "session keys renewed")

    def poll(self, may_repeat: bool) -> None:
        """`may_repeat` says that the peer has our last message. Until a rekey can finish, the old keys serve."""
        context, now = self._context, self._context.now
        worn = now - self._keyed_at >= context.settings.rekey_seconds or self._records >= context.settings.rekey_records
        idle = may_repeat and not self._busy and not self._next
        if (worn or self._asked) and idle and now - self._tried_at >= REKEY_RETRY:
            self._tried_at = now
            if context.initiates:
                self._run(self._initiate())
            else:
                self.messages.append(b"")

    def heard(self, message: bytes) -> None:
        if not message:
            self._asked = self._context.initiates
        elif len(message) == MESSAGE_SIZE and not self._busy:
            self._run(self._finish(message) if self._context.initiates else self._respond(message))

    def _run(self, steps: Steps[None]) -> None:
        def alone() -> Steps[None]:
            self._busy = True
            yield from steps
            self._busy = False

        self._context.tasks.start(alone())

    def _bound_terms(self) -> Terms:
        return replace(self._terms, prologue=b"mavsec rekey" + self._transcript)

    def _initiate(self) -> Steps[None]:
        self._initiation = yield self._context.handshaker.initiate(
            self._bound_terms(), self._context.random(ENTROPY_SIZE)
        )
        if self._initiation:
            self.messages.append(self._initiation.message)

    def _respond(self, message: bytes) -> Steps[None]:
        entropy = self._context.random(ENTROPY_SIZE)
        if answer := (yield self._context.handshaker.respond(self._bound_terms(), entropy, message)):
            self._install(answer[1])
            self.messages.append(answer[0])

    def _finish(self, reply: bytes) -> Steps[None]:
        if self._initiation and (secrets := (yield self._initiation.finish(reply))):
            self._initiation = None
            self.sending = self._install(secrets)

    def _install(self, secrets: Secrets) -> Cipher:
        sending = self._context.cipher(secrets.send)
        self._next = sending, secrets.transcript
        self.receiving = [self.receiving[0], self._context.cipher(secrets.receive)]
        return sending
