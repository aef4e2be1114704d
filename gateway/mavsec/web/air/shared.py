"""The radios' own settings that both ends of a link must have alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from mavsec.operations.config_file import ConfigFile
from mavsec.operations.far import SHARED_RADIO
from mavsec.radios import last_report
from mavsec.radios.setup import Report
from mavsec.radios.setup.operations import DIALECTS
from mavsec.web.air.peers import Peer


@dataclass(frozen=True)
class SharedRadio:
    report: Report
    """What this end's radio said when it was last asked. If it never was, this has no settings."""
    obstacle: str | None
    """Why none can be changed."""

    @classmethod
    def of(cls, file: ConfigFile, peer: Peer) -> Self:
        device, model = peer.radio["device"], peer.radio["model"]
        config = next((radio for radio in file.read().config.radio if radio.device == device), None)
        obstacle = None
        if peer.radio["vehicle"]:
            obstacle = SHARED_RADIO
        elif not (config and model in DIALECTS and config.address().scheme == "serial"):
            obstacle = "only a SiK's or an SRF's own settings can be changed from here"
        elif not config.probe:
            obstacle = "the radio's own settings cannot be changed from here while its Probe is off in the settings"
        report = last_report.load(file.keys_folder(), device)
        if not (report and report.model == model):
            report = Report(device, model, "", peer.radio["baud"], {}, {}, None, [])
        return cls(report, obstacle)

    @property
    def allowed(self) -> Mapping[str, Sequence[int]]:
        if self.obstacle:
            return {}
        return {key: values for key, values in DIALECTS[self.report.model].allowed.items() if key != "baud"}
