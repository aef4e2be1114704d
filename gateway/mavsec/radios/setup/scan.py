"""Finding out what is on this machine's serial ports."""

import errno
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from serial.tools import list_ports

from mavsec.errors import MavsecError
from mavsec.radios.setup.dialect import Report
from mavsec.radios.setup.operations import BAUDS, NoAnswer, show
from mavsec.radios.setup.port import SerialPort, explain
from mavsec.system import ports


@dataclass(frozen=True)
class Sighting:
    device: str
    radio: Report | None
    note: str = ""
    """What is there instead, or why the port could not be tried."""
    error: int | None = None
    """The errno of a port that could not be tried."""


class Armed(MavsecError):
    """A vehicle may be flying."""


def refuse_if_armed(baud: int, heard: bytes) -> None:
    """A listener for `show` and `change`: a radio that carries an armed vehicle's plain MAVLink is left alone."""
    # These take 8 MB, which listing the ports need not.
    from mavsec.mavlink import Parser
    from mavsec.mavlink.definitions import HEARTBEAT
    from mavsec.mavlink.vehicles import Heartbeat

    parser = Parser()
    for frame in parser.feed(heard) + parser.release():
        if frame.message_id == HEARTBEAT and (beat := Heartbeat.read(frame)).kind == "autopilot" and beat.armed:
            raise Armed(f"vehicle {frame.system} is armed, and this port carries its link; disarm it, or add --force")


def serial_ports(usb_only: bool = False) -> list[str]:
    """Each by the name that survives a replug, if it has one."""
    return sorted(ports.stable_name(port.device) for port in list_ports.comports() if not usb_only or port.vid)


def scan(devices: Sequence[str], bauds: Sequence[int] = BAUDS, force: bool = False) -> list[Sighting]:
    """Tries all the devices at once."""
    stop = threading.Event()
    with ThreadPoolExecutor(max_workers=32) as pool:
        try:
            return list(pool.map(lambda device: look(device, bauds, force, stop), devices))
        finally:
            stop.set()  # after Ctrl-C, each port finishes its step and leaves command mode


def look(device: str, bauds: Sequence[int], force: bool, stop: threading.Event) -> Sighting:
    """Tries one device. Once `stop` is set, it gives up at the next baud."""
    from mavsec.mavlink import Parser

    mavlink_at: list[int] = []

    def listener(baud: int, heard: bytes) -> None:
        if stop.is_set() or mavlink_at:
            raise NoAnswer
        if not force:
            refuse_if_armed(baud, heard)
        if any(frame.definition for frame in Parser().feed(heard)):
            mavlink_at.append(baud)

    try:
        with SerialPort(device) as port:
            return Sighting(device, show(port, bauds, listener))
    except OSError as error:
        return Sighting(device, None, explain(device, error), error.errno or errno.EIO)
    except MavsecError as error:
        plain = f"plain MAVLink at {mavlink_at[0]} baud: an autopilot, or another kind of radio" if mavlink_at else ""
        return Sighting(device, None, plain or str(error))
