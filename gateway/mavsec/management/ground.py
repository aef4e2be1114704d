"""A ground's end. It says nothing unless a person asks or it has an update to hand out, and obeys no vehicle."""

import hashlib
import logging
import secrets
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from mavsec.management.end import PART, READ_IN_FLIGHT, End, Host, Job, Shared
from mavsec.management.exchange import PATIENCE, FarError, Message
from mavsec.management.journal import Change, Entry
from mavsec.management.pipes import Peer, Pipes

log = logging.getLogger(__name__)

TRIAL_SECONDS = 60.0
_FRESH = 20.0
"""A vote counts only if it took less. The air stays on the new settings for much longer after it has voted."""
_VOTES = 2
"""The first request may have arrived before the air switched, and so proves only the way back."""
_OFFER_AGAIN = 10.0
_RESUMING = 10.0
"""For a link that has stalled while its radios were asked for their settings."""
_PASSING = ("armed", "busy", "no_answer", "no_link")
READING = ("ping", "status", "settings", "logs", "read", "stream")


class Ground(End):
    def __init__(self, pipes: Pipes, host: Host) -> None:
        super().__init__(pipes, host, TRIAL_SECONDS)
        self._changing = False
        self._offers: dict[tuple[int, bytes], Future[None]] = {}
        """By session and update."""

    def find(self, name: str | None) -> Peer:
        """A linked vehicle, by its name or its radio's device. The only one needs neither."""
        peers = [peer for peer in self._pipes.peers if not peer.update_only]
        found = [
            peer for peer in peers if name is None or name.casefold() in (peer.name.casefold(), peer.device.casefold())
        ]
        names = ", ".join(dict.fromkeys(peer.name for peer in peers))
        if len({peer.node_id for peer in found}) > 1:
            raise FarError("invalid", f"name one of the linked vehicles: {names}")
        if peers and not found:
            raise FarError("no_link", f"there is no link with {name}; the linked vehicles are: {names}")
        if not (found := [peer for peer in found if peer.up]):
            raise FarError("no_link", "the link is down; see `mavsec doctor`")
        return found[0]

    def read(self, name: str | None, kind: str, fields: dict[str, Any]) -> Job[Message]:
        if (peer := self.find(name)).flying and "size" in fields:  # perhaps another vehicle, on a shared radio
            fields = fields | {"size": READ_IN_FLIGHT}
        return (yield from self._ask(peer, kind, b"", **fields))

    def restart(self, name: str | None) -> Job[Message]:
        self._refuse_if((peer := self.find(name)).armed)
        reply = yield from self._ask(peer, "restart", id=(number := secrets.token_hex(8)))
        yield from self._go(peer, number)
        return reply

    def change_text(self, name: str | None, revision: str, text: str) -> Job[Message]:
        return self._change(name, None, revision=revision, text=text)

    def change_shared(self, name: str | None, shared: Shared) -> Job[Message]:
        return self._change(name, shared, shared=shared)

    def _change(self, name: str | None, own: Shared | None, **request: Any) -> Job[Message]:
        """Returns once the change is kept. Raises FarError if it was refused or undone."""
        peer, number = self.find(name), secrets.token_hex(8)
        self._refuse_if(peer.armed or (own is not None and peer.flying))
        self._require_settled()
        if self._changing:
            raise FarError("on_trial", "another change is under way; wait for it")
        self._changing = True
        try:
            if own is not None:
                yield from self._ask(peer, "ping")  # whether it can be managed at all, before the radio is paused
            change = Change(device=peer.device) if own is None else self._plan_shared(peer, own)
            reply = yield from self._ask(peer, "try", id=number, **request)
            entry = Entry(id=number, peer=peer.node_id, change=change)
            yield from self._go(peer, number)
            self.trial.begin(entry)
            vote = yield from self._decide(entry)
        finally:
            self._changing = False
        with suppress(FarError):  # or the air asks, when it can
            yield from self._ask(self._linked(entry) or peer, "keep", id=number)
        return Message(reply.fields | {"warnings": vote.fields.get("warnings")})

    def _go(self, peer: Peer, number: str) -> Job[None]:
        """Returns once the air has the order: it has said so, or has fallen silent. If this raises, it has not."""

        def is_up() -> bool:
            return bool((present := self._in_session(peer.session)) and present.up)

        yield from self._sleep(_RESUMING, is_up)
        if not is_up():
            raise FarError("no_link", "the link went down, so nothing was changed")
        answer = self._tell(peer, "go", id=number)
        yield from self._sleep(2 * PATIENCE, lambda: answer.done() or not is_up())
        if answer.done() and isinstance(error := answer.exception(), FarError) and error.reason != "no_link":
            raise FarError(error.reason, f"nothing was changed: {error}")

    def _decide(self, entry: Entry) -> Job[Message]:
        """Returns the last vote once the change is kept."""
        votes, cause = 0, None
        while self.trial.change == entry and self.trial.phase == "trying":
            if not (self.trial.on_new and (peer := self._linked(entry))):
                yield
                continue
            asked, ready = self._pipes.now(), False
            try:
                vote = yield from self._ask(peer, "vote", id=entry.id)
                ready = vote.get("ready", bool)
            except FarError as error:
                if error.reason not in _PASSING:
                    self.trial.settle(keep=False)
                    cause = error
            votes = votes + 1 if ready and self._pipes.now() - asked < _FRESH else 0
            if votes == _VOTES and self.trial.change == entry and self.trial.phase == "trying":
                self.trial.settle(keep=True)
                return vote
            if not votes:
                yield from self._sleep(1.0)
        why = cause or self.trial.failure or "the link did not come back on the new settings"
        raise FarError("undone", f"{why}, so the change is undone, which takes up to two minutes")

    def _linked(self, entry: Entry) -> Peer | None:
        wanted = entry.peer, entry.change.device, False
        return next(
            (peer for peer in self._pipes.peers if (peer.node_id, peer.device, peer.update_only) == wanted), None
        )

    def _serve(self, peer: Peer, request: Message) -> Message:
        if request.get("kind", str) != "outcome" or peer.update_only:
            raise FarError("permission", "a ground end takes no orders from a vehicle")
        number, entry = request.get("id", str), self.trial.change
        if entry and (entry.id, self.trial.phase) == (number, "trying"):
            return Message({"outcome": "open"})
        return Message({"outcome": "kept" if self._records.journal.kept.get(peer.node_id) == number else "undone"})

    def _holds(self) -> bool:
        device = self.trial.change.change.device if self.trial.change else self._records.journal.asking
        return any(
            peer.device == device and peer.flying and peer.up and not peer.update_only for peer in self._pipes.peers
        )

    def _act(self) -> None:
        offers = {(peer.session, self._host.update_for(peer.node_id)): peer for peer in self._pipes.peers}
        self._offers = {
            key: self._offers.get(key) or self.start(self._deliver(offers[key], key[1])) for key in offers if key[1]
        }

    def _deliver(self, peer: Peer, update: bytes) -> Job[None]:
        """A vehicle's part is no longer than the question whether it has it, so each session gets it once."""
        about = {"size": len(update), "digest": hashlib.sha256(update).hexdigest()[:16]}
        offset = 0
        while (present := self._in_session(peer.session)) and self._host.update_for(peer.node_id) == update:
            try:
                self._refuse_if(present.armed and not peer.update_only)  # or only the vehicle knows whether it is
                reply = yield from self._ask(peer, "update", update[offset : offset + PART], offset=offset, **about)
                if "news" in reply.fields:
                    if reply.get("news", bool):
                        log.info("handed the fleet's update to %s", peer.name)
                    return
                if not 0 <= (offset := reply.get("offset", int)) < len(update):
                    raise FarError("invalid", "it asks for a part that does not exist")
            except FarError as error:
                if error.reason not in _PASSING:
                    log.warning("cannot hand the fleet's update to %s: %s", peer.name, error)
                    return
                offset = 0
                yield from self._sleep(_OFFER_AGAIN)
