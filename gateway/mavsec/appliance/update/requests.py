"""What a person can ask for, from the page or the command line. Every call blocks, and raises MavsecError.

Neither an update nor going back can be forced while a vehicle is armed. The service that does the work asks again.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mavsec import files
from mavsec.appliance import system
from mavsec.appliance.layout import Layout
from mavsec.appliance.update import bundle
from mavsec.appliance.update.records import Software, require_ready
from mavsec.control import ControlError
from mavsec.errors import MavsecError
from mavsec.operations.running import connected

_SPARE_SPACE = 16 << 20


def state() -> Software:
    if not system.available():
        raise MavsecError("only a mavsec appliance is updated this way; there, use sudo")
    return system.state()["software"]


def require_possible(layout: Layout, size: int) -> None:
    """All that can be refused before a file of this size is sent."""
    require_ready(state(), going_back=False)
    _require_disarmed(layout)
    if not 0 < size <= bundle.MAX_SIZE:
        raise MavsecError(bundle.NOT_A_BUNDLE)
    with files.explained("read", layout.web):
        lacking = size + _SPARE_SPACE - shutil.disk_usage(layout.web).free
    if lacking > 0:
        raise MavsecError(f"the card needs {lacking // 1_000_000 + 1} MB more room for the update; delete some logs")


@contextmanager
def receiving(layout: Layout) -> Iterator[Callable[[bytes], object]]:
    """Yields the function that takes the file, piece by piece. `install` follows."""
    with files.explained("write", layout.update_upload), files.atomic_file(layout.update_upload) as file:
        yield file.write


def install(allow_older: bool) -> None:
    """Starts the work, which `state` then follows."""
    system.call("install_update", allow_older=allow_older)


def go_back(layout: Layout) -> None:
    require_ready(state(), going_back=True)
    _require_disarmed(layout)
    system.call("go_back")


def dismiss() -> None:
    system.call("dismiss_update")


def _require_disarmed(layout: Layout) -> None:
    with connected(layout.config) as gateway:
        if gateway and gateway.status()["armed"]:
            raise ControlError("busy", "a vehicle is armed, and changing the version restarts the Pi; disarm it first")
