"""A card as the user's computer sees it: its mounted boot partition, or an image file."""

import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Protocol

from mavsec import files
from mavsec.appliance import boot_files
from mavsec.appliance.layout import MARKER_FILE, SETUP_FILE
from mavsec.errors import MavsecError

_MARKER = b"mavsec card, format "
_KEY_FILE, _UPDATE_FILE = "node.key", "fleet.update"
_FAT_TYPES = (0x06, 0x0B, 0x0C, 0x0E)
_COMPRESSED = (b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"\x1f\x8b", b"BZh", b"PK\x03\x04")


class Volume(Protocol):
    def names(self) -> list[str]: ...
    def read(self, name: str) -> bytes: ...
    def write(self, name: str, content: bytes) -> None: ...
    def erase(self, name: str) -> None: ...


class _Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def names(self) -> list[str]:
        with files.explained("read", self._path):
            return [path.name for path in self._path.iterdir() if path.is_file() and not path.is_symlink()]

    def read(self, name: str) -> bytes:
        return files.read_limited(self._path / name, boot_files.MAX_SIZE)

    def write(self, name: str, content: bytes) -> None:
        with files.explained("write", self._path / name):
            files.write_atomic(self._path / name, content, overwrite=False)

    def erase(self, name: str) -> None:
        boot_files.erase(self._path / name)


class _Image:
    """Through mtools, which needs no root and no mount."""

    def __init__(self, path: Path) -> None:
        with files.explained("read", path), path.open("rb") as file:
            sector = file.read(512)
        if sector.startswith(_COMPRESSED):
            raise MavsecError(f"{path} is compressed; unpack it first, or flash it and name the mounted card")
        if sector[510:] != b"\x55\xaa" or sector[450] not in _FAT_TYPES:
            raise MavsecError(f"{path} is no mavsec card: it is not a disk image that starts with a FAT partition")
        if shutil.which("mcopy") is None:
            raise MavsecError("an image file needs mtools; install it, or flash the image and name the mounted card")
        self._path, self._offset = path, 512 * struct.unpack_from("<I", sector, 454)[0]

    def names(self) -> list[str]:
        listed = os.fsdecode(self._mtools("read", "mdir", "-b", "-a", "::")).splitlines()
        return [name.removeprefix("::/") for name in listed if not name.endswith("/")]

    def read(self, name: str) -> bytes:
        return self._mtools("read", "mtype", f"::{name}")

    def write(self, name: str, content: bytes) -> None:
        self._mtools("write", "mcopy", "-o", "-", f"::{name}", given=content)

    def erase(self, name: str) -> None:
        """mtools writes anew and not in place, so the old content is found by the clusters that it lies in."""
        runs = self._mtools("read", "mshowfat", f"::{name}").rpartition(name.encode())[2].split()
        self._mtools("write", "mdel", f"::{name}")
        with files.explained("write", self._path), self._path.open("r+b") as file:
            file.seek(self._offset)
            header = file.read(64)
            sector, per_cluster, reserved, fats, entries, fat16 = struct.unpack_from("<HBHBH3xH", header, 11)
            fat = fat16 or struct.unpack_from("<I", header, 36)[0]
            start, cluster = self._offset + (reserved + fats * fat) * sector + 32 * entries, sector * per_cluster
            for run in (run.strip(b"<>").split(b"-") for run in runs if run.startswith(b"<")):
                file.seek(start + (int(run[0]) - 2) * cluster)
                file.write(bytes((int(run[-1]) - int(run[0]) + 1) * cluster))

    def _mtools(self, action: str, tool: str, *arguments: str, given: bytes = b"") -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "card").symlink_to(self._path.absolute())  # mtools would read a @@ in the user's path
            command = [tool, "-i", f"card@@{self._offset}", *arguments]
            environment = os.environ | {"MTOOLS_SKIP_CHECK": "1"}
            done = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise MavsecError(f"cannot {action} {self._path} as a mavsec card: {cause}")
        return done.stdout


class Card:
    def __init__(self, path: Path) -> None:
        """Raises MavsecError for anything but a mavsec card."""
        if path.is_block_device() or path.is_char_device():
            raise MavsecError(f"{path} is a device; name the folder where its first partition, MAVSEC, is mounted")
        if not path.is_dir() and not path.is_file():
            raise MavsecError(f"{path} is neither a folder nor a file; is the card in, and mounted?")
        self._path = path
        self._volume: Volume = _Folder(path) if path.is_dir() else _Image(path)
        marker = self.read(MARKER_FILE)
        if not marker.startswith(_MARKER):
            raise MavsecError(f"{path} is no mavsec card: it has no {MARKER_FILE}; flash the image first")
        if marker.removeprefix(_MARKER).split()[:1] != [b"1"]:
            raise MavsecError(f"{path} is a card of a newer mavsec; upgrade mavsec on this computer")

    def read(self, name: str) -> bytes:
        """Nothing if there is no such file."""
        return next((self._volume.read(each) for each in self._volume.names() if each.lower() == name), b"")

    def waiting(self) -> list[str]:
        """The files that the device has not taken in yet."""
        names, blank = self._volume.names(), (boot_files.template(), b"")
        edited = [name for name in boot_files.setup_files(names) if self._volume.read(name) not in blank]
        return edited + boot_files.key_files(names) + boot_files.update_files(names) + boot_files.software_files(names)

    def prepare(
        self, setup: bytes | None, bundle: bytes | None, update: bytes | None = None, *, overwrite: bool = False
    ) -> None:
        """Writes what is given, and leaves the other as it is."""
        wanted = (setup, boot_files.setup_files), (bundle, boot_files.key_files), (update, boot_files.update_files)
        for content, find in wanted:
            if content is not None and not overwrite and (old := find(self.waiting())):
                raise MavsecError(f"{self._path} already holds {old[0]} for its next start; add --force to replace it")
        for (content, find), name in zip(wanted, (SETUP_FILE, _KEY_FILE, _UPDATE_FILE), strict=True):
            if content is not None:
                for old_name in find(self._volume.names()):
                    self._volume.erase(old_name)
                self._volume.write(name, content)
