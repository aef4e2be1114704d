"""The appliance's state, asked for at most once a second however many pages are open."""

import math
import threading
import time
from contextlib import suppress

from mavsec.appliance import system
from mavsec.errors import MavsecError
from mavsec.web.monitor import PERIOD


class Device:
    def __init__(self) -> None:
        self._asking = threading.Lock()
        self._asked = -math.inf
        self.last: system.State | None = None
        self.wifi_kept = False
        """How the last trial of Wi-Fi settings ended, which the helper does not say."""

    def follow(self) -> None:
        """An update that was seen to begin is followed to its end, even if nobody looks."""
        if self.last and self.last["software"]["phase"] != "idle":
            self.state()

    def state(self, fresh: bool = False) -> system.State | None:
        """None if this is no appliance. While the helper is slow, only those who need it `fresh` wait."""
        if (fresh or time.monotonic() - self._asked >= PERIOD) and self._asking.acquire(blocking=fresh):
            try:
                with suppress(MavsecError):
                    self.last = system.state() if system.available() else None
            finally:
                self._asked = time.monotonic()
                self._asking.release()
        return self.last
