"""mavsec-update.service: copies a bundle into the spare root, and restarts into it on trial."""

import logging
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from mavsec import files
from mavsec.appliance.boot_files import BootFiles, software_files
from mavsec.appliance.disk import Disk
from mavsec.appliance.host import Host
from mavsec.appliance.layout import Layout
from mavsec.appliance.update import bundle, firmware, health, keepsakes
from mavsec.appliance.update.records import Job, Record
from mavsec.appliance.update.release import ROOTS, Release
from mavsec.errors import MavsecError

log = logging.getLogger(__name__)


class ArmedError(MavsecError):
    def __init__(self) -> None:
        super().__init__("a vehicle is armed; try again when it is not")


class Installer:
    def __init__(
        self,
        layout: Layout,
        disk: Disk,
        host: Host,
        services: health.Services,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._layout, self._disk, self._host, self._services, self._sleep = layout, disk, host, services, sleep
        self._release = Release.running(layout.top)
        self._job, self._record = Job.load(layout.update_job), Record.load(layout.update_record)
        self._on_card: list[str] = []

    def run(self) -> None:
        try:
            self._require_disarmed()
            self._record.roots[self._release.root] = self._release.version
            if self._job.source == "spare":
                self._record.target_version = self._record.roots[self._release.spare]
            else:
                self._install()
            self._restart_on_trial()
        except MavsecError as error:
            self._fail(error)
        finally:
            self._layout.update_bundle.unlink(missing_ok=True)
            self._layout.update_upload.unlink(missing_ok=True)

    def _install(self) -> None:
        layout, record, spare = self._layout, self._record, self._release.spare
        allow_older = self._take_from_card() if self._job.source == "card" else self._take_upload()
        version = bundle.check(layout.update_bundle, self._release, allow_older=allow_older)
        with self._card() as card:
            self._require_chosen(card)
        self._require_disarmed()

        record.roots.pop(spare, None)
        record.stage, record.target, record.target_version = "copying", spare, version
        record.save(layout.update_record)
        keepsakes.discard(layout, spare)
        for name, number in ROOTS.items():  # by these names, RAUC never takes a second mavsec card for this one
            (link := layout.run / f"root-{name}").unlink(missing_ok=True)
            link.symlink_to(self._disk.device(number))
        with closing(self._host.install_bundle(layout.update_bundle)) as progress:
            for percent in progress:
                self._require_disarmed()
                if percent != self._job.percent:
                    self._job.percent = percent
                    self._job.save(layout.update_job)
        layout.update_bundle.unlink()

    def _take_upload(self) -> bool:
        """The page's folder is not root's, so the file is moved out of it before it is looked at."""
        with files.explained("read", "the uploaded file"):
            self._layout.update_upload.replace(self._layout.update_bundle)
            if not stat.S_ISREG(self._layout.update_bundle.lstat().st_mode):
                raise MavsecError(bundle.NOT_A_BUNDLE)
        return self._job.allow_older

    def _take_from_card(self) -> bool:
        with self._card() as card, files.explained("copy", "the update from the card's drive"):
            self._on_card = software_files(card.names())
            if len(self._on_card) != 1:
                raise MavsecError(f"the card's drive has {len(self._on_card)} files that end in .raucb; leave one")
            shutil.copyfile(card.folder / self._on_card[0], self._layout.update_bundle)
        return ".older." in self._on_card[0].lower()

    def _restart_on_trial(self) -> None:
        layout, record, spare = self._layout, self._record, self._release.spare
        with self._card() as card, self._disk.root_mounted(ROOTS[spare], layout.run / "spare") as root:
            self._require_chosen(card)
            while self._on_card:  # first, since the kernel may need its room
                (card.folder / self._on_card.pop()).unlink()
            firmware.stage(card.folder, spare, root)
        keepsakes.take(layout, self._release.root)
        record.stage, record.target, record.working = "restarting", spare, health.working(self._services.status())
        record.save(layout.update_record)
        self._require_disarmed()
        log.info("restarting into version %s, on trial", record.target_version)
        self._host.systemctl("reboot", "--reboot-argument=0 tryboot")

    def _require_chosen(self, card: BootFiles) -> None:
        if firmware.chosen(card.folder) != self._release.root:
            raise MavsecError("config.txt on the card names another root than the one that runs; reboot first")

    def _require_disarmed(self) -> None:
        if health.armed(self._services, self._sleep):
            raise ArmedError

    def _fail(self, error: MavsecError) -> None:
        what = "Going back was refused" if self._job.source == "spare" else "The update was not installed"
        self._record.conclude(f"{what}: {error}. Version {self._release.version} runs on.", failed=True)
        log.error("%s", self._record.outcome)
        self._record.save(self._layout.update_record)
        keepsakes.forget_secrets(self._layout)
        if self._job.source == "card" and not isinstance(error, ArmedError):
            with suppress(MavsecError), self._card() as card, files.explained("write", card.folder):
                for name in self._on_card:  # or every start would try it again
                    (card.folder / name).replace(card.folder / f"{name}.refused")
                card.write_update(self._record.outcome)

    @contextmanager
    def _card(self) -> Iterator[BootFiles]:
        folder = self._layout.run / "boot"
        with self._disk.boot_mounted(folder):
            yield BootFiles(folder)
