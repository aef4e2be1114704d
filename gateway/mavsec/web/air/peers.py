"""The vehicles that a ground gateway is linked with."""

from dataclasses import dataclass
from pathlib import Path

from mavsec.control import Report
from mavsec.control.guard import endangered
from mavsec.control.report import RadioReport
from mavsec.operations.far import FarEnd


@dataclass(frozen=True)
class Peer:
    id: int
    name: str
    radio: RadioReport
    session: tuple[int, int]
    """It changes when either gateway starts again."""
    ground_epoch: int
    armed: bool

    @property
    def address(self) -> str:
        """As `FarEnd` takes it."""
        identity = self.radio["link"]["peer"]
        return (identity and identity["name"]) or self.radio["device"]

    def end(self, config: Path) -> FarEnd:
        return FarEnd(config, self.address)


def linked(status: Report | None) -> list[Peer]:
    """None at an air end, which cannot run its ground."""
    if not (status and (node := status["node"]) and node["role"] == "ground"):
        return []
    found: dict[int, Peer] = {}
    for radio in status["radios"]:
        if (link := radio["link"])["state"] == "up" and (peer := link["peer"]):
            name, session = peer["name"] or peer["fingerprint"], (status["pid"], link["handshakes"])
            armed = bool(endangered(status["guards"], peers=[peer["id"]]))
            found.setdefault(peer["id"], Peer(peer["id"], name, radio, session, node["epoch"], armed))
    return list(found.values())
