"""The processor's temperature and a Raspberry Pi's undervoltage alarm, from Linux's sysfs."""

from contextlib import suppress
from pathlib import Path
from typing import Literal


class Sensors:
    def __init__(self, root: Path = Path("/sys/class")) -> None:
        self._root = root
        monitors = [name.parent for name in root.glob("hwmon/*/name") if _text(name) == "rpi_volt"]
        self._alarm = monitors[0] / "in0_lcrit_alarm" if monitors else None
        self._was_low = False

    def temperature(self) -> float | None:
        with suppress(ValueError):
            return round(int(_text(self._root / "thermal/thermal_zone0/temp")) / 1000, 1)
        return None

    def undervoltage(self) -> Literal["now", "earlier", "no"] | None:
        """Ask every second, since the kernel clears the alarm after two."""
        if self._alarm is None:
            return None
        low = _text(self._alarm) == "1"
        self._was_low |= low
        return "now" if low else "earlier" if self._was_low else "no"


def _text(path: Path) -> str:
    with suppress(OSError, ValueError):
        return path.read_text("ascii").strip()
    return ""
