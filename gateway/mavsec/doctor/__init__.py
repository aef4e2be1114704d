"""Says why a link does not work, and whether it is fit to fly. See docs/reference/troubleshooting.md."""

from mavsec.doctor.examine import examine
from mavsec.doctor.finding import Finding
from mavsec.doctor.margins import Margin
from mavsec.doctor.preflight import Verdict, preflight

__all__ = ["Finding", "Margin", "Verdict", "examine", "preflight"]
