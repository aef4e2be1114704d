"""A ground's end. It says nothing unless a person asks or it has an update to hand out, and obeys no vehicle."""

import hashlib
import logging
import secrets
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from mavsec.management.end import LONGEST_GO, PART, End, Host, Job, Shared
from mavsec.management.exchange import FarError, Message
from mavsec.management.pipes import Peer, Pipes
from mavsec.management.trial import Change, Entry

log = logging.getLogger(__name__)

TRIAL_SECONDS = 60.0
_FRESH = 20.0
"""A vote counts only if it took less. The air stays on the new settings for much longer after it has voted."""
_VOTES = 2
"""The first request may have arrived before the air switched, and so proves only the way back."""
_OFFER_AGAIN = 10.0
_PASSING = ("armed", "busy", "no_answer", "no_link")
READING = ("ping", "status", "settings", "logs", "read")


class Ground(End):
    def __init__(self, pipes: Pipes, host: Host) -> None:
        super().__init__(pipes, host, TRIAL_SECONDS)
        self._changing = False
        self._offers: dict[tuple[int, int], Future[None]] = {}
        """By session and serial."""

    def find(self, name: str | None) -> Peer:
        """A linked vehicle, by its name or its radio's device. The only one needs neither."""
        peers = [peer for peer in self._pipes.peers if not peer.update_only]
        found = [
            peer for peer in peers if name is None or name.casefold() in (peer.name.casefold(), peer.device.casefold())
        ]
        if len({peer.node_id for peer in found}) > 1 or (peers and not found):
            raise FarError("invalid", f"name one of the linked vehicles: {', '.join(peer.name for peer in peers)}")
        if not (found := [peer for peer in found if peer.up]):
            raise FarError("no_link", "the link to the air end is not up; see `mavsec doctor`")
        return found[0]

    def read(self, name: str | None, kind: str, fields: dict[str, Any]) -> Job[Message]:
        return (yield from self._ask(self.find(name), kind, b"", **fields))

    def restart(self, name: str | None) -> Job[Message]:
        self._require_disarmed()
        reply = yield from self._ask(peer := self.find(name), "restart")
        self._tell(peer, "go")
        return reply

    def change_text(self, name: str | None, revision: str, text: str) -> Job[Message]:
        return self._change(name, None, revision=revision, text=text)

    def change_shared(self, name: str | None, shared: Shared) -> Job[Message]:
        return self._change(name, shared, shared=shared)

    def _change(self, name: str | None, own: Shared | None, **request: Any) -> Job[Message]:
        """Returns once the change is kept. Raises FarError if it was refused or undone."""
        self._require_disarmed()
        self.trial.require_settled()
        if self._changing:
            raise FarError("on_trial", "another change is under way; wait for it")
        self._changing = True
        try:
            peer, number = self.find(name), secrets.token_hex(8)
            if own is not None:
                yield from self._ask(peer, "ping")  # whether it can be managed at all, before the radio is paused
            change = Change(device=peer.device) if own is None else self._plan_shared(peer, own)
            reply = yield from self._ask(peer, "try", id=number, **request)
            entry = Entry(id=number, peer=peer.node_id, change=change)
            yield from self._sleep(LONGEST_GO, self._tell(peer, "go").done)
            self.trial.begin(entry)
            cause = yield from self._decide(entry)
        finally:
            self._changing = False
        if cause:
            raise FarError("undone", f"{cause}, so the change is undone; the link returns by itself within two minutes")
        with suppress(FarError):  # or the air asks, when it can
            yield from self._ask(self._linked(entry) or peer, "keep", id=number)
        return reply

    def _decide(self, entry: Entry) -> Job[str | None]:
        """Why the change is undone, if it is."""
        votes = 0
        while self.trial.entry == entry:
            if votes == _VOTES:
                self.trial.commit()
                return None
            if not (self.trial.on_new and (peer := self._linked(entry))):
                yield
                continue
            asked = self._pipes.now()
            try:
                ready = (yield from self._ask(peer, "vote", id=entry.id)).get("ready", bool)
            except FarError as error:
                if error.reason not in _PASSING:
                    self.trial.settle(keep=False)
                    return str(error)
                ready = False
            votes = votes + 1 if ready and self._pipes.now() - asked < _FRESH else 0
            if not votes:
                yield from self._sleep(1.0)
        return self.trial.failure or "the link did not come back on the new settings"

    def _linked(self, entry: Entry) -> Peer | None:
        wanted = entry.peer, entry.change.device, False
        return next(
            (peer for peer in self._pipes.peers if (peer.node_id, peer.device, peer.update_only) == wanted), None
        )

    def _serve(self, peer: Peer, request: Message) -> Message:
        if request.get("kind", str) != "outcome" or peer.update_only:
            raise FarError("permission", "a ground end takes no orders from a vehicle")
        number, entry = request.get("id", str), self.trial.entry
        if entry and (entry.id, entry.phase) == (number, "trying"):
            return Message({"outcome": "open"})
        return Message({"outcome": "kept" if self.trial.journal.kept.get(peer.node_id) == number else "undone"})

    def _act(self) -> None:
        if not (carried := self._host.carried_update()):
            return
        offers = {(peer.session, carried[1]): peer for peer in self._pipes.peers if not peer.older}
        self._offers = {
            key: self._offers.get(key) or self.start(self._deliver(offers[key], *carried)) for key in offers
        }

    def _deliver(self, peer: Peer, update: bytes, serial: int) -> Job[None]:
        about = {"serial": serial, "size": len(update), "digest": hashlib.sha256(update).hexdigest()[:16]}
        offset, part = 0, b""
        while self._in_session(peer.session) and self._host.carried_update() == (update, serial):
            try:
                if not peer.update_only:  # then only the vehicle knows whether it is armed
                    self._require_disarmed()
                reply = yield from self._ask(peer, "update", part, offset=offset, **about)
                if "serial" in reply.fields:
                    return
                if not part:
                    log.info("handing the fleet's update to %s", peer.name)
                offset = reply.get("offset", int)
                if not (part := update[max(offset, 0) : offset + PART]):
                    raise FarError("invalid", "it asks for a part that does not exist")
            except FarError as error:
                if error.reason not in _PASSING:
                    log.warning("cannot hand the fleet's update to %s: %s", peer.name, error)
                    return
                offset, part = 0, b""
                yield from self._sleep(_OFFER_AGAIN)
