"""The messages that this process knows: the common dialect, the rest of pymavlink's widest, and the user's own."""

import re
import struct
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

from pymavlink.dialects.v20 import all as dialect

from mavsec.errors import MavsecError
from mavsec.mavlink.common import COMMON
from mavsec.mavlink.dialects import Definition, Field, extra_of, read_dialects
from mavsec.mavlink.table import Table

__all__ = ["DEFINITIONS", "IDS", "TABLE", "Definition", "dialect", "message_name"]


def _from_pymavlink(message: Any) -> Definition:
    sizes = [struct.calcsize(code) for code in re.findall(r"\d*[a-zA-Z]", message.unpacker.format)]
    offsets = dict(zip(message.ordered_fieldnames, accumulate(sizes, initial=0), strict=False))
    targets = offsets.get("target_system"), offsets.get("target_component")
    return Definition(message.msgname, message.crc_extra, *targets, sum(sizes[: _first_fields(message)]), sum(sizes))


def _first_fields(message: Any) -> int:
    """pymavlink does not say where the extensions begin, but the fields before them give the checksum's extra byte."""
    text = f"{message.msgname} ".encode()
    for index, name in enumerate(message.ordered_fieldnames):
        text += Field(message.fieldtypes[message.fieldnames.index(name)], name, message.array_lengths[index]).text
        if extra_of(text) == message.crc_extra:
            return index + 1
    return 0


_BUILT_IN = {number: _from_pymavlink(kind) for number, kind in dialect.mavlink_map.items() if number not in COMMON}
_BUILT_IN |= {number: Definition(*row) for number, row in COMMON.items()}

DEFINITIONS: dict[int, Definition] = dict(_BUILT_IN)
TABLE = Table(DEFINITIONS)
IDS: dict[str, int] = {definition.name: number for number, definition in _BUILT_IN.items()}
"""Of the built-in messages."""

HEARTBEAT = IDS["HEARTBEAT"]
SYS_STATUS = IDS["SYS_STATUS"]
RADIO_STATUS = IDS["RADIO_STATUS"]
_SPOKEN = HEARTBEAT, SYS_STATUS, RADIO_STATUS, IDS["STATUSTEXT"], IDS["TUNNEL"]


def load_dialects(paths: Iterable[Path]) -> dict[int, Definition]:
    """What these XML files add to the built-in messages, or put in their place. Raises MavsecError."""
    own = {}
    for number, definition in read_dialects(paths).items():
        known = _BUILT_IN.get(number)
        if known and known.extra == definition.extra and known.longest >= definition.longest:
            continue  # the same message, perhaps from before an extension gave it a target
        if known and known.extra != definition.extra and number in _SPOKEN:
            raise MavsecError(
                f"{definition.name} has the id of MAVLink's {known.name}, {number}, which must not change"
            )
        own[number] = definition
    return own


def use_dialects(own: Mapping[int, Definition]) -> None:
    """For the whole process, in place of those that were given before."""
    for number in DEFINITIONS.keys() - _BUILT_IN.keys() - own.keys():
        del DEFINITIONS[number]
    DEFINITIONS.update({**_BUILT_IN, **own})
    TABLE.load(DEFINITIONS)


def message_name(message_id: int) -> str:
    return DEFINITIONS[message_id].name if message_id in DEFINITIONS else f"#{message_id}"
