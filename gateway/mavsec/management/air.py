"""A vehicle's end. It links only with its named grounds, so any other can ask for nothing but to update it."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from mavsec.keys import MAX_FILE_SIZE
from mavsec.management.end import LARGEST_READ, READ_IN_FLIGHT, End, Host, Job
from mavsec.management.exchange import PATIENCE, FarError, Message
from mavsec.management.journal import Entry
from mavsec.management.log_stream import Sender
from mavsec.management.pipes import Peer, Pipes
from mavsec.management.status import FarLogs

log = logging.getLogger(__name__)

TRIAL_SECONDS = 75.0
_TIME_TO_ANSWER = 0.5
_ASK_AGAIN = 3.0
_MOST_RUNS = 4
_LONGEST_GO = PATIENCE - 5.0
"""A `go` that comes later is refused, since the ground is about to stop waiting for its answer."""
_TIME_TO_OPEN = 1.0
"""New settings get this long to open their ports and their log, before the vote tells how that went."""


@dataclass(frozen=True)
class _Order:
    """What cuts the link, and so waits for the `go` which says that the ground has heard the reply."""

    id: str
    peer: int
    time: float
    carry_out: Callable[[], object]


class Air(End):
    def __init__(self, pipes: Pipes, host: Host) -> None:
        super().__init__(pipes, host, TRIAL_SECONDS)
        self._update = "", bytearray()
        self._inquiry: Future[None] | None = None
        self._runs: dict[tuple[int, str], Sender] = {}
        self._order: _Order | None = None
        self._answering_until = 0.0
        self._requests: dict[str, Callable[[Peer, Message], Message]] = {
            "ping": lambda peer, request: Message(),
            "status": self._status,
            "settings": lambda peer, request: Message(host.settings().model_dump()),
            "logs": lambda peer, request: Message(FarLogs(logs=host.logs()).model_dump()),
            "read": self._read,
            "stream": self._stream,
            "try": self._try,
            "go": self._go,
            "vote": self._vote,
            "keep": self._keep,
            "update": self._take_update,
            "restart": self._restart,
        }

    def _serve(self, peer: Peer, request: Message) -> Message:
        kind = request.get("kind", str)
        if not self._host.managed:
            raise FarError("off", "the air end has switched management off; set node.managed = true there")
        if peer.update_only and kind != "update":
            raise FarError("permission", "the two ends' keys differ, so only the fleet's update can pass")
        if kind not in self._requests:
            raise FarError("invalid", "the air end cannot do this; install the same mavsec on both ends")
        return self._requests[kind](peer, request)

    def _status(self, peer: Peer, request: Message) -> Message:
        return Message(self._host.status(self.trial.change is not None, request.get("events", bool)).model_dump())

    def _read(self, peer: Peer, request: Message) -> Message:
        return Message(
            {}, self._host.read_log(request.get("name", str), request.get("offset", int), self._size(request))
        )

    def _stream(self, peer: Peer, request: Message) -> Message:
        """The next part of a run, which its first request begins."""
        key, read = (peer.node_id, request.get("run", str)), partial(self._host.read_log, request.get("name", str))
        sender = self._runs.pop(key, None) or Sender(read, request.get("offset", int), request.get("end", int))
        self._runs = dict([*self._runs.items(), (key, sender)][-_MOST_RUNS:])
        return sender.next(self._size(request))

    def _size(self, request: Message) -> int:
        return min(max(request.get("size", int), 0), READ_IN_FLIGHT if self._pipes.armed else LARGEST_READ)

    def _try(self, peer: Peer, request: Message) -> Message:
        self._require_ready()
        if "shared" in request.fields:
            change = self._plan_shared(peer, request.get("shared", dict))
        else:
            change = self._host.plan_text(peer.device, request.get("revision", str), request.get("text", str))
        entry = Entry(id=request.get("id", str), peer=peer.node_id, change=change)

        def begin() -> None:
            self.trial.begin(entry)
            log.info("%s changes the settings, on trial: %s", peer.name, "; ".join(change.notes) or "nothing that runs")

        self._order = _Order(entry.id, peer.node_id, self._pipes.now(), begin)
        return Message({"notes": change.notes})

    def _go(self, peer: Peer, request: Message) -> Message:
        order, self._order, now = self._order, None, self._pipes.now()
        if not (order and self._is_about(order, peer, request) and now < order.time + _LONGEST_GO):
            raise FarError("conflict", "the link is too full or too weak to agree on the moment; try again")
        self._require_ready()
        self._answering_until = now + _TIME_TO_ANSWER
        order.carry_out()
        return Message()

    def _vote(self, peer: Peer, request: Message) -> Message:
        entry = self.trial.change
        if not (entry and self._is_about(entry, peer, request)) or self.trial.phase == "undoing":
            raise FarError("conflict", str(self.trial.failure or "the air end has gone back to its old settings"))
        ready = self._pipes.now() >= self.trial.switched + _TIME_TO_OPEN and self.trial.vote()
        return Message({"ready": ready, "warnings": self._host.troubles() if ready else []})

    def _keep(self, peer: Peer, request: Message) -> Message:
        if (entry := self.trial.change) and self._is_about(entry, peer, request) and self.trial.phase == "voted":
            self.trial.settle(keep=True)
        return Message()

    def _require_ready(self) -> None:
        self._require_disarmed()
        self._require_settled()

    @staticmethod
    def _is_about(entry: Entry | _Order, peer: Peer, request: Message) -> bool:
        return (entry.id, entry.peer) == (request.get("id", str), peer.node_id)

    def _take_update(self, peer: Peer, request: Message) -> Message:
        """Answers with where to go on, which outlasts the session, or with whether it held anything new."""
        self._require_disarmed()
        digest, size = request.get("digest", str), request.get("size", int)
        if size > MAX_FILE_SIZE:
            raise FarError("invalid", "that is too large to be a fleet's update")
        if digest != self._update[0]:
            self._update = digest, bytearray()
        received = self._update[1]
        if request.get("offset", int) == len(received):
            received += request.data
        if len(received) < size:
            return Message({"offset": len(received)})
        self._update = "", bytearray()
        if news := self._host.take_update(bytes(received)):
            log.info("took the fleet's update from %s", peer.name)
        return Message({"news": news})

    def _restart(self, peer: Peer, request: Message) -> Message:
        def later() -> Job[None]:
            yield from self._sleep(_TIME_TO_ANSWER)
            self._require_disarmed()
            log.info("%s restarts this gateway", peer.name)
            self._host.restart()

        self._require_ready()
        self._order = _Order(request.get("id", str), peer.node_id, self._pipes.now(), lambda: self.start(later()))
        return Message()

    def _holds(self) -> bool:
        linked = any(peer.up and not peer.update_only for peer in self._pipes.peers)
        return (self._pipes.armed and linked) or self._pipes.now() < self._answering_until

    def _require_disarmed(self) -> None:
        self._refuse_if(self._pipes.armed)

    def _act(self) -> None:
        entry = self.trial.change
        if entry and self.trial.phase == "voted" and (self._inquiry is None or self._inquiry.done()):
            self._inquiry = self.start(self._inquire(entry))

    def _inquire(self, entry: Entry) -> Job[None]:
        """Asks the ground what it decided. For any other ground, the settings that it has linked with are right."""
        yield from self._sleep(_ASK_AGAIN)
        peers = [peer for peer in self._pipes.peers if peer.up and not peer.update_only]
        peer = next((peer for peer in peers if peer.node_id == entry.peer), None)
        side, outcome = self.trial.on_new, None
        if peer:
            with suppress(FarError):
                outcome = (yield from self._ask(peer, "outcome", id=entry.id)).get("outcome", str)
        elif side is not None and any(peer.device == entry.change.device for peer in peers):
            outcome = "kept" if side else "undone"
        if self.trial.change == entry and self.trial.phase == "voted" and outcome in ("kept", "undone"):
            self.trial.settle(keep=outcome == "kept")
