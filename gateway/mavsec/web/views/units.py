"""Figures as people read them."""

UNKNOWN = "\u2013"


def size(count: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= scale:
            return f"{count / scale:.1f}\xa0{unit}"
    return f"{count:.0f}\xa0B"


def rate(bytes_a_second: float | None) -> str:
    return UNKNOWN if bytes_a_second is None else f"{size(bytes_a_second)}/s"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for unit, scale, start in (("days", 86_400, 172_800), ("h", 3600, 7200), ("min", 60, 120), ("s", 1, 10)):
        if seconds >= start:
            return f"{seconds / scale:.0f}\xa0{unit}"
    return f"{seconds:.1f}\xa0s" if seconds >= 1 else f"{seconds * 1000:.0f}\xa0ms"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{round(share * 100)}%"


def dbm(level: float | None) -> str:
    return UNKNOWN if level is None else f"{round(level)}\xa0dBm".replace("-", "\u2212")


def decibels(ratio: float | None) -> str:
    return UNKNOWN if ratio is None else f"{round(ratio)}\xa0dB"
