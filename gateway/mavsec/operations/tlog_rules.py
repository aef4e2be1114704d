"""What a ground may change of an air end's telemetry logs. Whoever takes a ground must not unseal them."""

import os
from pathlib import Path

from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.sealing import recipient_fault

_THERE = "change it on the air end itself"


def check_far_change(running: Setup, new: Setup) -> None:
    """Raises MavsecError."""
    before, after = running.config.tlog, new.config.tlog
    if before.seal_to and not after.seal_to:
        raise MavsecError(f"the sealing of logs cannot be switched off over the link; {_THERE}")
    if (before.seal_to, before.folder) == (after.seal_to, after.folder):
        return
    if after.folder and after.folder != before.folder:
        folder, home = _real(after.folder), _real(new.path.parent)
        keys = _real(new.config.node.state or home)
        if home not in folder.parents or (keys != home and folder.is_relative_to(keys)):
            raise MavsecError(
                f'over the link, logs can only go to a folder beside the settings, such as "logs"; {_THERE}'
            )
    if fault := new.sealing_fault or (new.recipient and new.node and recipient_fault(new.recipient, new.node)):
        raise MavsecError(fault)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
