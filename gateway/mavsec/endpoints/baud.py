"""Finds the baud of an autopilot that is heard only as noise. No I/O and no clock."""

COMMON = (921_600, 460_800, 115_200, 57_600, 230_400, 1_500_000, 500_000, 1_000_000, 2_000_000, 256_000, 38_400, 19_200)
"""The likeliest first."""
DWELL = 2
"""Seconds at each, which hold a whole heartbeat."""


class BaudSearch:
    """An autopilot that is booting makes noise too, and must not have to wait for a search to end.

    So a search begins only after two noisy dwells in a row, and comes back to the last good baud at every third.
    """

    def __init__(self, stated: int) -> None:
        self.baud = self._home = stated
        self._untried: list[int] = []
        self._waited = 0
        self._noisy = self._was_noisy = False

    def step(self, frames: bool, noise: bool, allowed: bool) -> int:
        """Call once a second with what came in it. Gives the baud to use. A silent line is left as it is."""
        self._waited, self._noisy = self._waited + 1, self._noisy or noise
        self._home = self.baud if frames else self._home
        if frames or not allowed:
            self.baud, self._untried = self._home, []
            self._waited, self._noisy, self._was_noisy = 0, False, False
        elif self._waited >= DWELL:
            if self._noisy and self._was_noisy and not self._untried:
                others = [baud for baud in COMMON if baud != self._home]
                self._untried = [baud for at in range(0, len(others), 2) for baud in (*others[at : at + 2], self._home)]
            self.baud = self._untried.pop(0) if self._untried else self._home
            self._waited, self._noisy, self._was_noisy = 0, False, self._noisy
        return self.baud
