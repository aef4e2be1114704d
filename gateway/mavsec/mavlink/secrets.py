"""The frames that can carry a key, a password or a PIN. No log holds them, and no codec learns from them."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mavsec.mavlink.frame import Frame

# By number, since an older pymavlink lacks some.
SECRET_MESSAGES = {
    5: "CHANGE_OPERATOR_CONTROL",
    7: "AUTH_KEY",
    126: "SERIAL_CONTROL",  # a MAVLink shell: what is typed, and its echo
    256: "SETUP_SIGNING",
    299: "WIFI_CONFIG_AP",
    336: "CELLULAR_CONFIG",
    11004: "SECURE_COMMAND",
    11005: "SECURE_COMMAND_REPLY",
    52000: "AIRLINK_AUTH",
}

PARAMETER_MESSAGES = {
    22: "PARAM_VALUE",
    23: "PARAM_SET",
    322: "PARAM_EXT_VALUE",
    323: "PARAM_EXT_SET",
    324: "PARAM_EXT_ACK",
}
SECRET_WORDS = ("PASSW", "PWD", "PSK", "SECRET", "_KEY")
"""One of these in its payload, in any case, makes a parameter secret."""

_SECRET_NAME = re.compile("|".join(SECRET_WORDS).encode(), re.IGNORECASE)


def is_secret(frame: "Frame") -> bool:
    if frame.message_id in PARAMETER_MESSAGES:
        return _SECRET_NAME.search(frame.payload) is not None
    return frame.message_id in SECRET_MESSAGES
