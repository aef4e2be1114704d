"""Signals, child processes and priority."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

assert sys.platform != "win32"

STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
"""Besides Ctrl-C: the system shuts down, or the terminal has closed."""

if sys.platform == "linux":
    HOW_TO_START = "start it with `mavsec run` or `sudo systemctl start mavsec`"
    HOW_TO_RESTART = "restart it with `sudo systemctl restart mavsec`, or the way it was started"
else:
    HOW_TO_START = "start it with `mavsec ground` or `mavsec run`"
    HOW_TO_RESTART = "stop it with Ctrl-C, and start it again"

_NICENESS = 10
_M_ARENA_MAX = -8


def on_signals(loop: "AbstractEventLoop", stop: Callable[[], object], reload: Callable[[], object]) -> None:
    """Calls one of them, on the loop, whenever the user or the system asks for that."""
    for number, callback in ((signal.SIGTERM, stop), (signal.SIGINT, stop), (signal.SIGHUP, reload)):
        loop.add_signal_handler(number, callback)


def start_child(
    command: Sequence[str], environment: Mapping[str, str], output: IO[bytes] | None = None
) -> "subprocess.Popen[bytes]":
    """Ctrl-C does not reach it. It should end when `wait_for_parent` returns."""
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment, start_new_session=True
    )


def ask_to_stop(child: "subprocess.Popen[bytes]") -> None:
    child.terminate()


def wait_for_parent() -> None:
    """In a process from `start_child`: returns when its parent has ended, or wants it to."""
    while os.read(0, 4096):
        pass


def give_way(pid: int) -> None:
    """The link comes first. A batch process does not take the processor from another when it wakes."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, max(os.getpriority(os.PRIO_PROCESS, pid), _NICENESS))
        if sys.platform == "linux":
            os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))


def share_heap() -> None:
    """glibc gives each thread a heap of its own, which Python's threads, taking turns, only waste memory on."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # musl has one heap, and no such call
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def keep_time() -> None:
    """Asks that this process's timers be exact to a millisecond, as they are here anyway."""


@contextmanager
def staying_awake() -> Iterator[None]:
    """Keeps an idle machine from going to sleep, if the system lets this user ask. Closing the lid still does."""
    why = ["systemd-inhibit", "--what=idle", "--who=mavsec", "--why=A vehicle's link runs here"]
    keeper = None
    with suppress(OSError):
        command = [*(why if sys.platform == "linux" else ["/usr/bin/caffeinate", "-i"]), "cat"]
        quiet = subprocess.DEVNULL
        keeper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        yield
    finally:
        if keeper:
            keeper.communicate()


def has_desktop() -> bool:
    """Whether a browser would open in a window, and not take over the terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def peak_memory() -> int:
    """The most bytes that this process has had resident."""
    if sys.platform == "linux":  # where getrusage would give the parent's peak if that was higher
        with open("/proc/self/status") as status:
            return int(status.read().partition("VmHWM:")[2].split()[0]) * 1024
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
