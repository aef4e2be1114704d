"""Runs the web page as a process of its own, so that no fault or load in it touches the link."""

import asyncio
import logging
import os
import sys
from pathlib import Path

from mavsec.config.model import WebConfig
from mavsec.daemon import systemd
from mavsec.system import process
from mavsec.system.threads import in_thread

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
"""The link gets the processor first. After each quick failure the wait doubles."""


class WebPage:
    """The process gets MAVSEC_SUPERVISED=1 and a pipe as its input, which ends when the gateway does."""

    def __init__(self, config_path: Path) -> None:
        self._command = [sys.executable, "-P", "-m", "mavsec.web", "--config", str(config_path)]
        self._config = WebConfig()
        self._task: asyncio.Task[None] | None = None

    async def apply(self, config: WebConfig) -> None:
        if config != self._config:
            await self.stop()
            self._config = config
            # An appliance and `mavsec ground` run the page themselves, so that it is up while the gateway is not.
            if config.enabled and not (os.environ.get("MAVSEC_APPLIANCE") or os.environ.get("MAVSEC_GROUND")):
                self._task = asyncio.create_task(self._supervise())

    async def stop(self) -> None:
        if task := self._task:
            self._task = None
            task.cancel()
            await asyncio.wait([task])

    async def _supervise(self) -> None:
        clock, wait = asyncio.get_running_loop().time, FIRST_WAIT
        while True:
            await asyncio.sleep(wait)
            started = clock()
            try:
                outcome = f"ended with status {await self._run()}"
            except OSError as error:
                outcome = f"could not start ({error.strerror})"
            wait = FIRST_WAIT if clock() - started > LONGEST_WAIT else min(2 * wait, LONGEST_WAIT)
            log.warning("the web page %s; starting it again in %.0f s", outcome, wait)

    async def _run(self) -> int:
        environment = {name: value for name, value in os.environ.items() if name not in systemd.VARIABLES}
        child = process.start_child(self._command, environment | {"MAVSEC_SUPERVISED": "1"})
        ended = in_thread(child.wait)
        try:
            process.give_way(child.pid)
            return await asyncio.shield(ended)
        finally:
            process.ask_to_stop(child)
            await asyncio.wait([ended], timeout=2)
            child.kill()
            await ended
