"""Flight logs to fetch."""

import random

from rfbench.vehicle import traffic


def flight_log(seconds, seed=1):
    """A simulated vehicle's, with stamps that jitter as a real recorder's do."""
    rng, start = random.Random(seed), 1_767_225_600_000_000
    return b"".join(
        (start + round(at * 1e6) + rng.randrange(200)).to_bytes(8) + frame for at, _, frame in traffic(seconds, 2000)
    )
