"""Notices a frame that comes back to the gateway, or reaches it by a second route."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Literal, NamedTuple

MAX_FRAMES = 8192
LOOP_WINDOW = 12.0
"""A link holds back nothing but a transfer for longer than 10 s."""
RADIO_WINDOW = 2.5
"""A link delivers no command that is older than 2 s."""


class Passage(NamedTuple):
    at: float
    origin: Hashable
    from_radio: bool
    others: list[Hashable]
    """The parties that have been given these bytes, or have brought them since."""


class Loops:
    def __init__(self) -> None:
        self._recent: OrderedDict[bytes, Passage] = OrderedDict()

    def judge(self, raw: bytes, party: Hashable, radio: bool, now: float) -> Passage | Literal["loop", "duplicate"]:
        """Equal bytes from their first source were sent twice. So were a newcomer's, such as a script's second run."""
        recent = self._recent
        while recent and (len(recent) >= MAX_FRAMES or now - next(iter(recent.values())).at >= LOOP_WINDOW):
            recent.popitem(last=False)
        passage = recent.get(raw)
        if passage is None or passage.origin == party:
            passage = Passage(now, party, radio, passage.others if passage else [])
            self.note(raw, passage)
        elif party in passage.others:
            return "loop"
        elif (radio or passage.from_radio) and now - passage.at < RADIO_WINDOW:
            return "duplicate"
        else:
            passage.others.append(party)
        return passage

    def note(self, raw: bytes, passage: Passage) -> None:
        """These bytes stand for the frame too."""
        self._recent[raw] = passage
        self._recent.move_to_end(raw)
