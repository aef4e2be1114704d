"""What is running: its version, its root, and whom it takes updates from."""

import configparser
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mavsec import files

ROOTS = {"a": 2, "b": 3}
"""Each root's name, which is also that of its folder on the boot partition, and its partition."""
TRIAL_WORD = "mavsec.trial"
NO_KEY = "this image was built without a signing key, so it takes no updates; flash one that was built with a key"


def order(version: str) -> tuple[tuple[int, ...], ...]:
    """A version is the release's number and the build's time, such as 0.2.0+20270105093000."""
    return tuple(tuple(map(int, re.findall(r"\d+", part))) for part in version.split("+"))


@dataclass(frozen=True)
class Release:
    version: str
    compatible: str
    """RAUC's name for the board and the kind of image."""
    root: str
    on_trial: bool
    rauc_config: Path

    @classmethod
    def running(cls, top: Path) -> Self:
        """`top` is /, but for tests."""
        config = configparser.ConfigParser(interpolation=None)
        with files.explained("read", "the image's version"):
            config.read_string((path := top / "etc/rauc/system.conf").read_text())
            version = (top / "usr/share/mavsec/version").read_text().strip()
            words = (top / "proc/cmdline").read_text().split()
        root = "b" if "rauc.slot=b" in words else "a"
        return cls(version, config["system"]["compatible"], root, TRIAL_WORD in words, path)

    @property
    def spare(self) -> str:
        return "b" if self.root == "a" else "a"

    @property
    def has_key(self) -> bool:
        return self.rauc_config.with_name("keyring.pem").exists()
