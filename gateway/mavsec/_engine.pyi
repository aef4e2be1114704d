"""The C module. mavsec_mavlink.h, mavsec_codec.h and mavsec_link.h in core/include document it."""

from typing import Any

ffi: Any
lib: Any
