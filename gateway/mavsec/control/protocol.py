"""One JSON object a line, each way.

{"version": 1, "method": "reload", "params": {"force": false}}
{"version": 1, "result": ...}
{"version": 1, "error": {"code": "armed", "message": "..."}}
{"version": 1, "event": ...}                                    only after a method that asks for events
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, Literal

from mavsec.errors import MavsecError
from mavsec.system import channel

VERSION = 1
MAX_REQUEST = 65_536

Code = Literal["armed", "busy", "invalid", "permission", "version", "not_running", "failed"]


class ControlError(MavsecError):
    """A request that was refused. With the code `armed`, the same request with `force` would go ahead."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


def encode(**fields: Any) -> bytes:
    return json.dumps({"version": VERSION, **fields}, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def socket_for(path: Path) -> str:
    """The address of the gateway that uses this configuration file, or this folder of keys."""
    return channel.address_of(hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()[:24])
