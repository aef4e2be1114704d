"""From a record's last byte leaving to its acknowledgement arriving, smoothed as in RFC 6298."""

from mavsec.link.limits import NEVER


class RoundTrip:
    def __init__(self) -> None:
        self.mean: float | None = None
        self.deviation = 0.0
        self.least = NEVER

    def observe(self, sample: float) -> None:
        sample = max(sample, 0.0)
        if self.mean is None:
            self.mean, self.deviation = sample, sample / 2
        sample = min(sample, 2 * self.mean + 4 * self.deviation + 0.5)  # one that spans a fade says little of the next
        self.deviation += (abs(sample - self.mean) - self.deviation) / 4
        self.mean += (sample - self.mean) / 8
        self.least = min(sample, self.least + (self.mean - self.least) / 32 if self.least < NEVER else NEVER)
