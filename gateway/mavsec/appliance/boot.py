"""What every boot does before the gateway starts.

    1. read the card's first-boot file and key    4. write the outcome to the card
    2. check, mount and grow the data partition   5. erase the file, and then the key
    3. settle an update; apply file and key       6. set the name, and hand Wi-Fi and SSH their settings

A power cut before step 5 leaves the file, so the next boot repeats it. The file is erased before the key, because a
key alone can be applied again and a reset without its key cannot. No fault in one step keeps a device from starting
with the settings that it has. An ordinary boot imports no validation, and writes nothing to the FAT partition.
"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from mavsec import files
from mavsec.appliance import outcome, storage
from mavsec.appliance.boot_files import BootFiles
from mavsec.appliance.disk import Disk, fullness
from mavsec.appliance.host import Host, publish
from mavsec.appliance.layout import SETUP_FILE, Layout
from mavsec.appliance.settings import Settings, Wifi
from mavsec.appliance.update import arrival
from mavsec.errors import MavsecError
from mavsec.operations import access

if TYPE_CHECKING:
    from mavsec.appliance.provision import Change

log = logging.getLogger(__name__)

_NO_WIFI = "There is no Wi-Fi, since this image lacks its firmware. Use a cable, or build with WIFI_LICENCE=accepted."


class Boot:
    def __init__(self, layout: Layout, disk: Disk, host: Host) -> None:
        self._layout, self._disk, self._host = layout, disk, host
        self._outcome = outcome.Outcome()
        self._waiting: list[str] = []
        self._used: list[str] = []

    def run(self) -> None:
        folder = self._layout.run / "boot"
        folder.mkdir(exist_ok=True)
        with self._noting("The boot partition cannot be used"), ExitStack() as stack:
            card = None
            with self._noting("The boot partition cannot be read"):
                stack.enter_context(self._disk.boot_mounted(folder))
                card = BootFiles(folder)
            change = self._read(card) if card else None
            if self._mount(change):
                self._update(change, card)
            if card:
                with self._noting("The outcome cannot be written to the card"):
                    card.write_result(self._outcome.text(card.read_result()))
                card.erase(self._used)
                card.restore_template()
        for line in (*self._outcome.applied, *self._outcome.faults):
            log.info("%s", line)
        notices = "".join(f"{line}\n" for line in self._outcome.faults)
        files.write_atomic(self._layout.notices, notices.encode(errors="replace"))

    def _read(self, card: BootFiles) -> "Change | None":
        with self._refusing():
            setups, bundles = card.waiting()
            if setups or bundles:
                from mavsec.appliance.provision import Change

                change = Change.read(setups, bundles)
                if not change.empty:
                    # Any other first-boot file sets nothing, but may hold a secret behind a #.
                    self._waiting = [*sorted(setups, key=lambda name: name != change.setup.source), *bundles]
                    return change
                self._outcome.idle = True
        return None

    def _mount(self, change: "Change | None") -> bool:
        try:
            self._outcome.notices += self._disk.mount_data(self._layout.data)
            return True
        except MavsecError as error:
            cause = str(error)
        if change and change.erases:
            with self._refusing():
                change.check_alone()
                self._disk.format_data()
                self._outcome.notices += self._disk.mount_data(self._layout.data)
                return True
        self._outcome.broken = (
            f"The data partition cannot be used: {cause}. Nothing was erased, and the gateway is not running. "
            f'Copy the card if you want its logs. Then flash another, or reset "everything" in {SETUP_FILE}.'
        )
        return False

    def _update(self, change: "Change | None", card: BootFiles | None) -> None:
        layout, settings = self._layout, Settings()
        with self._noting("The data partition cannot be prepared"):
            storage.make_folders(layout)
        with self._noting("The last update cannot be looked into"):
            self._outcome.notices += arrival.settle(layout, card)
        if change:
            with self._refusing():
                self._outcome.applied = change.apply(layout) or ["The settings were stored."]
                self._used = self._waiting
        with self._noting("The gateway has no settings"):
            storage.make_config(layout)
        with self._noting("The web password cannot be used, so reset it"), layout.as_service():
            if not access.has_password(layout.web):
                self._outcome.code = access.stored_code(layout.web) or access.new_code(layout.web)
        with self._noting("The name, Wi-Fi and SSH are at their defaults until the card sets them again"):
            settings = Settings.load(layout.settings)
        with self._noting("Wi-Fi and SSH have no settings"):
            publish(layout, settings)
        if settings.wifi.mode != "off" and not layout.has_wifi_firmware:
            self._outcome.notices.append(_NO_WIFI)
            settings = replace(settings, wifi=Wifi())
        self._host.set_name(settings.name)
        self._outcome.settings = settings
        self._outcome.space = fullness(layout.data)

    @contextmanager
    def _noting(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except MavsecError as error:
            self._outcome.notices.append(f"{consequence}: {error}.")

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except MavsecError as error:
            self._outcome.mistakes = str(error).splitlines()
        except Exception as error:
            log.exception("the card's settings could not be applied")
            self._outcome.mistakes = [f"mavsec failed with {type(error).__name__}; the system's log has the rest"]
