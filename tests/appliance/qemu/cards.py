"""Card images: fresh copies, the files on them, and what a power cut would have left of one."""

import struct
import subprocess
from contextlib import suppress
from dataclasses import dataclass

SECTOR = 512
CARD_SIZE = 4 << 30


def tool(*command, given=None):
    return subprocess.run(list(map(str, command)), input=given, check=True, capture_output=True).stdout


class CardImage:
    def __init__(self, source, path):
        self.path = path
        tool("cp", "--sparse=always", source, path)
        tool("truncate", f"--size={CARD_SIZE}", path)

    def extent(self, number):
        """A partition's offset and size, in bytes."""
        return tuple(SECTOR * value for value in struct.unpack("<II", self.read(438 + 16 * number, 8)))

    def read(self, offset, size):
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def write(self, offset, data):
        with self.path.open("r+b") as file:
            file.seek(offset)
            file.write(data)

    def boot_partition(self):
        return self.read(*self.extent(1))

    def get(self, name):
        return tool("mtype", "-i", self._fat, f"::{name}")

    def find(self, name):
        with suppress(subprocess.CalledProcessError):
            return self.get(name)

    def put(self, name, content):
        tool("mcopy", "-o", "-i", self._fat, "-", f"::{name}", given=content)

    def names(self):
        return tool("mdir", "-b", "-i", self._fat, "::").decode().replace("::/", "").split()

    def result(self):
        return self.get("mavsec-result.txt").decode()

    @property
    def _fat(self):
        return f"{self.path}@@{self.extent(1)[0]}"


@dataclass
class Write:
    offset: int
    data: bytes


def recorded(log):
    """What QEMU's blklogwrites has recorded so far: a Write for each write, and None for each flush."""
    entries = []
    with log.open("rb") as file:
        for _ in range(struct.unpack_from("<Q", file.read(SECTOR), 16)[0]):
            sector, sectors, flags = struct.unpack_from("<QQQ", file.read(SECTOR))
            assert flags in (0, 1), "the disk was told to discard"
            assert flags or sectors, "the log has a hole"
            entries.append(None if flags else Write(sector * SECTOR, file.read(sectors * SECTOR)))
    return entries


def cut_power(card, entries, chance):
    """Plays writes onto a card. Of those that no flush followed, each 4 kB is there or not, by chance."""
    safe = max(index for index, entry in enumerate(entries) if entry is None)
    for index, entry in enumerate(entries):
        if entry and index < safe:
            card.write(entry.offset, entry.data)
        elif entry:
            for at in range(0, len(entry.data), 4096):
                if chance.random() < 0.5:
                    card.write(entry.offset + at, entry.data[at : at + 4096])
