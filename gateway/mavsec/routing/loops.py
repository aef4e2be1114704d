"""Notices a frame that comes back to the gateway, or reaches it by a second route."""

from array import array
from collections.abc import Hashable
from functools import lru_cache
from typing import Literal, NamedTuple

MAX_FRAMES = 8192
LOOP_WINDOW = 12.0
"""A link holds back nothing but a transfer for longer than 10 s."""
RADIO_WINDOW = 2.5
"""A link delivers no command that is older than 2 s."""

_CHAINS = 3 * MAX_FRAMES  # so that most are empty
_NONE = -2 * MAX_FRAMES
_new = tuple.__new__  # a named tuple's own takes twice as long


class Passage(NamedTuple):
    at: float
    origin: Hashable
    from_radio: bool
    others: list[Hashable]
    """The parties that have been given these bytes, or have brought them since."""


_Trail = tuple[Hashable, bool, tuple[Hashable, ...]]


@lru_cache(maxsize=256)
def _shared(trail: _Trail) -> _Trail:
    """Most frames take one of a few ways."""
    return trail


class Loops:
    """The newest frames are kept by their hashes, in a ring with hash chains. A dict of them would take 4 MB."""

    def __init__(self) -> None:
        self._count = 0
        self._hashes = array("q", [0]) * MAX_FRAMES
        self._times = array("d", [0]) * MAX_FRAMES
        self._trails: list[_Trail] = [(None, False, ())] * MAX_FRAMES
        self._heads = array("q", [_NONE]) * _CHAINS  # the number of each chain's newest frame
        self._earlier = array("q", [_NONE]) * MAX_FRAMES  # and of the one before each frame, in its chain

    def judge(self, raw: bytes, party: Hashable, radio: bool, now: float) -> Passage | Literal["loop", "duplicate"]:
        """Equal bytes from their first source were sent twice. So were a newcomer's, such as a script's second run.

        Note the passage once it has all who were given the frame.
        """
        known = self._heads[hash(raw) % _CHAINS] >= self._count - MAX_FRAMES
        passage = self.find(raw, now) if known else None
        if passage is None or passage.origin == party:
            return _new(Passage, (now, party, radio, passage.others if passage else []))
        if party in passage.others:
            return "loop"
        if (radio or passage.from_radio) and now - passage.at < RADIO_WINDOW:
            return "duplicate"
        passage.others.append(party)
        return passage

    def note(self, raw: bytes, passage: Passage) -> None:
        key, count, heads = hash(raw), self._count, self._heads
        place, chain = count % MAX_FRAMES, key % _CHAINS
        self._times[place], origin, from_radio, others = passage
        self._hashes[place], self._trails[place] = key, _shared((origin, from_radio, tuple(others)))
        self._earlier[place], heads[chain], self._count = heads[chain], count, count + 1

    def find(self, raw: bytes, now: float) -> Passage | None:
        key = hash(raw)
        number = self._heads[key % _CHAINS]
        while number >= self._count - MAX_FRAMES:
            place = number % MAX_FRAMES
            if self._hashes[place] == key:
                at, (origin, from_radio, others) = self._times[place], self._trails[place]
                return Passage(at, origin, from_radio, list(others)) if now - at < LOOP_WINDOW else None
            number = self._earlier[place]
        return None
