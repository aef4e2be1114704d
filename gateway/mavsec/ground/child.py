"""Keeps a gateway or its page running, as systemd does on a Pi."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mavsec import files
from mavsec.system import clock, process

_SETTLED = 5.0
"""One that ran this long is started again at once, and any other after `_PAUSE`."""
_PAUSE = 1.0
_STOP_PATIENCE = 5.0
_LARGEST_LOG = 1 << 20
_ENVIRONMENT = {"MAVSEC_SUPERVISED": "1", "MAVSEC_GROUND": "1"}


class Child:
    def __init__(self, arguments: Sequence[str], log: Path) -> None:
        """`arguments` follow `python -m`."""
        self.log = log
        self._last_words, self._started = "", clock.now()
        self._command = [sys.executable, "-P", "-m", *arguments]
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        with files.explained("write", self.log):
            self._process = self._start()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def last_words(self) -> str:
        """Why it ended before it had settled, until it has."""
        return self._last_words if clock.now() - self._started < _SETTLED + _PAUSE else ""

    def restart(self) -> None:
        """For one that hangs."""
        self._process.kill()

    def close(self) -> None:
        with self._starting:
            self._stopping.set()
        process.ask_to_stop(self._process)
        self._watcher.join(_STOP_PATIENCE)
        self._process.kill()

    def _start(self) -> "subprocess.Popen[bytes]":
        with suppress(OSError):
            if self.log.stat().st_size > _LARGEST_LOG:
                self.log.replace(self.log.with_suffix(".old.log"))
        with self.log.open("ab") as log:
            return process.start_child(self._command, os.environ | _ENVIRONMENT, log)

    def _watch(self) -> None:
        while True:
            self._started = clock.now()
            self._process.wait()
            self._last_words = ""
            if clock.now() - self._started < _SETTLED:
                with suppress(OSError, IndexError):
                    self._last_words = self.log.read_text("utf-8", "replace").splitlines()[-1]
                self._stopping.wait(_PAUSE)
            with self._starting, suppress(OSError):
                if self._stopping.is_set():
                    return
                self._process = self._start()
