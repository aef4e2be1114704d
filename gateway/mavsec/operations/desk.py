"""Keeps the end of management that this node's keys call for, and hands it the control socket's requests."""

import base64
import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.management.air import Air
from mavsec.management.end import End, Job
from mavsec.management.exchange import FarError, Message
from mavsec.management.ground import READING, Ground
from mavsec.management.pipes import Pipes
from mavsec.operations.host import Host

log = logging.getLogger(__name__)


class Desk:
    """For one thread. Call `poll` after each other call, and once a second."""

    def __init__(self, pipes: Pipes, setup: Callable[[], Setup], host: Callable[[Callable[[], Setup]], Host]) -> None:
        self._pipes, self._setup, self._make_host = pipes, setup, host
        self._identity: object = None
        self._host: Host | None = None
        self._end: End | None = None
        self._failure = ""

    @property
    def carrying(self) -> bool:
        """It has an update to hand out."""
        return bool(isinstance(self._end, Ground) and self._host and self._host.delivers)

    def receive(self, session: int, messages: list[bytes]) -> None:
        if end := self._current():
            for message in messages:
                end.receive(session, message)

    def ask(self, kind: str, peer: str | None, fields: dict[str, Any], answer: Future[dict[str, Any]]) -> None:
        if isinstance(end := self._current(), Ground):
            end.start(_request(end, kind, peer, Message(fields)), answer)
        else:
            answer.set_exception(FarError("permission", "only a ground end can run the other end of its link"))

    def poll(self) -> None:
        """A full or failing disk is logged once, and tried again at each poll."""
        try:
            if end := self._current():
                end.poll()
            self._failure = ""
        except MavsecError as error:
            if str(error) != self._failure:
                log.warning("%s", error)
            self._failure = str(error)

    def _current(self) -> End | None:
        setup = self._setup()
        identity = setup.node and (setup.node.certificate, setup.config.node.state)
        if identity != self._identity:
            if self._end:
                self._end.close()
            self._identity, self._host, self._end = identity, None, None
            if setup.node:
                self._host = host = self._make_host(self._setup)
                self._end = (Air if setup.node.certificate.role == "air" else Ground)(self._pipes, host)
        return self._end


def _request(ground: Ground, kind: str, peer: str | None, request: Message) -> Job[dict[str, Any]]:
    if kind in READING:
        job = ground.read(peer, kind, request.fields)
    elif kind == "change":
        job = ground.change_text(peer, request.get("revision", str), request.get("text", str))
    elif kind == "both":
        job = ground.change_shared(peer, request.get("shared", dict))
    elif kind == "restart":
        job = ground.restart(peer)
    else:
        raise FarError("invalid", f"the kind must be one of {', '.join(READING)}, change, both, restart")
    reply = yield from job
    return {"fields": reply.fields, "data": base64.b64encode(reply.data).decode()}
