"""Asks USB ports whether they are a radio."""

import errno
import threading
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor

from mavsec.radios import setup
from mavsec.radios.setup import scan
from mavsec.radios.setup.scan import Sighting
from mavsec.system import ports

_BAUDS = (57_600, *setup.BAUDS)
"""Most radios on a laptop are SiKs as they left the factory."""


class Finder:
    """Each port is asked once while it stays plugged in, since asking keeps its own program off it."""

    def __init__(self, device: str | None = None) -> None:
        """With `device`, no other port is touched."""
        self._device = device
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(max_workers=32)
        self._asked: dict[str, Future[Sighting]] = {}
        self._last: dict[str, Sighting] = {}

    def look(self, besides: Collection[str]) -> dict[str, Sighting | None]:
        """What is known by now of each port, or None while it is first asked. It does not wait."""
        present = filter(ports.is_port, [self._device]) if self._device else scan.serial_ports(usb_only=True)
        wanted = [device for device in present if ports.identity(device) not in map(ports.identity, besides)]
        self._asked = {device: self._asked[device] for device in wanted if device in self._asked}
        self._last = {device: self._last[device] for device in wanted if device in self._last}
        for device in wanted:
            asking = self._asked.get(device)
            if asking and asking.done():
                self._last[device] = asking.result()
            if not asking or (asking.done() and asking.result().error):  # a port that would not open was not asked
                bauds = _BAUDS[:1] if ports.is_usb_cdc(device) else _BAUDS  # firmware on USB takes any baud
                self._asked[device] = self._pool.submit(scan.look, device, bauds, False, self._stop)
            elif not asking.done() and device in self._last and asking.running():
                del self._last[device]
        return {device: self._last.get(device) for device in wanted}

    def rest(self) -> None:
        """Lets go of every port within 3 s. Those that were cut short are asked again by the next `look`."""
        self._stop.set()
        self._stop = threading.Event()
        self._asked = {
            device: asking for device, asking in self._asked.items() if asking.done() and not asking.result().radio
        }
        self._last = {}

    def close(self) -> None:
        """Waits, so that no radio is left in command mode."""
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)


def is_taken(sighting: Sighting) -> bool:
    return sighting.error == errno.EBUSY
