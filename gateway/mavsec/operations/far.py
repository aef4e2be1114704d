"""Running the air end from the ground gateway's machine. Each call goes through that gateway, and over its link."""

import base64
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from mavsec import toml
from mavsec.config import editing
from mavsec.control import Client, ControlError, Report
from mavsec.control.client import NotAnsweringError
from mavsec.control.protocol import MAX_REQUEST
from mavsec.doctor import Finding, Verdict
from mavsec.doctor import far as findings
from mavsec.errors import MavsecError
from mavsec.management.exchange import FarError, Message, peers_words
from mavsec.management.status import FarLog, FarLogs, FarSettings, FarStatus

M = TypeVar("M", bound=BaseModel)

LONGEST_WAIT = 900.0
"""The gateway itself gives up on a silent peer much sooner."""
_FIRST_ANSWER = 5.0
SHARED_RADIO = "vehicles share this radio, and a change with one would cut off the others; change each by itself"


@dataclass(frozen=True)
class Kept:
    """A change that the link has proved to work with."""

    notes: list[str]
    warnings: list[str]
    """What the air end could not open with it."""


class FarEnd:
    def __init__(self, config: Path, peer: str | None = None) -> None:
        """`peer` is a vehicle's name, or its radio's device. With one linked vehicle it is not needed."""
        self._config, self._peer = config, peer

    def status(self, events: bool = True) -> FarStatus:
        return self._read(FarStatus, "status", events=events)

    def require_answer(self, seconds: float) -> None:
        """A program that only embeds the link never answers."""
        try:
            with Client(self._config, seconds) as gateway:
                gateway.call("far", kind="ping", peer=self._peer)
        except NotAnsweringError:
            cause = f"it did not answer within {seconds:g} s; the link may be weak or full"
            raise FarError("no_answer", cause) from None

    def settings(self) -> FarSettings:
        return self._read(FarSettings, "settings")

    def change(self, revision: str, text: str) -> Kept:
        """Replaces the air end's settings file."""
        if len(text.encode("ascii", "backslashreplace")) > MAX_REQUEST // 2:
            raise MavsecError(f"settings that go over the link may have {MAX_REQUEST // 2048} kB at most")
        return self._kept("change", revision=revision, text=text)

    def set(self, words: Sequence[str]) -> Kept:
        """The same, from words such as `radio.compression=false` or `endpoint.2.read_only=true`."""

        def assign(tables: dict[str, Any]) -> None:
            for key, value in assignments(words).items():
                _assign(tables, key, value)

        return self.edit(assign)

    def edit(self, change: Callable[[dict[str, Any]], None]) -> Kept:
        """The same, by a function that changes the file's values."""
        present = self.settings()
        try:
            tables = toml.loads(present.text)
        except ValueError:
            raise MavsecError("the air end's settings file has mistakes; mend it on the air end itself") from None
        change(tables)
        return self.change(present.revision, editing.rewrite(present.text, editing.without_nulls(tables)))

    def change_both(self, shared: Mapping[str, object]) -> Kept:
        """Changes the cipher, or the radios' own settings, at both ends or at neither."""
        if not shared:
            raise MavsecError("say what to change, as in cipher=aes-256-gcm or air_rate=64000")
        for key, value in shared.items():
            if type(value) is not (str if key == "cipher" else int):
                raise MavsecError(f"{key} needs {'a name' if key == 'cipher' else 'a whole number'}")
        return self._kept("both", shared=dict(shared))

    def restart(self) -> None:
        self._call("restart")

    def logs(self) -> list[FarLog]:
        return self._read(FarLogs, "logs").logs

    def read(self, log: FarLog, offset: int, size: int) -> bytes:
        """It may be shorter than `size`. `fetching` copies a whole log."""
        return base64.b64decode(self._call("read", name=log.name, offset=offset, size=size)["data"])

    def stream(self, log: FarLog, run: str, offset: int, size: int) -> Message:
        """The next part of the run that begins at `offset`, for a `log_stream.Receiver`."""
        reply = self._call("stream", name=log.name, run=run, offset=offset, end=log.size, size=size)
        return Message(reply["fields"], base64.b64decode(reply["data"]))

    def _kept(self, kind: str, **fields: object) -> Kept:
        reply = self._call(kind, **fields)["fields"]
        return Kept(_lines(reply.get("notes")), _lines(reply.get("warnings")))

    def _read(self, model: type[M], kind: str, **fields: object) -> M:
        try:
            return model.model_validate(self._call(kind, **fields)["fields"])
        except ValidationError:
            raise MavsecError("the air end's answer makes no sense; install the same mavsec on both ends") from None

    def _call(self, kind: str, **fields: object) -> Any:
        with Client(self._config, LONGEST_WAIT) as gateway:
            return gateway.call("far", kind=kind, peer=self._peer, fields=fields)


