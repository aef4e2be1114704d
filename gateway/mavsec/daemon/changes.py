"""What a new setup changes, and whether that interrupts anything that a flight depends on."""

from collections.abc import Container, Iterator

from mavsec.config import EndpointConfig, RadioConfig
from mavsec.control.report import Reloaded
from mavsec.daemon.setup import Setup

_BLOCKING = {"incoming", "outgoing", "read_only", "group", "forward", "systems"}


def compare(old: Setup, new: Setup, in_use: Container[str]) -> Reloaded:
    """`in_use` holds the URLs of the endpoints at which anyone is heard."""
    found = [*_keys(old, new), *_radios(old, new), *_endpoints(old, new, in_use), *_tables(old, new)]
    return Reloaded(changes=[text for text, _ in found], cuts_link=any(cuts for _, cuts in found))


def _keys(old: Setup, new: Setup) -> Iterator[tuple[str, bool]]:
    if old.node and new.node and old.node != new.node:
        yield "the keys changed", True


def _radios(old: Setup, new: Setup) -> Iterator[tuple[str, bool]]:
    before = {radio.device: radio for radio in old.config.radio}
    for radio in new.config.radio:
        previous = before.pop(radio.device, None)
        if previous is None:
            yield f"radio {radio.label} is added", False
        elif old.link_terms(previous) != new.link_terms(radio):
            yield f"radio {radio.label} starts a new link", True
        elif differing := _differing(previous, radio):
            yield f"radio {radio.label}: {', '.join(differing)} changed", bool(_BLOCKING.intersection(differing))
    for radio in before.values():
        yield f"radio {radio.label} is removed", True


def _endpoints(old: Setup, new: Setup, in_use: Container[str]) -> Iterator[tuple[str, bool]]:
    before = {endpoint.url: endpoint for endpoint in old.config.endpoint}
    for endpoint in new.config.endpoint:
        previous = before.pop(endpoint.url, None)
        if previous is None:
            yield f"endpoint {endpoint.label} is added", False
        elif differing := _differing(previous, endpoint):
            cuts = endpoint.url in in_use and bool({"flow_control", *_BLOCKING}.intersection(differing))
            yield f"endpoint {endpoint.label}: {', '.join(differing)} changed", cuts
    for endpoint in before.values():
        yield f"endpoint {endpoint.label} is removed", endpoint.url in in_use


def _tables(old: Setup, new: Setup) -> Iterator[tuple[str, bool]]:
    for table, value in new.config:
        if table not in ("radio", "endpoint") and value != getattr(old.config, table):
            yield f"[{table}] changed", False
    if old.config.tlog == new.config.tlog and old.recipient != new.recipient:
        yield "the key that seals telemetry logs changed", False


def _differing(old: RadioConfig | EndpointConfig, new: RadioConfig | EndpointConfig) -> list[str]:
    return [key for key, value in new if value != getattr(old, key)]
