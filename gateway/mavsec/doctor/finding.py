"""What the doctor reports."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["fault", "warning"]
Code = Literal[
    "not_running",
    "not_answering",
    "bad_settings",
    "bad_keys",
    "expiring_key",
    "coprocessor",
    "accelerator",
    "few_slots",
    "no_radio",
    "no_device",
    "no_permission",
    "in_use",
    "cannot_open",
    "console",
    "paused",
    "wrong_baud",
    "wrong_setting",
    "silent_radio",
    "plain_mavlink",
    "foreign_fleet",
    "same_role",
    "cipher_mismatch",
    "version_mismatch",
    "mode_mismatch",
    "unnamed_peer",
    "revoked_peer",
    "twin",
    "place_held",
    "copied_challenge",
    "system_taken",
    "absent_vehicle",
    "loop",
    "no_handshake",
    "one_way",
    "stalled",
    "weak_signal",
    "slow_radio",
    "long_path",
    "settling",
    "unsteady",
    "lossy",
    "slow",
    "backlog",
    "overload",
    "duty_cycle",
    "no_region",
    "no_autopilot",
    "no_ground_station",
    "lost_vehicle",
    "gone_vehicle",
    "low_battery",
    "old_battery",
    "open_endpoint",
    "log_failing",
    "no_autopilot_log",
    "log_gaps",
    "rtk_login",
    "rtk_mount",
    "rtk_source",
    "rtk_silent",
    "rtk_late",
    "rtk_fix",
    "other_baud",
    "slow_wire",
    "old_epoch",
    "open_chip",
    "on_trial",
    "updating",
    "undervoltage",
    "hot",
    "board",
    "far_unknown",
]


@dataclass(frozen=True)
class Finding:
    """The texts are plain, and may quote the user's names and paths."""

    code: Code
    subject: str
    cause: str
    cure: str
    level: Level = "fault"
    """A fault makes the link unfit to fly."""

    @classmethod
    def from_line(cls, code: Code, subject: str, line: str, level: Level = "fault") -> "Finding":
        """From one of mavsec's messages, which read `cause; cure` or `cause: cure`."""
        cause, _, cure = line.rpartition("; " if "; " in line else ": ")
        return cls(code, subject, cause, cure, level) if cause else cls(code, subject, line, "see the log", level)


def settling(subject: str, cause: str) -> Finding:
    """All is well now, and was not a moment ago. It keeps a link unfit only until the margins hold again."""
    cure = "wait some seconds while it settles; if this keeps coming back, check the antennas and the range"
    return Finding("settling", subject, cause, cure, "warning")


def of_port(subject: str, cause: str, line: str, level: Level = "fault") -> Finding:
    """From the reason why a device or a socket cannot be used."""
    codes: dict[str, Code] = {"absent": "no_device", "permission": "no_permission", "busy": "in_use"}
    return Finding.from_line(codes.get(cause, "cannot_open"), subject, line, level)
