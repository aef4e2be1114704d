"""Where the appliance keeps things."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

SERVICE_ID = 900
"""The user and group `mavsec`. The number is fixed, because the data partition outlives any root."""
RESERVE_GROUP = 899
"""May use the data partition's reserved blocks, so that a card full of logs still takes a new password."""

HELPER_SOCKET = Path("/run/mavsec-helper.sock")

MARKER_FILE = "mavsec-card.txt"
SETUP_FILE = "mavsec-setup.txt"
RESULT_FILE = "mavsec-result.txt"
UPDATE_FILE = "mavsec-update.txt"


@dataclass(frozen=True)
class Layout:
    data: Path = Path("/data")
    run: Path = Path("/run/mavsec-system")
    """What the system's own services read, made anew at each boot."""
    service_id: int | None = SERVICE_ID
    top: Path = Path("/")

    @classmethod
    def of_config(cls, config: Path) -> Self:
        """Around the gateway's configuration file."""
        data = config.resolve().parent.parent
        return cls(data, service_id=SERVICE_ID if data == cls.data else None)

    @property
    def state(self) -> Path:
        """The gateway's configuration, keys and logs."""
        return self.data / "mavsec"

    @property
    def config(self) -> Path:
        return self.state / "mavsec.toml"

    @property
    def web(self) -> Path:
        """The page's password and certificate."""
        return self.data / "web"

    @property
    def system(self) -> Path:
        """What only root may read."""
        return self.data / "system"

    @property
    def settings(self) -> Path:
        return self.system / "settings.json"

    @property
    def host_key(self) -> Path:
        return self.system / "ssh_host_key"

    @property
    def journal(self) -> Path:
        return self.data / "journal"

    @property
    def has_wifi_firmware(self) -> bool:
        """Its licence is the builder's to accept. At boot, the device itself may not have appeared yet."""
        return (self.top / "usr/lib/firmware/brcm").is_dir()

    @property
    def notices(self) -> Path:
        return self.run / "notices"

    @property
    def update_upload(self) -> Path:
        return self.web / "update.raucb"

    @property
    def update_bundle(self) -> Path:
        return self.system / "update.raucb"

    @property
    def update_record(self) -> Path:
        return self.system / "update.json"

    @property
    def update_job(self) -> Path:
        return self.run / "update-job"

    def keepsakes(self, root: str) -> Path:
        return self.system / f"kept-by-{root}"

    @contextmanager
    def as_service(self) -> Iterator[None]:
        """Gives up root for the block, so that a link left in `state` or `web` cannot lead root astray."""
        if self.service_id is None:
            yield
            return
        groups = os.getgroups()
        os.setgroups([RESERVE_GROUP])
        os.setegid(self.service_id)
        os.seteuid(self.service_id)
        try:
            yield
        finally:
            os.seteuid(0)
            os.setegid(0)
            os.setgroups(groups)
