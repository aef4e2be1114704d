"""Console events, child processes, priority and timers."""

import ctypes
import msvcrt
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from ctypes import wintypes
from typing import IO, TYPE_CHECKING

from mavsec.system.windows import api

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

assert sys.platform == "win32"

STOP_SIGNALS = (signal.SIGTERM, signal.SIGBREAK)
HOW_TO_START = "start it with mavsec-ground.exe, `mavsec ground` or `mavsec run`"
HOW_TO_RESTART = "close its window, and start it again"

_WINDOW_CLOSED = 2
"""The first of the console events after which Windows ends the process, once the handler returns or 5 s have passed."""
_SET_INFORMATION = 0x200
_POWER_THROTTLING, _EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 4, 1, 4
_CONTINUOUS, _SYSTEM_REQUIRED, _DISPLAY_REQUIRED = 0x8000_0000, 1, 2

_handlers: list[object] = []  # ctypes frees a callback that nothing refers to


def on_signals(loop: "AbstractEventLoop", stop: Callable[[], object], reload: Callable[[], object]) -> None:
    """No event means a reload; the control channel does that."""

    def handle(event: int) -> bool:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(stop)
        if event >= _WINDOW_CLOSED:
            time.sleep(5)
        return True

    _handlers.append(api.ConsoleHandler(handle))
    api.kernel32.SetConsoleCtrlHandler(_handlers[-1], True)


def start_child(
    command: Sequence[str], environment: Mapping[str, str], output: IO[bytes] | None = None
) -> "subprocess.Popen[bytes]":
    group = subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment, creationflags=group
    )


def ask_to_stop(child: "subprocess.Popen[bytes]") -> None:
    """`terminate` would kill it."""
    if child.stdin:
        child.stdin.close()


def wait_for_parent() -> None:
    """It polls, since a read that waits on standard input blocks every DLL that looks at that handle as it loads."""
    while api.kernel32.PeekNamedPipe(msvcrt.get_osfhandle(0), None, 0, None, None, None):
        time.sleep(0.2)


def give_way(pid: int) -> None:
    with suppress(OSError):
        process = api.kernel32.OpenProcess(_SET_INFORMATION, False, pid)
        try:
            api.kernel32.SetPriorityClass(process, subprocess.BELOW_NORMAL_PRIORITY_CLASS)
        finally:
            api.kernel32.CloseHandle(process)


def share_heap() -> None:
    """Threads do so here anyway."""


def keep_time() -> None:
    """Timers tick every 15.6 ms unless asked, and Windows 11 forgets the request while the window is hidden."""
    ctypes.WinDLL("winmm").timeBeginPeriod(1)
    for kind in (_EXECUTION_SPEED, _EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION):  # Windows 10 may refuse the second
        unthrottled = (wintypes.ULONG * 3)(1, kind, 0)
        api.kernel32.SetProcessInformation(api.THIS_PROCESS, _POWER_THROTTLING, unthrottled, ctypes.sizeof(unthrottled))
    api.kernel32.SetPriorityClass(api.THIS_PROCESS, subprocess.ABOVE_NORMAL_PRIORITY_CLASS)


@contextmanager
def staying_awake() -> Iterator[None]:
    """With Modern Standby on battery, a request for the system alone ends five minutes after the sleep timeout."""
    api.kernel32.SetThreadExecutionState(_CONTINUOUS | _SYSTEM_REQUIRED | _DISPLAY_REQUIRED)
    try:
        yield
    finally:
        api.kernel32.SetThreadExecutionState(_CONTINUOUS)


def has_desktop() -> bool:
    return True


def peak_memory() -> int:
    counters = (ctypes.c_size_t * 9)()  # PROCESS_MEMORY_COUNTERS, whose second word is the peak working set
    api.kernel32.K32GetProcessMemoryInfo(api.THIS_PROCESS, counters, ctypes.sizeof(counters))
    return int(counters[1])
