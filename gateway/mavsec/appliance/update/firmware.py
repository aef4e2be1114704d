"""What the Pi's firmware reads on the boot partition.

config.txt names a root's folder in `os_prefix`. The folder has its kernel, device trees and command line. For a
trial, tryboot.txt is config.txt with the other folder, and with a command line that says so.
"""

import os
import re
from pathlib import Path

from mavsec import files
from mavsec.appliance.update.release import ROOTS, TRIAL_WORD
from mavsec.errors import MavsecError

KERNEL_FOLDER = "usr/share/mavsec/boot"
"""Where a root carries its folder."""
_PREFIX = re.compile(rb"(?m)^os_prefix=([ab])/[ \t]*(?=\r?$)")
# A trial that cannot go on must end in a reset, since the firmware counts no boots.
_TRIAL_WORDS = f"{TRIAL_WORD} rootwait=30 oops=panic softlockup_panic=1"


def chosen(boot: Path) -> str:
    """The root that an ordinary start uses."""
    return _prefix(boot)[1].decode()


def stage(boot: Path, name: str, root: Path) -> None:
    """Gives the mounted `root` its folder, and writes tryboot.txt. It touches no file of the running root."""
    prefix, source, folder = _prefix(boot), root / KERNEL_FOLDER, boot / name
    with files.explained("copy the kernel to", "the card's drive"):
        words = (source / "cmdline.txt").read_text().strip()
        words = re.sub(r"(root=PARTUUID=\w+)-\d+", rf"\1-{ROOTS[name]:02}", words)
        words = re.sub(r"rauc\.slot=\w+", f"rauc.slot={name}", words)
        # What fsck salvaged of an earlier copy would take its room.
        for old in (*folder.rglob("*"), *boot.glob("[Ff][Ss][Cc][Kk][0-9]*.[Rr][Ee][Cc]")):
            if old.is_file():
                old.unlink()
        os.sync()
        contents = {path.relative_to(source): path.read_bytes() for path in sorted(source.rglob("*")) if path.is_file()}
        contents[Path("cmdline.txt")] = f"{words}\n".encode()
        contents[Path("trial.txt")] = f"{words} {_TRIAL_WORDS}\n".encode()
        for relative, content in contents.items():
            _write(folder / relative, content)
        lines = f"os_prefix={name}/\ncmdline=trial.txt".encode()
        files.write_atomic(
            boot / "tryboot.txt", prefix.string[: prefix.start()] + lines + prefix.string[prefix.end() :]
        )


def commit(boot: Path, name: str) -> None:
    """Changes one byte where it lies. FAT has no journal, and a new file could be lost with the old one."""
    at = _prefix(boot).start(1)
    with files.explained("write", "config.txt"), (boot / "config.txt").open("r+b", buffering=0) as file:
        file.seek(at)
        file.write(name.encode())
        os.fsync(file.fileno())


def _write(path: Path, content: bytes) -> None:
    """Only fsync reports a write that the card refused."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _prefix(boot: Path) -> re.Match[bytes]:
    config = files.read_limited(boot / "config.txt", 1 << 20)
    match = _PREFIX.search(config)
    if not match or len(re.findall(rb"(?m)^[ \t]*(?:os_prefix|cmdline)\b", config)) > 1:
        raise MavsecError("config.txt on the card must have one line os_prefix=a/ or os_prefix=b/, and no cmdline line")
    return match
