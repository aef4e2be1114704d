"""The gateway as a process: start, signals, the control socket, the one-second tick, and a clean end."""

import asyncio
import errno
import gc
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from mavsec.control.protocol import socket_for
from mavsec.control.report import Reloaded
from mavsec.control.server import ControlServer
from mavsec.daemon import systemd
from mavsec.daemon.gateway import Gateway
from mavsec.daemon.key_watch import KeyWatch
from mavsec.daemon.logs import Recent, logging_to_stderr
from mavsec.daemon.methods import Methods
from mavsec.daemon.setup import Setup
from mavsec.daemon.web import WebPage
from mavsec.errors import MavsecError
from mavsec.system import process
from mavsec.system.loop import new_loop
from mavsec.system.threads import in_thread

log = logging.getLogger(__name__)

TICK = 1.0


def run(path: Path, attach: Callable[[Gateway], None] = lambda gateway: None) -> None:
    """Runs until it is told to stop, or with MAVSEC_SUPERVISED=1 until its parent does.

    `attach` is given the gateway on its loop, before it starts.
    Raises MavsecError if the settings or the keys are wrong.
    """
    process.keep_time()
    sys.setswitchinterval(0.001)  # the longest that a helper thread can keep the loop waiting
    with logging_to_stderr() as recent:
        setup = Setup.load(path.absolute())
        with asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(Process(setup, recent).run(attach))


class Process:
    def __init__(self, setup: Setup, recent: Recent) -> None:
        self._path = setup.path
        self._gateway = Gateway(setup)
        self._control = ControlServer(Methods(self._gateway, recent, self._reload).table())
        self._web = WebPage(self._path)
        self._changing = asyncio.Lock()
        self._keys = KeyWatch(self._gateway, self._changing)
        self._requests: asyncio.Queue[Literal["stop", "reload"]] = asyncio.Queue()

    async def run(self, attach: Callable[[Gateway], None]) -> None:
        loop = asyncio.get_running_loop()
        ask = self._requests.put_nowait
        process.on_signals(loop, stop=lambda: ask("stop"), reload=lambda: ask("reload"))
        if os.environ.get("MAVSEC_SUPERVISED") == "1":
            in_thread(process.wait_for_parent).add_done_callback(lambda _: ask("stop"))
        self._gateway.request_stop = lambda: ask("stop")
        attach(self._gateway)
        await self._claim()
        try:
            node = self._gateway.setup.node
            log.info(
                f"{node.name} ({node.certificate.role}), key {node.certificate.fingerprint}" if node else "no radio"
            )
            self._gateway.start()
            await self._follow(self._gateway.setup)
            gc.freeze()  # a full collection would otherwise walk every imported module, for tens of milliseconds
            systemd.notify("READY=1")
            loop.call_soon(self._tick)
            while await self._requests.get() == "reload":
                try:
                    await self._reload(False)
                except MavsecError as error:
                    log.error("keeping the old settings: %s", error)
        finally:
            systemd.notify("STOPPING=1")
            await self._control.close()
            async with self._changing:
                await asyncio.gather(self._gateway.stop(), self._web.stop())
            log.info("stopped")

    async def _claim(self) -> None:
        try:
            await self._control.listen(socket_for(self._path))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise MavsecError(f"a gateway is already running with {self._path}; see `mavsec status`") from None
            raise MavsecError(f"cannot open the control socket: {error.strerror or error}") from None

    async def _follow(self, setup: Setup) -> None:
        """Brings all that is outside the gateway proper in line with a setup."""
        for warning in setup.warnings():
            log.warning("%s", warning)
        node = setup.config.node
        others = {socket_for(node.state): f"the keys in {node.state}"} if node.state else {}
        others |= {str(node.control): str(node.control)} if node.control else {}
        self._control.listen_only([socket_for(self._path), *others])
        for address, name in others.items():
            try:
                await self._control.listen(address)
            except OSError as error:
                cause = "another gateway has it" if error.errno == errno.EADDRINUSE else error.strerror or error
                log.warning("no control socket for %s: %s", name, cause)
        await self._web.apply(setup.config.web)

    async def _reload(self, force: bool) -> Reloaded:
        async with self._changing:
            setup = await in_thread(lambda: Setup.load(self._path))
            outcome = await self._gateway.apply(setup, force)
            log.info("reloaded: %s", "; ".join(outcome["changes"]) or "nothing changed")
            await self._follow(setup)
            return outcome

    def _tick(self) -> None:
        loop = asyncio.get_running_loop()
        loop.call_later(TICK, self._tick)
        self._gateway.tick(loop.time())
        self._keys.tick()
        systemd.notify("WATCHDOG=1")
