"""What a new setup changes, and whether that interrupts anything that a flight depends on."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mavsec.config import EndpointConfig, RadioConfig
from mavsec.control.guard import endangered
from mavsec.control.report import GuardReport, Reloaded
from mavsec.daemon.setup import Setup

_BLOCKING = {"incoming", "outgoing", "read_only", "group", "forward", "systems"}


class _Change(NamedTuple):
    text: str
    cuts: Callable[[Sequence[GuardReport]], list[GuardReport]] | None = None
    """Picks the armed vehicles whose links it could cut. None if it interrupts nothing."""


def compare(old: Setup, new: Setup, in_use: Container[str], guards: Sequence[GuardReport] = ()) -> Reloaded:
    """`in_use` holds the URLs of the endpoints at which anyone is heard."""
    found = [*_keys(old, new), *_radios(old, new), *_endpoints(old, new, in_use), *_tables(old, new)]
    cuts = [change.cuts for change in found if change.cuts]
    return Reloaded(
        changes=[change.text for change in found],
        cuts_link=bool(cuts),
        endangers=sorted({guard["system"] for pick in cuts for guard in pick(guards)}),
    )


def _keys(old: Setup, new: Setup) -> Iterator[_Change]:
    """A session outlasts a new epoch, but its next handshake would fail."""
    if (before := old.node) and (after := new.node) and before != after:
        same = (before.certificate, before.fleet_key, before.psk) == (after.certificate, after.fleet_key, after.psk)
        peers = before.peers - (after.peers - after.revoked) if same else before.peers
        yield _Change("the keys changed", partial(endangered, peers=peers, revoked=after.revoked))


def _radios(old: Setup, new: Setup) -> Iterator[_Change]:
    before = {radio.device: radio for radio in old.config.radio}
    for radio in new.config.radio:
        previous, cuts = before.pop(radio.device, None), partial(endangered, radios=[radio.device])
        if previous is None:
            yield _Change(f"radio {radio.label} is added")
        elif old.link_terms(previous) != new.link_terms(radio):
            yield _Change(f"radio {radio.label} starts a new link", cuts)
        elif differing := _differing(previous, radio):
            blocks = _BLOCKING.intersection(differing)
            yield _Change(f"radio {radio.label}: {', '.join(differing)} changed", cuts if blocks else None)
    for radio in before.values():
        yield _Change(f"radio {radio.label} is removed", partial(endangered, radios=[radio.device]))


def _endpoints(old: Setup, new: Setup, in_use: Container[str]) -> Iterator[_Change]:
    before = {endpoint.url: endpoint for endpoint in old.config.endpoint}
    for endpoint in new.config.endpoint:
        previous = before.pop(endpoint.url, None)
        if previous is None:
            yield _Change(f"endpoint {endpoint.label} is added")
        elif differing := _differing(previous, endpoint):
            blocks = endpoint.url in in_use and {"flow_control", *_BLOCKING}.intersection(differing)
            yield _Change(f"endpoint {endpoint.label}: {', '.join(differing)} changed", endangered if blocks else None)
    for endpoint in before.values():
        yield _Change(f"endpoint {endpoint.label} is removed", endangered if endpoint.url in in_use else None)


def _tables(old: Setup, new: Setup) -> Iterator[_Change]:
    for table, value in new.config:
        if table not in ("radio", "endpoint") and value != getattr(old.config, table):
            yield _Change(f"[{table}] changed")
    if old.secrets != new.secrets:
        yield _Change("a caster's password or the signing key changed")
    if old.config.tlog == new.config.tlog and old.recipient != new.recipient:
        yield _Change("the key that seals telemetry logs changed")


def _differing(old: RadioConfig | EndpointConfig, new: RadioConfig | EndpointConfig) -> list[str]:
    return [key for key, value in new if value != getattr(old, key)]
