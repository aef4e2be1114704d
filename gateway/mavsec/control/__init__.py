"""The local socket through which programs read and steer a running gateway. See docs/reference/control.md."""

from mavsec.control.client import Client, ControlError, NotRunningError
from mavsec.control.report import Report

__all__ = ["Client", "ControlError", "NotRunningError", "Report"]
