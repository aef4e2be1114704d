"""The card's partitions: 1 boot (FAT), 2 and 3 the roots, 4 data. Only `Disk.format_data` erases anything."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mavsec.appliance.host import run
from mavsec.appliance.layout import RESERVE_GROUP
from mavsec.errors import MavsecError

BOOT, DATA = 1, 4
LOW_SPACE = 4 << 20
_SLACK_SECTORS = 16 << 11
_REPAIR_RUNS = 3
_FAT_RUNS = 8


@dataclass(frozen=True)
class Disk:
    sysfs: Path

    @classmethod
    def of_root(cls) -> Self:
        """The disk that the system runs from. A label would also match a second mavsec card in a USB reader."""
        device = os.stat("/").st_dev
        return cls(Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve().parent)

    @contextmanager
    def boot_mounted(self, folder: Path) -> Iterator[None]:
        """FAT has no journal, so it is mounted for this block alone, and a later power cut cannot harm it."""
        device = self.device(BOOT)
        check_boot(device)
        run("mount", "-t", "vfat", "-o", "noatime,nodev,nosuid,noexec,umask=077,dirsync", device, folder)
        try:
            yield
        finally:
            run("umount", folder)

    @contextmanager
    def root_mounted(self, number: int, folder: Path) -> Iterator[Path]:
        folder.mkdir(exist_ok=True)
        run("mount", "-t", "ext4", "-o", "ro,nodev,nosuid,noexec", self.device(number), folder)
        try:
            yield folder
        finally:
            run("umount", folder)

    def mount_data(self, folder: Path) -> list[str]:
        """Checks, repairs, mounts and grows the data partition. Returns what the user should know."""
        if folder.is_mount():
            return []
        notices = check_data(self.device(DATA))
        options = f"noatime,nodev,nosuid,noexec,errors=remount-ro,resgid={RESERVE_GROUP}"
        run("mount", "-t", "ext4", "-o", options, self.device(DATA), folder)
        try:
            self._grow_data()
        except MavsecError as error:
            notices.append(f"The data partition could not grow to fill the card: {error}.")
        return notices

    def format_data(self) -> None:
        run("mke2fs", "-q", "-F", "-t", "ext4", "-b", "4096", "-L", "mavsec-data", self.device(DATA))

    def _grow_data(self) -> None:
        """Each step is safe against a power cut, and the next boot takes up the ones that are left."""
        disk, partition = Path("/dev", self.sysfs.name), self._partition(DATA)
        end = _number(partition / "start") + _number(partition / "size")
        if _number(self.sysfs / "size") - end > _SLACK_SECTORS:
            run("sfdisk", "--no-reread", "--no-tell-kernel", "--wipe=never", "-N", str(DATA), disk, given=",+\n")
            run("partx", "--update", "--nr", str(DATA), disk)
        run("resize2fs", self.device(DATA))

    def _partition(self, number: int) -> Path:
        for path in self.sysfs.glob("*/partition"):
            if _number(path) == number:
                return path.parent
        raise MavsecError(f"the card has no partition {number}")

    def device(self, number: int) -> Path:
        return Path("/dev", self._partition(number).name)


def _number(path: Path) -> int:
    return int(path.read_text())


def check_boot(device: Path) -> None:
    """One repair can call for another, which only the next run finds: a folder that was half made takes up to three."""
    for _ in range(_FAT_RUNS):
        if run("fsck.vfat", "-a", "-w", device, good=(0, 1)).returncode == 0:
            return


def check_data(device: Path) -> list[str]:
    """Returns a notice if it needed repair. Raises MavsecError if that failed."""
    with suppress(MavsecError):
        run("e2fsck", "-p", device, good=(0, 1, 2, 3))  # the journal, and repairs that can lose nothing
        return []
    # With a backup superblock, e2fsck may stop after the journal and leave the rest to its next run.
    for _ in range(_REPAIR_RUNS):
        with suppress(MavsecError):
            run("e2fsck", "-f", "-y", device, good=(0, 1, 2, 3))
            return [
                "The data partition was damaged and has been repaired. Files may be missing: check the settings "
                "and the keys before flying, and replace the card if it happens again."
            ]
    raise MavsecError("it is damaged beyond what e2fsck can repair")


def fullness(folder: Path) -> list[str]:
    """A notice if the services cannot write there."""
    space = os.statvfs(folder)
    if space.f_flag & os.ST_RDONLY:
        return ["The data partition had an error and is read-only. Restart the device to have it repaired."]
    if space.f_bavail * space.f_frsize < LOW_SPACE or (space.f_files and space.f_favail < 16):
        return ["The data partition is full. Nothing was erased: delete telemetry logs, or lower their budget."]
    return []
