"""The kinds of value that settings take, read as people type them."""

import difflib
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from mavsec.errors import is_plain

MAX_MESSAGE_ID = 0xFFFFFF


class Section(BaseModel):
    """A table of the file."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False, defer_build=True
    )


class KeyProblem(ValueError):
    """Raised by a check across keys, to put its message beside one of them. `path` starts at the checked table."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class UnknownName(ValueError):
    """The nearest name is sought only for the few mistakes that are shown, since a file can hold thousands."""

    def __init__(self, cause: str, name: str, known: Iterable[str], cure: str) -> None:
        super().__init__(cause)
        self._name, self._known, self._cure = name, known, cure

    def with_hint(self) -> str:
        match = nearest(self._name, self._known)
        return f"{self}; {f'did you mean {match}?' if match else self._cure}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    by_lower_case = {each.lower(): each for each in known}
    matches = difflib.get_close_matches(word.lower()[:64], by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def one_of(names: Collection[str]) -> Any:
    """A validator for one of `names`, in any case, with `_` or a space for `-`."""

    def choose(value: str) -> str:
        for name in names:
            if _plain(name) == _plain(value):
                return name
        raise ValueError(f"must be one of {', '.join(names)}, not {value!r}")

    return AfterValidator(choose)


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").replace(" ", "")


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return value


def _printable(value: str) -> str:
    if not is_plain(value):
        raise ValueError(f"must not hold control characters, as {value!r} does; a backslash needs 'single quotes'")
    return value


def _plain_spaces(value: str) -> str:
    """Editors put in no-break spaces, which nobody can type at a command line."""
    return re.sub(r"\s", " ", value)


def _path_text(value: object) -> object:
    if isinstance(value, str) and not _printable(value := value.strip()):
        raise ValueError("must be a path, not empty")
    return value


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / os.path.expanduser(path)


def _message_id(value: object) -> object:
    if not isinstance(value, str) or value.strip().isdigit():
        return _not_boolean(value)
    from mavsec.mavlink.definitions import IDS  # 9 MB, which a configuration without filters need not load

    name = value.strip().upper().removeprefix("MAVLINK_MSG_ID_")
    if name not in IDS:
        raise UnknownName(f"{value!r} is no MAVLink message that mavsec knows", name, IDS, "give its number")
    return IDS[name]


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


NUMBER = BeforeValidator(_not_boolean)
LISTED = BeforeValidator(_listed)

Text = Annotated[str, Field(min_length=1, max_length=512), AfterValidator(_printable)]
Name = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(_printable), AfterValidator(_plain_spaces)]
FilePath = Annotated[Path, BeforeValidator(_path_text), AfterValidator(_beside_file)]
MessageId = Annotated[int, Field(ge=0, le=MAX_MESSAGE_ID), BeforeValidator(_message_id)]
Id = Annotated[int, Field(ge=0, le=255), NUMBER]
