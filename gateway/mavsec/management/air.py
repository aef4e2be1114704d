"""A vehicle's end. It links only with its named grounds, so any other can ask for nothing but to update it."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from mavsec.keys import MAX_FILE_SIZE
from mavsec.management.end import LONGEST_GO, PART, End, Host, Job
from mavsec.management.exchange import FarError, Message
from mavsec.management.pipes import Peer, Pipes
from mavsec.management.status import FarLogs
from mavsec.management.trial import Entry

log = logging.getLogger(__name__)

TRIAL_SECONDS = 75.0
_TIME_TO_ANSWER = 0.5
_ASK_AGAIN = 3.0


class Air(End):
    def __init__(self, pipes: Pipes, host: Host) -> None:
        super().__init__(pipes, host, TRIAL_SECONDS)
        self._update = "", bytearray()
        self._inquiry: Future[None] | None = None
        self._answering: Future[None] | None = None
        self._may_go = False
        self._requests: dict[str, Callable[[Peer, Message], Message]] = {
            "ping": lambda peer, request: Message(),
            "status": self._status,
            "settings": lambda peer, request: Message(host.settings().model_dump()),
            "logs": lambda peer, request: Message(FarLogs(logs=host.logs()).model_dump()),
            "read": self._read,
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
            raise FarError("older_peer", "the air end has an older mavsec, which cannot do this; upgrade it")
        return self._requests[kind](peer, request)

    def _status(self, peer: Peer, request: Message) -> Message:
        return Message(self._host.status(self.trial.entry is not None, request.get("events", bool)).model_dump())

    def _read(self, peer: Peer, request: Message) -> Message:
        size = min(max(request.get("size", int), 0), PART)
        return Message({}, self._host.read_log(request.get("name", str), request.get("offset", int), size))

    def _try(self, peer: Peer, request: Message) -> Message:
        self._require_disarmed()
        self.trial.require_settled()
        if "shared" in request.fields:
            change = self._plan_shared(peer, request.get("shared", dict))
        else:
            change = self._host.plan_text(peer.device, request.get("revision", str), request.get("text", str))
        self.trial.begin(Entry(id=request.get("id", str), peer=peer.node_id, change=change))
        log.info("%s changes the settings, on trial: %s", peer.name, "; ".join(change.notes) or "nothing that runs")
        self._answering = self.start(self._until_answered())
        return Message({"notes": change.notes})

    def _vote(self, peer: Peer, request: Message) -> Message:
        entry = self.trial.entry
        if not (entry and self._is_about(entry, peer, request)) or entry.phase == "undoing":
            raise FarError("conflict", self.trial.failure or "the air end has gone back to its old settings")
        return Message({"ready": self.trial.vote()})

    def _keep(self, peer: Peer, request: Message) -> Message:
        if (entry := self.trial.entry) and self._is_about(entry, peer, request) and entry.phase == "voted":
            self.trial.settle(keep=True)
        return Message()

    @staticmethod
    def _is_about(entry: Entry, peer: Peer, request: Message) -> bool:
        return (entry.id, entry.peer) == (request.get("id", str), peer.node_id)

    def _take_update(self, peer: Peer, request: Message) -> Message:
        """Answers with where to go on, which outlasts the session, or with the change that this node has."""
        if request.get("serial", int) > self._host.serial:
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
            self._host.take_update(bytes(received))
            log.info("took the fleet's update from %s", peer.name)
        return Message({"serial": self._host.serial})

    def _restart(self, peer: Peer, request: Message) -> Message:
        def later() -> Job[None]:
            yield from self._until_answered()
            self._require_disarmed()
            log.info("%s restarts this gateway", peer.name)
            self._host.restart()

        self._require_disarmed()
        self.trial.require_settled()
        self.start(later())
        return Message()

    def _go(self, peer: Peer, request: Message) -> Message:
        self._may_go = True
        return Message()

    def _until_answered(self) -> Job[None]:
        self._may_go = False
        yield from self._sleep(LONGEST_GO, lambda: self._may_go)
        yield from self._sleep(_TIME_TO_ANSWER)

    def _holds(self) -> bool:
        return super()._holds() or bool(self._answering and not self._answering.done())

    def _act(self) -> None:
        entry = self.trial.entry
        if entry and entry.phase == "voted" and (self._inquiry is None or self._inquiry.done()):
            self._inquiry = self.start(self._inquire(entry))

    def _inquire(self, entry: Entry) -> Job[None]:
        """Asks the ground what it decided. For any other ground, the settings that it has linked with are right."""
        yield from self._sleep(_ASK_AGAIN)
        peers = [peer for peer in self._pipes.peers if peer.up and not peer.update_only]
        peer = next((peer for peer in peers if peer.node_id == entry.peer), None)
        side, outcome = self.trial.on_new, None
        if peer and not peer.older:
            with suppress(FarError):
                outcome = (yield from self._ask(peer, "outcome", id=entry.id)).get("outcome", str)
        elif side is not None and any(peer.device == entry.change.device for peer in peers):
            outcome = "kept" if side else "undone"
        if self.trial.entry == entry and outcome in ("kept", "undone"):
            self.trial.settle(keep=outcome == "kept")
