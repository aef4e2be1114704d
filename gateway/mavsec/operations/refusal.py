"""Why an operation was not done, though its input was good."""

from typing import Literal, cast

from mavsec.control import protocol

Code = Literal["armed", "replace", "conflict", "on_trial", "no_trial", "no_keys", "no_request", "bad_settings"]


class Refusal(protocol.ControlError):
    """With the code `armed` the same call goes ahead with `force`, and with `replace` it does with `replace`.

    It is a ControlError so that it keeps its code wherever the gateway's own refusals do.
    """

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(cast(protocol.Code, code), message)
        self.reason = code
