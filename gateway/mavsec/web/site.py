"""All that one running page holds."""

import hashlib
import os
import threading
from pathlib import Path
from typing import Literal

from mavsec import keys
from mavsec.config.address import host_and_port, is_loopback
from mavsec.control import Report
from mavsec.doctor import changes
from mavsec.operations import access
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import NodeKeys
from mavsec.operations.settings import Settings
from mavsec.web.air.fetcher import Fetcher
from mavsec.web.air.logs import FetchedLogs
from mavsec.web.air.settings import AirFile
from mavsec.web.air.watch import AirWatch
from mavsec.web.air.work import Worker
from mavsec.web.bench import Bench
from mavsec.web.device import Device
from mavsec.web.journal import Journal
from mavsec.web.monitor import Beyond, Monitor
from mavsec.web.radio_tools import RadioTools
from mavsec.web.rollouts import Rollouts
from mavsec.web.sessions import Sessions
from mavsec.web.tokens import Tokens


class Site:
    def __init__(
        self,
        config: Path,
        folder: Path | None = None,
        *,
        listen: str | None = None,
        supervised: bool = False,
        appliance: bool = False,
        laptop: bool = False,
    ) -> None:
        """`supervised` says that the gateway started this process, and restarts it when [web] changes.

        `laptop` says that `mavsec ground` did.
        """
        self.file = ConfigFile(config)
        self.folder = (folder or access.default_folder(config)).absolute()
        self.fixed_listen, self.supervised, self.appliance = listen, supervised, appliance
        self.laptop = laptop
        self.only_role: Literal["ground"] | None = "ground" if laptop else None
        self.listen = self.wanted_listen()
        # Cookies ignore ports, and two gateways may share a machine.
        self.cookie_name = "mavsec-" + hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:8]
        self.sessions = Sessions(self.folder)
        self.tokens = Tokens(self.folder)
        self.rollouts = Rollouts(self.folder)
        self.settings = Settings(self.file, self.folder, supervised, fixed_listen=listen is not None)
        self.device = Device()
        self.air, self.air_worker, self.air_logs = AirWatch(self.file.path), Worker(), FetchedLogs(self.folder)
        self.air_fetcher = Fetcher(self.file.path, self.folder, self.air_logs, self.air_worker)
        self.air_files: dict[int, AirFile] = {}
        """As last fetched, by node id."""
        self.monitor = Monitor(self.file, self._beyond_status)
        self.journal = Journal()
        self.radios = RadioTools(self.file)
        self.bench = Bench(self.file.path)
        self.key_work = threading.Lock()
        """One change of keys at a time. Each passphrase also takes 64 MB."""

    def _beyond_status(self, status: Report) -> Beyond:
        findings = self.air.findings(status)
        if (work := self.air_worker.running) and work.kind == "change":
            findings.insert(0, changes.on_trial(work.subject))
        if device := self.device.last:
            findings[:0] = changes.of_update(device["software"]["phase"])
        return Beyond(findings, self.air.unchecked(status))

    def wanted_listen(self) -> str:
        return self.fixed_listen or self.file.read().config.web.listen

    @property
    def secure(self) -> bool:
        return not is_loopback(host_and_port(self.listen)[0])

    @property
    def default_logs(self) -> Path:
        return self.file.path.with_name("logs") if self.appliance else self.file.default_logs

    @property
    def logs_folder(self) -> Path:
        """Where flight logs are, also when the settings are damaged or no longer keep any."""
        status = self.monitor.snapshot.status
        running = Path(status["tlog"]["folder"]) if status and status["tlog"] else None
        return self.file.logs_folder() or running or self.default_logs

    def host_names(self) -> set[str]:
        names = (host_and_port(self.listen)[0], *self.file.read().config.web.hosts)
        return {name.lower().removesuffix(".") for name in names}

    @property
    def node_keys(self) -> NodeKeys:
        return NodeKeys.of(self.file)

    def node(self) -> keys.Node | None:
        """None if there are no keys, or they cannot be read. It holds the private key: never hand it on whole."""
        return self.node_keys.node()
