"""A monotonic clock that goes on counting while the machine sleeps.

`time.monotonic` stands still through a suspend on Linux and macOS, so a command that waited under a closed lid would
seem fresh an hour later. On Windows before Python 3.13 it also moves in steps of 16 ms.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

now: Callable[[], float]
"""Seconds from an arbitrary start. Never compare them with `time.monotonic`."""

if sys.platform == "win32":
    now = time.perf_counter  # QueryPerformanceCounter
elif sys.platform == "linux":
    now = partial(time.clock_gettime, time.CLOCK_BOOTTIME)
else:
    now = partial(time.clock_gettime, time.CLOCK_MONOTONIC)  # which on macOS counts sleep, and Python does not use
