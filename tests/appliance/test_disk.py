"""The partitions' checks, with the real e2fsck and fsck.vfat on files."""

import os
import random
import subprocess

import pytest

from mavsec.appliance.disk import check_boot, check_data
from mavsec.errors import MavsecError


def tool(*command, given=None):
    return subprocess.run(command, input=given, check=True, capture_output=True, text=True).stdout


def lose_the_superblock(partition):
    """Its backup also asks for the journal, as it does once the kernel has grown the mounted file system."""
    with partition.open("r+b") as file:
        superblock = os.pread(file.fileno(), 1024, 1024)
        os.pwrite(file.fileno(), superblock, 32768 * 4096)
        os.pwrite(file.fileno(), bytes(1024), 1024)


@pytest.fixture
def partition(tmp_path):
    """As a power cut leaves it: with a key, and a journal to replay."""
    path, key = tmp_path / "data.img", tmp_path / "node.key"
    key.write_text("the key")
    tool("mke2fs", "-q", "-t", "ext4", "-b", "4096", path, "256M")
    tool("debugfs", "-w", "-f", "-", path, given=f"write {key} node.key\njo\njw -b 60000 /dev/zero\njc\n")
    assert "needs_recovery" in tool("dumpe2fs", "-h", path)
    return path


def test_a_journal_is_replayed_without_a_notice(partition):
    assert check_data(partition) == []
    assert "needs_recovery" not in tool("dumpe2fs", "-h", partition)


def test_a_lost_superblock_is_repaired_in_full_although_the_journal_waits(partition):
    lose_the_superblock(partition)
    (notice,) = check_data(partition)
    assert "has been repaired" in notice
    tool("e2fsck", "-f", "-n", partition)
    assert tool("debugfs", "-R", "cat node.key", partition) == "the key"


def test_what_cannot_be_repaired_is_left_as_it_is(tmp_path):
    partition, content = tmp_path / "data.img", b"no file system " * 100_000
    partition.write_bytes(content)
    with pytest.raises(MavsecError, match="beyond what e2fsck can repair"):
        check_data(partition)
    assert partition.read_bytes() == content


def kernel_folder(name, chance):
    names = [f"{name}/vmlinuz", *(f"{name}/overlays/an-overlay-{number}.dtbo" for number in range(12))]
    return {name: chance.randbytes(1500 if "overlays" in name else 200_000).hex() for name in names}


@pytest.mark.parametrize(("running", "spare"), ["ab", "ba"])
def test_a_cut_in_the_copy_of_a_kernel_leaves_a_sound_drive_and_the_running_kernel(tmp_path, running, spare):
    """Each sector that the copy changes is there or not, by chance, which is worse than any order of writes."""
    drive, chance = tmp_path / "boot.img", random.Random(1)

    def put(contents):
        for name, content in contents.items():
            tool("mcopy", "-i", drive, "-", f"::{name}", given=content)

    tool("mkfs.vfat", "-C", "-F", "32", "-s", "1", drive, "34000")
    kept = {"config.txt": f"os_prefix={running}/"} | kernel_folder(running, chance)
    tool("mmd", "-i", drive, *(f"::{each}{below}" for each in sorted({"a", running}) for below in ("", "/overlays")))
    put(kept)
    before, size = drive.read_bytes()[: 2 << 20], drive.stat().st_size
    if spare == "b":  # the first update makes it
        tool("mmd", "-i", drive, "::b", "::b/overlays")
    put(kernel_folder(spare, chance))
    after = drive.read_bytes()[: 2 << 20]

    for _ in range(30):
        drive.write_bytes(b"".join(chance.choice([before, after])[at : at + 512] for at in range(0, len(after), 512)))
        os.truncate(drive, size)
        check_boot(drive)
        tool("fsck.vfat", "-n", drive)
        assert {name: tool("mtype", "-i", drive, f"::{name}") for name in kept} == kept
