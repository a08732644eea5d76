"""What the pauses in a sensor's stream say: how long it usually rests, and how much time has truly passed.

In the frames' times, a clock that is set forward looks like a rest between two bursts. But rests come again and a leap
does not, so no single pause is trusted far.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median_high, median_low

LONGEST_BURST = 120.0  # seconds; a sensor that sends for longer is continuous

_HOUR = 3600.0
_LONGEST_REST = 400 * 24 * _HOUR  # a longer pause is a leap, however often it comes
_LONGEST_LONE_REST = 26 * _HOUR  # a longer one is not expected again until it has come twice
_ALIKE = 2  # a pause bears out another that is up to this many times as long
_MOST_STRETCH = 3  # of two rests that disagree, the longer is believed up to this many times the shorter
_LONGEST_CREDIT = 6 * _HOUR  # of one rest, that counts as time watched
_RECENT = 4  # rests, among which an uneven schedule comes round again


def usual_rest(pauses: Sequence[float]) -> float | None:
    """From a sensor's latest few long pauses, in seconds. None if they may all have been leaps."""
    possible = [pause for pause in pauses if pause <= _LONGEST_REST]
    rests = [pause for pause in possible if pause <= _LONGEST_LONE_REST or _came_twice(pause, possible)]
    if not rests:
        return None
    return min(median_high(rests), _MOST_STRETCH * median_low(rests))


def _came_twice(pause: float, pauses: Sequence[float]) -> bool:
    return sum(pause <= _ALIKE * other for other in pauses) >= 2


@dataclass
class RestCredit:
    """Counts a rest as time watched once the rest before it, or the one after, bears it out."""

    latest: float = 0.0  # seconds
    counted: bool = True
    recent: list[float] = field(default_factory=list)  # the latest pauses, uncut
    uncounted: float = 0.0  # in all, of rests that were too long to count in full

    def earn(self, pause: float) -> float:
        """The seconds that this pause adds to the sensor's age."""
        if pause > _LONGEST_REST:
            return 0.0
        rest = min(pause, _LONGEST_CREDIT)
        owed = self.latest if not self.counted and self.latest <= _ALIKE * rest else 0.0
        self.counted = rest <= _ALIKE * self.latest
        self.latest = rest
        if self.counted:  # what is longer than any of late is an outage or a weekend
            self.uncounted += max(min(pause, max(self.recent, default=0.0)) - rest, 0.0)
        self.recent = [*self.recent, pause][-_RECENT:]
        return owed + rest if self.counted else owed