def _lines(said: object) -> list[str]:
    return [peers_words(str(line)) for line in said] if isinstance(said, list) else []


def far_findings(config: Path, status: Report | None, known: Sequence[Finding] = ()) -> list[Finding]:
    """At a ground end: what is wrong at each linked vehicle. `known` is what is wrong at this end."""
    repeated = {"no_ground_station"} & {finding.code for finding in known}
    return [finding for finding in _ask_each(config, status) if finding.code not in repeated]


def _ask_each(config: Path, status: Report | None) -> Iterator[Finding]:
    if not (status and (node := status["node"]) and node["role"] == "ground"):
        return
    for radio in status["radios"]:
        if radio["link"]["state"] == "up" and (peer := radio["link"]["peer"]):
            try:
                far = FarEnd(config, radio["device"])
                far.require_answer(_FIRST_ANSWER + 4 * (radio["link"]["round_trip"] or 0))
                yield from findings.check(far.status(events=False), node["epoch"])
            except MavsecError as error:
                code = error.code if isinstance(error, ControlError) else "invalid"
                yield findings.unjudged(peer["name"] or peer["fingerprint"], code, str(error))


def with_far_end(verdict: Verdict, config: Path, statuses: Sequence[Report]) -> Verdict:
    """Call it after measuring, so that the question is no part of what is measured."""
    far = far_findings(config, statuses[-1] if statuses else None, verdict.findings)
    found = sorted([*verdict.findings, *far], key=lambda finding: finding.level != "fault")
    return Verdict(verdict.fit and all(finding.level != "fault" for finding in far), verdict.margins, found)


def assignments(words: Sequence[str]) -> dict[str, object]:
    """From NAME=VALUE words. A value is TOML's, or else text. An empty one is None."""
    found: dict[str, object] = {}
    for word in re.sub(r"[\s\0]*=[ \t]*(\0(?![^\0]*=))?", "=", "\0".join(words)).split("\0") if words else ():
        name, equals, text = (part.strip() for part in word.partition("="))
        if not (equals and re.fullmatch(r"[\w.-]+", name)):
            raise MavsecError(f"{word!r} is no NAME=VALUE")
        try:
            value = toml.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text or None
        except ValueError as error:
            raise MavsecError(f"the value of {name} {error}") from None
        if found.setdefault(key := name.lower().replace("-", "_"), value) != value:
            raise MavsecError(f"{key} is given twice, with different values")
    return found


def _assign(tables: dict[str, Any], key: str, value: object) -> None:
    """A list of tables is followed by a number from 1, unless it has only one."""
    place: Any = tables
    *path, name = key.split(".")
    while path:
        step = path.pop(0)
        place = place.setdefault(step, [] if step in ("radio", "endpoint") else {})
        if isinstance(place, list):
            number = path.pop(0) if path and path[0].isdecimal() else "1" if len(place) == 1 else "0"
            if not (len(number) < 5 and 1 <= int(number) <= len(place)):
                raise MavsecError(f"the air end has {len(place)} of [[{step}]]; say which, as in {step}.1.{name}")
            place = place[int(number) - 1]
        if not isinstance(place, dict):
            raise MavsecError(f"{key} is no setting, since {step} is no table")
    place[name] = value
