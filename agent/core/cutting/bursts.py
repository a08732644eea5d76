"""How long a burst will be. The core has no clock, so each is expected to be as long as the last of its kind."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent.core.frames.frame import Frame

SHORTEST_REST = 1.0  # seconds; a briefer pause is lost frames, not the end of a burst

_SAME_RATE = 0.001  # some sensors report the rate that they measured, which wavers
_KINDS_KEPT = 4
_SHORTEST_LONE_BURST = 0.5  # seconds; the first frame of a kind, if between these two, is taken to be a whole burst
_LONGEST_LONE_BURST = 5.0


class Kind(NamedTuple):
    """What frames must share to be joined."""

    rate: float
    unit: Literal["g", "raw"]
    axes: tuple[str, ...]

    @classmethod
    def of(cls, frame: Frame) -> "Kind":
        return cls(frame.rate, "raw" if frame.unit == "raw" else "g", frame.axes)

    def matches(self, other: "Kind") -> bool:
        same_rate = abs(other.rate - self.rate) <= _SAME_RATE * self.rate
        return same_rate and other.unit == self.unit and other.axes == self.axes


class Burst(NamedTuple):
    kind: Kind
    length: int  # samples
    end: float


@dataclass
class Bursts:
    """The latest burst of each of a few kinds, so that a stray frame of another kind changes no expectation."""

    latest: list[Burst] = field(default_factory=list)  # the oldest first

    def note(self, burst: Burst, *, whole: bool) -> None:
        """A burst is `whole` if it lay between two rests. The length of a part is only better than none."""
        if known := self._find(burst.kind):
            self.latest.remove(known)
            if not whole:
                burst = burst._replace(length=known.length)
        self.latest = [*self.latest, burst][-_KINDS_KEPT:]

    def expect(self, frame: Frame) -> int:
        """The samples in the burst that this frame begins, or 0 if there is no telling."""
        if known := self._find(Kind.of(frame)):
            rested = abs(frame.time - known.end) >= SHORTEST_REST
            return known.length if rested else 0
        lone = _SHORTEST_LONE_BURST <= frame.duration <= _LONGEST_LONE_BURST
        return frame.samples.shape[1] if lone else 0

    def _find(self, kind: Kind) -> Burst | None:
        return next((burst for burst in self.latest if burst.kind.matches(kind)), None)
