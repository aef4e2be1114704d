"""The settings form, drawn from the configuration's own model, so that it cannot fall behind."""

import json
import typing
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mavsec.config import Config
from mavsec.operations.config_file import Saved
from mavsec.radios import MODELS

Kind = Literal["text", "number", "flag", "maybe", "choice", "list", "names", "rates"]

_TITLES = {"node": "Keys and devices", "tlog": "Flight logs", "rtk": "RTK corrections", "web": "This page"}
_LABELS = {
    "url": "Address",
    "state": "Folder of the keys",
    "control": "Control socket",
    "packet_timeout_ms": "Packet timeout, ms",
    "duty_cycle_percent": "Duty cycle, %",
    "rekey_seconds": "Rekey every, s",
    "duplicate_window_ms": "Duplicate window, ms",
    "file_mb": "File size, MB",
    "budget_mb": "All files, MB",
    "max_hz": "Rate limits",
    "incoming": "Incoming filter",
    "outgoing": "Outgoing filter",
}
_FIRST = {"device", "model", "baud", "cipher", "padding", "compression", "region", "url", "name", "read_only"}
"""Of a radio or an endpoint. The rest is folded away."""


@dataclass(frozen=True)
class Input:
    key: str
    """Dotted, from its table."""
    label: str
    help: str
    kind: Kind
    shown: str
    written: str
    """The file's value as JSON, which goes back as it is unless the user changes the field."""
    default: str
    required: bool
    choices: list[tuple[str, str]]


@dataclass
class Group:
    title: str
    inputs: list[Input] = field(default_factory=list)

    @property
    def used(self) -> bool:
        return any(each.written for each in self.inputs)


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    entries: list[list[Group]]
    """The first group of each is always open."""
    blank: list[Group] | None
    """For a new entry, if the table may be repeated."""


def form(saved: Saved, hidden: Container[str]) -> list[Table] | None:
    if (tables := saved.tables) is None:
        return None
    found = []
    for key, info in Config.model_fields.items():
        if model := _model(info):
            title, loaded = _TITLES.get(key, key.capitalize()), getattr(saved.config, key)
            if isinstance(loaded, tuple):
                entries = [_groups(model, *each, fold=True) for each in zip(tables.get(key, []), loaded, strict=True)]
                found.append(Table(key, title, entries, _groups(model, {}, None, fold=True)))
            else:
                groups = _groups(model, tables.get(key, {}), loaded, fold=False)
                groups[0].inputs = [each for each in groups[0].inputs if f"{key}.{each.key}" not in hidden]
                found.append(Table(key, title, [groups], None))
    return sorted(found, key=lambda table: table.blank is None)


def _groups(model: type[BaseModel], written: Mapping[str, Any], loaded: BaseModel | None, fold: bool) -> list[Group]:
    first, more, nested = Group(""), Group("More"), []
    for key, info in model.model_fields.items():
        if inner := _model(info):
            values = written.get(key, {})
            inputs = [
                _input(f"{key}.{name}", each, values.get(name), None) for name, each in inner.model_fields.items()
            ]
            nested.append(Group(_label(key), inputs))
        else:
            group = more if fold and key not in _FIRST else first
            group.inputs.append(_input(key, info, written.get(key), getattr(loaded, key, None)))
    return [first, *(group for group in (more, *nested) if group.inputs)]


def _input(key: str, info: FieldInfo, written: Any, loaded: Any) -> Input:
    name, kind = key.rpartition(".")[2], _kind(info)
    default = "" if info.is_required() or info.default_factory or info.default in (None, ()) else _show(info.default)
    # A choice or a flag may be written in several ways, and the model knows which one is meant.
    value = loaded if written is not None and loaded is not None and kind in ("flag", "maybe", "choice") else written
    choices = [(each, MODELS[each].title if name == "model" else each) for each in info.examples or ()]
    return Input(
        key=key,
        label=_label(name),
        help=info.description or "",
        kind=kind,
        shown="" if value is None else _show(value),
        written="" if written is None else json.dumps(written),
        default=default,
        required=info.is_required(),
        choices=[("true", "On"), ("false", "Off")] if kind == "maybe" else choices,
    )


def _kind(info: FieldInfo) -> Kind:
    containers, leaves = _containers(info.annotation), _leaves(info.annotation)
    if dict in containers:
        return "rates"
    if tuple in containers:
        return "list" if int in leaves else "names"
    if bool in leaves:
        return "flag" if info.annotation is bool else "maybe"
    return "choice" if info.examples else "number" if {int, float} & set(leaves) else "text"


def _containers(annotation: Any) -> list[Any]:
    return [typing.get_origin(annotation), *(x for each in typing.get_args(annotation) for x in _containers(each))]


def _leaves(annotation: Any) -> list[type]:
    if arguments := typing.get_args(annotation):
        return [leaf for each in arguments for leaf in _leaves(each)]
    return [annotation] if isinstance(annotation, type) else []


def _model(info: FieldInfo) -> type[BaseModel] | None:
    return next((leaf for leaf in _leaves(info.annotation) if issubclass(leaf, BaseModel)), None)


def _label(key: str) -> str:
    return _LABELS.get(key, key.replace("_", " ").capitalize())


def _show(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} = {_show(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_show, value))
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
