"""Notices a frame whose bytes came a moment ago, wherever from."""

from collections import OrderedDict

MAX_FRAMES = 8192


class Duplicates:
    def __init__(self, window: float) -> None:
        self._window = window
        self._recent: OrderedDict[bytes, float] = OrderedDict()

    def seen(self, raw: bytes, now: float) -> bool:
        recent = self._recent
        while recent and (len(recent) >= MAX_FRAMES or now - next(iter(recent.values())) >= self._window):
            recent.popitem(last=False)
        if raw in recent:
            return True
        recent[raw] = now
        return False
