"""Puts the engine's events into words. Each cause is logged once, and shown while it lasts."""

import math
from typing import Any, NamedTuple

from mavsec._engine import ffi, lib
from mavsec.ciphers import NAMES
from mavsec.keys import certificate
from mavsec.link.settings import Settings, check
from mavsec.link.status import Event, EventKind

_MEMORY = 15.0
_MOST_LOGGED = 8
_NAMES: dict[int, str] = {
    number: name.removeprefix("MAVSEC_") for number, name in ffi.typeof("mavsec_event_kind").elements.items()
}
_TEXTS: dict[str, tuple[EventKind, str]] = {
    "UP": ("up", "link up with {peer}, under {cipher}"),
    "STALLED": ("stalled", "{silence} for 3 s: check its power and the range"),
    "RESUMED": ("up", "link up again with {peer}"),
    "REKEYED": ("rekeyed", "session keys renewed"),
    "SPOILT": ("codec_reset", "the peer's stream could not be read, and begins again"),
    "PEER_RESTARTED": ("down", "link down: the peer has restarted"),
    "RENEWED": ("down", "link down: the ends have made a new session"),
    "REPLACED": ("down", "link down: {other} takes the silent peer's place"),
    "KEYS_CHANGED": ("down", "link down: the keys have changed"),
    "WORN_OUT": ("down", "link down: the session is used up, and a new one follows"),
    "CLOSED": ("down", "link down: it was closed"),
    "TWIN_OF_PEER": (
        "twin",
        "a second gateway holds the peer's keys and was refused: switch it off, or give it keys of its own",
    ),
    "PLACE_HELD": ("place_held", "refused {other}, since {peer} {holding}"),
    "COPIED_CHALLENGE": (
        "copied_challenge",
        "two nodes of this fleet give one challenge, of which one calls itself {other}: check who holds their keys",
    ),
    "TWIN_OF_OURS": (
        "twin",
        "another gateway runs with a copy of this one's keys: switch it off, or give each gateway keys of its own",
    ),
    "PLACE_TAKEN": (
        "place_held",
        "the other end keeps its link with another node: land or switch off that one, or use another channel",
    ),
    "FOREIGN_FLEET": (
        "foreign_fleet",
        "a mavsec gateway of another fleet or key epoch is on this channel: "
        "apply the fleet's newest update at the ground end, or give both ends keys from one `mavsec pair`",
    ),
    "OLD_EPOCH": ("old_epoch", "the air end lacks the fleet's newest update: {delivery}"),
    "UNKNOWN_CERTIFICATE": (
        "version_mismatch",
        "the peer's certificate is of an unknown kind: install one version on both ends",
    ),
    "REVOKED_PEER": ("revoked_peer", "refused {other}, which is revoked: issue that node a new key"),
    "SAME_ROLE": ("same_role", "both ends hold {role} keys: give one of them the {other_role} node's"),
    "UNNAMED_PEER": ("unnamed_peer", "refused {other}, of this fleet: name it as a peer to link with it"),
    "OTHER_VERSION": (
        "version_mismatch",
        "the peer runs {age} mavsec, which cannot link with this one: upgrade {outdated} to the same version",
    ),
    "OTHER_CIPHER": (
        "cipher_mismatch",
        "the peer uses {other_cipher}, this end {cipher}: set the same `cipher` on both ends",
    ),
    "OTHER_MODE": ("mode_mismatch", "only one end sends at a fixed rate: set `fixed_rate` on both ends, or on neither"),
    "RATES_TOO_HIGH": (
        "mode_mismatch",
        "the two ends' `fixed_rate` add up to more than the radio's {total}: lower one",
    ),
}
_TEXTS["HAS_TWIN"] = _TEXTS["TWIN_OF_OURS"]
_DELIVERY = {  # by whether this is the ground, and whether it allows updates
    (True, True): "this end hands it over within a minute, but if this lasts, apply it on the vehicle itself",
    (True, False): "apply it at this end, which then hands it over",
    (False, True): "the ground hands it over if it holds it, so apply it there",
    (False, False): "apply it here, or disarm and set node.managed = true, so that the ground can hand it over",
}


def _fingerprint(native: Any) -> str:
    return certificate.fingerprint("certificate", ffi.buffer(native, certificate.SIZE)[:]) if native else ""


class _Heard(NamedTuple):
    event: Event | None = None
    at: float = -math.inf


class Wording:
    def __init__(self, settings: Settings, ground: bool) -> None:
        self._settings, self._ground, self._total = settings, ground, check(settings)
        self._warning = _Heard()
        self.clear()

    def clear(self) -> None:
        self._problem = _Heard()
        self._logged: set[Event] = set()

    def problem(self, now: float) -> Event | None:
        """What keeps the link from coming up."""
        return self._problem.event if now < self._problem.at + _MEMORY else None

    def warning(self, now: float) -> Event | None:
        """Who else claims it."""
        return self._warning.event if now < self._warning.at + _MEMORY else None

    def hear(self, native: Any, updates: bool, now: float) -> Event | None:
        """The event, if it is news for the log."""
        event = self._word(native, updates)
        if native.kind < lib.MAVSEC_TWIN_OF_PEER:
            if native.kind == lib.MAVSEC_UP or event.kind == "down":
                self.clear()
            return event
        if native.kind < lib.MAVSEC_TWIN_OF_OURS:
            self._warning = _Heard(event, now)
        else:
            self._problem = _Heard(event, now)
        if event in self._logged or len(self._logged) >= _MOST_LOGGED:
            return None
        self._logged.add(event)
        return event

    def _word(self, native: Any, updates: bool) -> Event:
        value, older = native.value, native.value < lib.MAVSEC_WIRE_VERSION
        kind, text = _TEXTS[_NAMES[native.kind]]
        armed = "was last seen armed: to change, restart this gateway"
        words = {
            "peer": _fingerprint(native.peer),
            "other": _fingerprint(native.other),
            "cipher": self._settings.cipher,
            "other_cipher": NAMES[value - 1] if 1 <= value <= len(NAMES) else "an unknown cipher",
            "silence": "the peer is heard, but does not hear this end" if value else "no answer from the peer",
            "holding": armed if value else "has this link: to change, switch it off",
            "delivery": _DELIVERY[self._ground, updates],
            "role": "ground" if self._ground else "air",
            "other_role": "air" if self._ground else "ground",
            "age": "an older" if older else "a newer",
            "outdated": "the peer" if older else "this end",
            "total": self._total,
        }
        return Event(kind, text.format_map(words))
