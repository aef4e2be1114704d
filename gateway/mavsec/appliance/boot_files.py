"""The files on the FAT partition, which any computer can read and write."""

import os
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from mavsec import files
from mavsec.appliance.layout import MARKER_FILE, RESULT_FILE, SETUP_FILE, UPDATE_FILE
from mavsec.errors import MavsecError

MAX_SIZE = 2 << 20
ERASED = b"#erased by mavsec\n"
_SECTOR = 512


def for_notepad(text: str) -> bytes:
    return text.replace("\n", "\r\n").encode(errors="replace")


def template() -> bytes:
    return for_notepad(Path(__file__).with_name(SETUP_FILE).read_text())


def setup_files(names: Iterable[str]) -> list[str]:
    """Windows hides a known ending, and so saves mavsec-setup.txt.txt; other editors put an ending of their own."""
    return sorted(name for name in names if re.fullmatch(r"mavsec-setup(\.txt|\.toml|\.rtf){0,2}", name, re.I))


def key_files(names: Iterable[str]) -> list[str]:
    """Names that start with a dot are macOS's notes about other files."""
    return sorted(name for name in names if re.fullmatch(r"[^.].*\.(key|bundle)(\.txt|\.json)?", name, re.I))


def update_files(names: Iterable[str]) -> list[str]:
    """A fleet's update, under the name that mavsec gave it or that a browser made of that."""
    return sorted(name for name in names if re.fullmatch(r"fleet.*\.update(\.txt|\.json)?", name, re.I))


def software_files(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if re.fullmatch(r"[^.].*\.raucb", name, re.I))


def erase(path: Path) -> None:
    """Overwrites a file where it lies, and removes it. The first sector goes first, as a sign for `half_erased`."""
    with files.explained("erase", path):
        with path.open("r+b", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            for part in (ERASED.ljust(_SECTOR, b"\0")[:size], bytes(max(size - _SECTOR, 0))):
                file.write(part)
                os.fsync(file.fileno())
        path.unlink()
        files.sync_folder(path.parent)


def half_erased(content: bytes) -> bool:
    return ERASED.startswith(content[: len(ERASED)])


class BootFiles:
    """What waits on a mounted boot partition, once the remains of a power cut are cleared away."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        with files.explained("read", self.folder):
            return [path.name for path in self.folder.iterdir() if path.is_file()]

    def waiting(self) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """The edited first-boot files and the key files, by name. A fleet's update is the last of those."""
        with files.explained("read", self.folder):
            for leftover in self.folder.glob(".mavsec-*.partial"):
                leftover.unlink()
            self._refuse_key_folders()
        names = self.names()
        setups = {name: content for name, content in self._read(setup_files(names)).items() if content != template()}
        return setups, self._read(key_files(names) + update_files(names))

    def erase(self, names: Iterable[str]) -> None:
        for name in names:
            erase(self.folder / name)

    def restore_template(self) -> None:
        path = self.folder / SETUP_FILE
        if not path.exists() or path.stat().st_size == 0:
            self._write(SETUP_FILE, template())

    def read_result(self, name: str = RESULT_FILE) -> str:
        path = self.folder / name
        with files.explained("read", path):
            return path.read_text("utf-8-sig", "replace") if path.exists() else ""

    def write_result(self, text: str, name: str = RESULT_FILE) -> None:
        if text != self.read_result(name):
            self._write(name, for_notepad(text))

    def write_update(self, outcome: str) -> None:
        self.write_result(textwrap.fill(outcome, 100, break_on_hyphens=False) + "\n", UPDATE_FILE)

    def _write(self, name: str, content: bytes) -> None:
        with files.explained("write", name):
            files.write_atomic(self.folder / name, content)

    def _read(self, names: list[str]) -> dict[str, bytes]:
        found = {name: files.read_limited(self.folder / name, MAX_SIZE) for name in names}
        self.erase(name for name, content in found.items() if content and half_erased(content))
        return {name: content for name, content in found.items() if not half_erased(content)}

    def _refuse_key_folders(self) -> None:
        for pattern in ("[!.]*/fleet*.key", "[!.]*/*/fleet*.key", "[!.]*/node.key"):
            for path in self.folder.glob(pattern):
                raise MavsecError(
                    f"{path.relative_to(self.folder)}: move that folder off the card, and copy only this node's "
                    f"node.key back, beside {MARKER_FILE}; fleet.key belongs on no card"
                )
