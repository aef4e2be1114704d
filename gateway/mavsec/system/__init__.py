"""All that differs between Linux, macOS and Windows.

    channel     the local connection to a running gateway
    clock       the time, which counts through a suspend
    disk        private files, renames, syncs and locks
    folders     where settings are kept
    interrupts  Ctrl-C and its like
    loop        an event loop with exact timers
    ports       serial ports
    process     signals, children and priority
    sockets     options and errors of IP sockets

A module in `windows` has the names of its twin in `posix`, which documents them. `make lint` checks the types of the
gateway as each of the three systems sees it.
"""

import sys

if sys.platform == "win32":
    from mavsec.system.windows import channel as channel
    from mavsec.system.windows import disk as disk
    from mavsec.system.windows import process as process
else:
    from mavsec.system.posix import channel as channel
    from mavsec.system.posix import disk as disk
    from mavsec.system.posix import process as process
