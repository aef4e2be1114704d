"""The simulated radios in real time, each on a pseudo-terminal that any program can open as a serial port."""

import contextlib
import os
import re
import select
import tempfile
import termios
import threading
import time
import tty
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, Self, TypeVar

from rfbench.sim.background import repeating
from rfbench.sim.net import RadioNet
from rfbench.sim.radio import Radio
from rfbench.sim.radio_pair import RadioPair

_LONGEST_SLEEP = 0.5
_BAUDS = {getattr(termios, name): int(name[1:]) for name in dir(termios) if re.fullmatch(r"B\d+", name)}

R = TypeVar("R", RadioPair, RadioNet)


class _Port:
    """One radio's device: a link with a fixed name to whichever pseudo-terminal it has now."""

    def __init__(self, radio: Radio, path: Path) -> None:
        self.radio = radio
        self.path = path
        self.master: int | None = None
        self._slave = -1
        radio.on_receive = self._write

    def plug(self) -> None:
        if self.master is not None:
            return
        # The slave stays open here too, so that the master does not hang up between the programs that use it.
        self.master, self._slave = os.openpty()
        os.set_blocking(self.master, False)
        tty.setraw(self._slave)
        mode = termios.tcgetattr(self._slave)
        mode[tty.ISPEED] = mode[tty.OSPEED] = getattr(termios, f"B{self.radio.profile.baud}", mode[tty.OSPEED])
        termios.tcsetattr(self._slave, termios.TCSANOW, mode)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(os.ttyname(self._slave))

    def unplug(self) -> None:
        if self.master is not None:
            self.path.unlink(missing_ok=True)
            os.close(self.master)
            os.close(self._slave)
            self.master = None

    def read(self) -> None:
        if self.master is not None and self.radio.room:
            with contextlib.suppress(BlockingIOError):
                data = os.read(self.master, self.radio.room)
                self.note_baud()
                self.radio.write(data)

    def note_baud(self) -> None:
        if self.master is not None:
            self.radio.host_baud = _BAUDS.get(termios.tcgetattr(self._slave)[tty.OSPEED])

    def _write(self, data: bytes) -> None:
        if self.master is not None:
            with contextlib.suppress(BlockingIOError):  # as on a UART, what nobody reads is lost
                os.write(self.master, data)


class Ptys(Generic[R]):
    """Runs radios on a thread, for the length of a `with` block.

    Their devices are in `folder` or a temporary one. Taps are called on the thread.
    Change the radios only inside `with ptys.control() as radios`.
    """

    def __init__(self, radios: R, folder: Path | None = None) -> None:
        self.radios: R = radios
        self._folder = folder
        self._lock = threading.RLock()
        self._cleanup = contextlib.ExitStack()
        self._ports: dict[str, _Port] = {}

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            folder = self._folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="radios-")))
            self._ports = {name: _Port(radio, folder / f"{name}-radio") for name, radio in self.radios.named.items()}
            for port in self._ports.values():
                cleanup.callback(port.unplug)
                port.plug()
            self._woken, self._wake = os.pipe()
            cleanup.callback(os.close, self._woken)
            cleanup.callback(os.close, self._wake)
            self._origin = time.monotonic() - self.radios.clock.now
            cleanup.enter_context(repeating(self._step, "simulated radios", lambda: os.write(self._wake, b".")))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @contextlib.contextmanager
    def control(self) -> Iterator[R]:
        """Holds the thread still, with the radios' clock at the present."""
        with self._lock:
            self._catch_up()
            yield self.radios
        os.write(self._wake, b".")

    def device(self, end: str) -> Path:
        return self._ports[end].path

    def unplug(self, end: str) -> None:
        """The device of `"air"` or `"ground"` vanishes, and whoever has it open gets an error."""
        with self.control():
            self._ports[end].unplug()

    def replug(self, end: str) -> None:
        """The path comes back, with a new pseudo-terminal behind it."""
        with self.control():
            self._ports[end].plug()

    def _catch_up(self) -> None:
        for port in self._ports.values():
            port.note_baud()
        self.radios.clock.run_to(time.monotonic() - self._origin)

    def _step(self) -> None:
        with self._lock:
            self._catch_up()
            for port in self._ports.values():
                port.read()
            ports = self._ports.values()
            masters: list[int] = [port.master for port in ports if port.master is not None and port.radio.room]
            wait = self.radios.clock.next_time - (time.monotonic() - self._origin)
        with contextlib.suppress(OSError):  # a port was unplugged meanwhile
            readable, _, _ = select.select([self._woken, *masters], [], [], min(max(wait, 0), _LONGEST_SLEEP))
            if self._woken in readable:
                os.read(self._woken, 4096)


class PtyRadios(Ptys[RadioPair]):
    """A pair, whose devices are `air` and `ground`."""

    def __init__(self, radios: RadioPair | None = None, folder: Path | None = None) -> None:
        super().__init__(radios or RadioPair(), folder)

    @property
    def air(self) -> Path:
        return self.device("air")

    @property
    def ground(self) -> Path:
        return self.device("ground")
