"""mavsec-trial.service: keeps the root that is on trial, or restarts into the old one.

If this program itself fails or hangs, its unit restarts the Pi.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from mavsec.appliance.boot_files import BootFiles
from mavsec.appliance.disk import Disk
from mavsec.appliance.host import Host
from mavsec.appliance.layout import Layout
from mavsec.appliance.update import firmware, health, keepsakes
from mavsec.appliance.update.records import Record
from mavsec.appliance.update.release import Release
from mavsec.control.report import Report
from mavsec.daemon.systemd import notify
from mavsec.errors import MavsecError

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 300.0
STEADY_SECONDS = 20.0
"""Longer than the gateway's watchdog, so that a gateway whose loop stops is seen to die."""
POLL_SECONDS = 4.0
MAX_RESTARTS = 3
_GATEWAY, _PAGE = "mavsec.service", "mavsec-web.service"


class Trial:
    def __init__(
        self,
        layout: Layout,
        disk: Disk,
        host: Host,
        services: health.Services,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._layout, self._disk, self._host, self._services = layout, disk, host, services
        self._clock, self._sleep = clock, sleep
        self._release, self._record = Release.running(layout.top), Record.load(layout.update_record)

    def run(self) -> None:
        while True:
            try:
                self._watch()
                self._keep()
                return
            except MavsecError as error:
                cause = str(error)
            # A restart would cut the link of a vehicle in the air. The trial goes on until it has landed.
            if not health.armed(self._services, self._sleep):
                break
            self._pause()
        log.error("giving up version %s: %s", self._release.version, cause)
        self._record.cause = cause
        with suppress(MavsecError):
            self._record.save(self._layout.update_record)
        self._host.systemctl("reboot")

    def _watch(self) -> None:
        """Returns once one gateway process and the page have been healthy for a while."""
        if self._record.stage != "trial":
            raise MavsecError("it could not read the data partition")
        deadline, since, steady = self._clock() + PATIENCE_SECONDS, self._clock(), None
        while True:
            status = self._services.status()
            unit, fault = self._fault(status)
            process = status["pid"] if status and not fault else None
            if process is None or process != steady:
                since, steady = self._clock(), process
                if self._clock() > deadline or self._services.restarts(unit) >= MAX_RESTARTS:
                    words = self._services.last_words(unit) if fault.endswith("start") else ""
                    raise MavsecError((fault or "its gateway kept stopping") + (f" ({words})" if words else ""))
            elif self._clock() - since >= STEADY_SECONDS:
                return
            self._pause()

    def _fault(self, status: Report | None) -> tuple[str, str]:
        """The unit to blame, and what is wrong, if anything."""
        if status is None:
            return _GATEWAY, "its gateway did not start"
        if not self._services.page_answers():
            return _PAGE, "its page did not start"
        lost = [each for each in self._record.working if each not in health.working(status)]
        return _GATEWAY, f"its gateway ran without {lost[0]}, which worked before" if lost else ""

    def _keep(self) -> None:
        folder = self._layout.run / "boot"
        with self._disk.boot_mounted(folder):
            firmware.commit(folder, self._release.root)
            self._record.keep()
            log.info("%s", self._record.outcome)
            with suppress(MavsecError):  # it is kept all the same, and the next start does what is left
                self._record.save(self._layout.update_record)
                keepsakes.forget_secrets(self._layout)
                BootFiles(folder).write_update(self._record.outcome)

    def _pause(self) -> None:
        notify("WATCHDOG=1")
        self._sleep(POLL_SECONDS)
