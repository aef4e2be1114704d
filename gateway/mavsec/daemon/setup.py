"""All that a gateway reads from the disk, read before anything is changed."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mavsec import keys, radios
from mavsec.config import Config, ConfigError, EndpointConfig, Problem, RadioConfig, load_config, parse_config
from mavsec.config.secrets import Secrets
from mavsec.errors import MavsecError

if TYPE_CHECKING:
    from mavsec.keys import Node, Recipient
    from mavsec.mavlink.dialects import Definition

ACCELERATED = "aes-256-gcm"

_ACCELERATOR_KEYS = 4


@dataclass(frozen=True)
class Setup:
    path: Path
    config: Config
    node: "Node | None"
    probed: dict[str, dict[str, int]]
    """What the last probe found, by device."""
    recipient: "Recipient | None"
    dialects: "dict[int, Definition]" = field(default_factory=dict)
    secrets: Secrets = field(default_factory=Secrets)
    sealing_fault: str | None = None
    """Why logs cannot be sealed as the settings ask. Then none are kept, since logs must never stop a link."""

    @classmethod
    def load(cls, path: Path, text: str | None = None) -> "Setup":
        """`text` stands in for the file's content. Raises MavsecError."""
        config = load_config(path) if text is None else parse_config(text, path)
        if not config.model_fields_set:
            raise ConfigError(str(path), [Problem((), "holds no settings; it needs a [[radio]] or an [[endpoint]]")])
        node, probed = None, {}
        if config.radio and (state := config.node.state):
            node = keys.load_node(state)
            if node.private_key is None and config.node.coprocessor is None:
                message = f"is required: the private key of {node.name} is on a coprocessor, so name its device"
                raise ConfigError(str(path), [Problem(("node", "coprocessor"), message)])
            probed = {radio.device: radios.stored(state, radio.device, radio.model) for radio in config.radio}
        recipient, fault = _recipient(config, node)
        return cls(path, config, node, probed, recipient, _dialects(config, path), Secrets.load(path), fault)

    def with_node(self, node: "Node") -> "Setup":
        """The same settings with the node's newer keys, which may revoke the key that seals logs."""
        recipient, fault = _recipient(self.config, node)
        return replace(self, node=node, recipient=recipient, sealing_fault=fault)

    def require_sealing(self, running: "Setup") -> None:
        """Refuses settings that newly ask for a key which cannot be used."""
        before, after = running.config.tlog, self.config.tlog
        if self.sealing_fault and (before.seal_to != after.seal_to or not before.folder):
            raise ConfigError(str(self.path), [Problem(("tlog", "seal_to"), self.sealing_fault)])

    @property
    def rtk_password(self) -> str | None:
        return self.secrets.passwords.get(self.config.rtk.account or "")

    def vehicles(self, radio: RadioConfig) -> dict[int, str]:
        """Those that share this radio, by node id. There are none unless this is the ground of a shared radio."""
        if not (radio.shared and self.node and self.node.certificate.role == "ground"):
            return {}
        peers = sorted(self.node.peer_names.items(), key=lambda peer: peer[1])
        return {node_id: name for node_id, name in peers if name in radio.systems or not radio.systems}

    def warnings(self) -> list[str]:
        """What works, and may not be what the user wants."""
        found = [
            f"{endpoint.label}: reaches beyond this machine, and whoever reaches it "
            + ("can read the telemetry" if endpoint.read_only else "can command the vehicle")
            for endpoint in self.config.endpoint
            if endpoint.address().exposed
        ]
        entries: list[RadioConfig | EndpointConfig] = [*self.config.radio, *self.config.endpoint]
        found += (
            f"{entry.label}: an `allow_` list in `{way}` is empty, so nothing passes; remove it to let all pass"
            for entry in entries
            for way, rules in (("incoming", entry.incoming), ("outgoing", entry.outgoing))
            if rules.closed
        )
        if self.node and (warning := self.node.certificate.expiry_warning(time.time())):
            found.append(warning)
        if self.node and self.recipient:
            from mavsec.sealing import recipient_fault

            if warning := recipient_fault(self.recipient, self.node):
                found.append(warning)
        if self.config.accelerator.device and all(radio.cipher != ACCELERATED for radio in self.config.radio):
            found.append(f'the accelerator is idle: set cipher = "{ACCELERATED}" on a radio, at both ends')
        for radio in self.config.radio:
            names = self.vehicles(radio).values()
            if unknown := ", ".join(name for name in radio.systems if name not in names):
                found.append(f"{radio.label}: `systems` names {unknown}, which is no vehicle of this ground's")
        if self.sealing_fault:
            found.append(self.tlog_problem)
        found += self._scarce_keys()
        if not self.config.radio and not self.config.endpoint:
            found.append("there is no [[radio]] and no [[endpoint]], so nothing is routed")
        return found

    @property
    def tlog_problem(self) -> str:
        return f"no telemetry is logged, because it cannot be sealed: {self.sealing_fault}"

    def _scarce_keys(self) -> list[str]:
        links = {radio.label: max(len(self.vehicles(radio)), 1) for radio in self.config.radio}
        accelerated, found = sum(links[x.label] for x in self.config.radio if x.cipher == ACCELERATED), []
        if self.config.accelerator.device and 2 * accelerated > _ACCELERATOR_KEYS:
            found.append(
                f"the accelerator holds {_ACCELERATOR_KEYS} keys, and {accelerated} links need {2 * accelerated}, "
                "so it loads keys all the time and is slower than software: remove [accelerator]"
            )
        if self.config.node.coprocessor and sum(links.values()) > 1:
            found.append(
                f"the coprocessor makes one handshake at a time, so {sum(links.values())} links come up slowly"
            )
        return found

    def link_terms(self, radio: RadioConfig) -> object:
        """Differs between two setups exactly when the radio's link cannot go on across the change."""
        return radio.model, radio.flow_control, radio.shared, radio.settings(self.probed[radio.device]), self.identity

    @property
    def identity(self) -> object:
        """Who this node is, and the devices that work with its keys."""
        return self.node and (self.node.certificate, self.config.node.coprocessor, self.config.accelerator)


def _recipient(config: Config, node: "Node | None") -> "tuple[Recipient | None, str | None]":
    if not (config.tlog.folder and config.tlog.seal_to):
        return None, None
    from mavsec import sealing

    try:
        recipient = sealing.load_recipient(config.tlog.seal_to)
    except MavsecError as error:
        return None, str(error)
    if node and sealing.is_revoked(recipient, node):
        return None, sealing.recipient_fault(recipient, node)
    return recipient, None


def _dialects(config: Config, path: Path) -> "dict[int, Definition]":
    if not config.routing.dialects:
        return {}
    from mavsec.mavlink.definitions import load_dialects

    try:
        return load_dialects(config.routing.dialects)
    except MavsecError as error:
        raise ConfigError(str(path), [Problem(("routing", "dialects"), str(error))]) from error
