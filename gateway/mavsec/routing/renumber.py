"""Sequence numbers that show a ground station what was lost, and not what the link put in another order.

QGroundControl and Mission Planner count each step in a sender's numbers, modulo 256, as loss, so one swap reads as 256
lost frames. The link lets commands and beacons overtake telemetry. So frames from a radio are numbered in their order
of arrival, and a gap is made only for frames that will not come. With nothing reordered or lost, no number changes.

Eight bits cannot tell a late frame from a loss of most of a lap, nor show whole laps. So each frame comes with its
place: the 32-bit number that the far gateway gave it, in one series for all senders.
"""

from mavsec.mavlink import Frame

PATIENCE = 2.0
"""Frames count as lost once only newer ones have arrived for this long."""
LONGEST_PAUSE = 0.25
"""No more of a silence counts towards that, since the link may keep frames through a fade."""
LARGEST_GAP = 100
"""A larger loss is shown in several steps."""
MAX_SENDERS = 256
LAP = 256

_PLACES = 1 << 32


class Loss:
    """One sender's frames as they come from a radio. Those that are missing are either `due` or still `recent`."""

    __slots__ = ("arrived", "counts", "due", "due_until", "first", "laps", "lost", "newest", "recent", "sequence")

    def __init__(self, sequence: int, place: int) -> None:
        self.lost = 0
        """Frames that never came, ever. It falls if one comes after all."""
        self.counts = False
        """Some senders give every frame the same number."""
        self.first = self.newest = self.due_until = place
        self.sequence = sequence
        """Of the newest."""
        self.due, self.recent, self.arrived = 0, 0, 1
        self.laps = 0
        """That its gaps are long enough to hide."""

    def add(self, sequence: int, place: int, due_until: int) -> None:
        """A gap that spans the link's `due_until` counts on the side where most of it lies."""
        self.arrived += 1
        step = (sequence - self.sequence) % LAP
        if step:
            self.counts = True
        if place > self.newest:
            if self.counts and (step > 1 or place - self.newest >= LAP):
                missing = (step - 1) % LAP
                if place - due_until < due_until - self.newest:
                    self.due, self.due_until = self.due + missing, place
                else:
                    self.recent += missing
                self.laps += max(place - self.newest - 1 - missing, 0) // LAP
            self.newest, self.sequence = place, sequence
        elif self.counts and place > self.due_until:
            self.recent -= 1
        elif self.counts and place > self.first:
            self.due -= 1


class Losses:
    """Every sender behind one peer."""

    def __init__(self) -> None:
        self._senders: dict[tuple[int, int], Loss] = {}
        self._newest: int | None = None
        self._due_until = self._due = self._recent = 0  # of places, as a `Loss` has them of one sender's frames
        self._unexplained, self._settle_at, self._heard_at = 0, 0.0, 0.0

    def count(self, frame: Frame, place: int, now: float) -> Loss:
        if self._newest is None:
            self._newest = self._due_until = place - 1
            self._heard_at = now
        if now > self._heard_at + LONGEST_PAUSE:
            self._settle_at += now - self._heard_at - LONGEST_PAUSE
        self._heard_at = now
        if (ahead := place - self._newest) != 1:
            ahead = (ahead + _PLACES // 2) % _PLACES - _PLACES // 2
            place = self._newest + ahead
        if ahead > 0:
            self._newest = place
            self._recent += ahead - 1
        elif place > self._due_until:
            self._recent -= 1
        else:
            self._due -= 1
            self._settle_at = now + PATIENCE
        if loss := self._senders.get((frame.system, frame.component)):
            loss.add(frame.sequence, place, self._due_until)
        else:
            if len(self._senders) >= MAX_SENDERS:
                del self._senders[next(iter(self._senders))]
            loss = self._senders[frame.system, frame.component] = Loss(frame.sequence, place)
        if now >= self._settle_at:
            self._settle()
            self._due_until, self._due, self._recent, self._settle_at = self._newest, self._recent, 0, now + PATIENCE
        return loss

    def _settle(self) -> None:
        """Places that no gap explains are whole laps. Each goes to the sender that is furthest below its share."""
        senders = self._senders.values()
        share = self._due / sum(loss.arrived for loss in senders)
        self._unexplained += self._due - sum(loss.due for loss in senders)
        while self._unexplained > LAP * 3 // 4 and (able := [loss for loss in senders if loss.laps]):
            loss = max(able, key=lambda loss: share * loss.arrived - loss.due)
            laps = min(loss.laps, max(self._unexplained // LAP // 8, 1))
            loss.due, loss.laps = loss.due + laps * LAP, loss.laps - laps
            self._unexplained -= laps * LAP
        self._unexplained = max(self._unexplained, 0)  # a frame that was lost before the far gateway has no place
        for loss in senders:
            loss.lost += loss.due
            loss.due_until, loss.due, loss.recent, loss.arrived = loss.newest, loss.recent, 0, loss.arrived // 2


class Numbering:
    """The numbers that one port sees. Frames that were filtered or sent elsewhere leave no gap."""

    def __init__(self) -> None:
        self._senders: dict[Loss, tuple[int, int]] = {}  # the last number, and the losses shown

    def renumber(self, frame: Frame, loss: Loss) -> bytes:
        if (last := self._senders.get(loss)) is None:
            if len(self._senders) >= MAX_SENDERS:
                del self._senders[next(iter(self._senders))]
            number, shown = frame.sequence, loss.lost
        else:
            number, shown = last
            gap = min(loss.lost - shown, LARGEST_GAP) if loss.lost > shown else 0
            number, shown = (number + gap + loss.counts) % LAP, shown + gap
        self._senders[loss] = number, shown
        return frame.renumbered(number)
