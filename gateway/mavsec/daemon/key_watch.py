"""Keeps a running gateway on the keys that are stored.

A command that changes a folder of keys can reach only one gateway there, and a file that is copied in reaches none.
"""

import asyncio
import logging
import os

from mavsec.control.protocol import ControlError
from mavsec.daemon.gateway import Gateway
from mavsec.keys import store
from mavsec.system.threads import in_thread

log = logging.getLogger(__name__)


class KeyWatch:
    def __init__(self, gateway: Gateway, changing: asyncio.Lock) -> None:
        """`changing` is held by whatever applies a setup."""
        self._gateway, self._changing = gateway, changing
        self._taken: object = None
        self._task: asyncio.Task[None] | None = None

    def tick(self) -> None:
        setup = self._gateway.setup
        if not (setup.node and setup.config.node.state) or self._changing.locked():
            return
        try:
            found = os.stat(setup.config.node.state / store.NODE_FILE)
        except OSError:
            return
        if (mark := (found.st_ino, found.st_mtime_ns, found.st_size)) != self._taken:
            self._task = asyncio.create_task(self._take(mark))

    async def _take(self, mark: object) -> None:
        async with self._changing:
            setup = self._gateway.setup
            if not ((old := setup.node) and (folder := setup.config.node.state)):
                return
            node = await in_thread(lambda: store.readable_node(folder))
            # Another node's keys may need other settings, so those wait for a reload.
            if node and node != old and node.certificate == old.certificate:
                try:
                    await self._gateway.apply(await in_thread(lambda: setup.with_node(node)), force=False)
                    log.info("took the changed keys in %s", folder)
                except ControlError:  # a flight is in the way of all but the revocations, so try again
                    if node.revoked - old.revoked:
                        guarded = await in_thread(lambda: setup.with_node(old.without(node.revoked)))
                        await self._gateway.apply(guarded, force=True)
                    return
            self._taken = mark
