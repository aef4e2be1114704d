"""Adding a path over a network, such as LTE, beside the radio. The vehicle calls, and the ground listens."""

from dataclasses import dataclass
from typing import Any

from mavsec.config.address import host_and_port, is_loopback, join_host
from mavsec.errors import MavsecError
from mavsec.operations.far import FarEnd, Kept
from mavsec.operations.node_keys import NodeKeys
from mavsec.operations.refusal import Refusal
from mavsec.operations.settings import Plan, Settings

DEFAULT_RATE = 46_080
"""Bytes a second."""
_BITS_A_BYTE = 10


class BadValue(MavsecError):
    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"the {field} {cause}")
        self.field = field


@dataclass(frozen=True)
class NewPath:
    address: str
    """HOST:PORT, at which the vehicle reaches the ground."""
    name: str = "lte"
    standby: bool = False
    rate: int = DEFAULT_RATE
    relay: str | None = None
    """HOST:PORT, which the ground calls in place of listening."""

    def device(self, role: str) -> str:
        host, port = _place("address", self.address)
        if role == "air":
            return f"udpout:{join_host(host, port)}"
        if self.relay:
            return f"udpout:{join_host(*_place('relay', self.relay))}"
        return f"udpin:{join_host(host if is_loopback(host) else '::' if ':' in host else '0.0.0.0', port)}"

    def put_into(self, tables: dict[str, Any], role: str, shared: bool = False) -> None:
        """A path of this name is changed, and keeps its other settings."""
        entry = {"name": self.name, "device": self.device(role), "model": "serial", "baud": self.rate * _BITS_A_BYTE}
        radios = tables.setdefault("radio", [])
        same = next((radio for radio in radios if radio.get("name") == self.name), None)
        if same and not same["device"].startswith(("udpin:", "udpout:")):
            raise BadValue("name", f"{self.name} is that of a radio at the {role} end; choose another")
        if same is None:
            radios.append(same := {})
        same |= entry | {"standby": self.standby or None} | ({"shared": True} if shared else {})


def check(settings: Settings, path: NewPath) -> str:
    """Returns this gateway's settings with the path, as text."""
    if not (node := NodeKeys.of(settings.file).node()):
        raise Refusal("no_keys", "this gateway has no keys; set up its first link before you add a path")
    saved, role = settings.file.read(), node.certificate.role
    if saved.error:
        raise saved.error
    tables = saved.tables or {}
    path.put_into(tables, role, shared=role == "ground" and len(node.peer_names) > 1 and not path.relay)
    return settings.file.text_for(tables)


def add_here(settings: Settings, path: NewPath) -> Plan:
    revision = settings.file.read().revision
    return settings.save(revision, check(settings, path), force=False, on_trial=False)


def add_at_both_ends(settings: Settings, far: FarEnd, path: NewPath) -> Kept:
    """At a ground. If the vehicle does not take it, this end goes back too."""
    far.settings()  # whether it can be reached at all
    before = settings.file.read()
    here = add_here(settings, path)
    try:
        there = far.edit(lambda tables: path.put_into(tables, "air"))
    except MavsecError:
        settings.save(here.revision, before.text, force=True, on_trial=False)
        raise
    return Kept(
        [f"{path.name} is {path.device('ground')} here, and {path.device('air')} on the vehicle"],
        [*here.warnings, *(f"on the vehicle: {warning}" for warning in there.warnings)],
    )


def _place(field: str, text: str) -> tuple[str, int]:
    try:
        host, port = host_and_port(text.strip())
    except ValueError:
        raise BadValue(field, f"must be HOST:PORT, as in ground.example.org:14600, not {text!r}") from None
    if host in ("0.0.0.0", "::"):
        raise BadValue(field, f"must be one that can be called, which {host} cannot")
    return host, port
