"""Where the samples of a sensor's open look can be found again, so that its checkpoint need not hold them.

They are on the frames topic already, and most looks are complete within seconds. So a checkpoint only names their
offsets. Samples are copied to the state topic, each once, if they have waited long or could not be read again as they
were used.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from kafka.consumer.fetcher import ConsumerRecord

from agent.core.cutting.cutter import Stretch
from agent.state.head import FrameSpan, OpenLook, checksum, encode_samples

# These bound what a takeover reads again, for which every sensor of the agent waits.
LONGEST_WAIT = 60.0  # seconds, and far less than a topic keeps its frames
WIDEST_SPAN = 50_000  # offsets


@dataclass(slots=True)
class Trail:
    look: tuple[int, int] | None = None  # the stretch's number, and the sample at which the look starts
    parts: list[int] = field(default_factory=list)
    copied: int = 0  # samples in the parts
    frames: FrameSpan | None = None  # which end with the samples after those
    broken: bool = False  # reading those frames again would not give the samples

    @classmethod
    def taken_over(cls, stretch: Stretch | None, look: OpenLook | None) -> "Trail":
        """Parts are their owner's, so a look that does not lie wholly in frames is copied anew."""
        frames = look.frames if look else None
        return cls(_look_in(stretch), frames=frames, broken=look is None or bool(look.parts))

    def overdue(self, now: float) -> bool:
        if self.frames is None:
            return False
        return now - self.frames.taken_at > LONGEST_WAIT or self.frames.end - self.frames.first > WIDEST_SPAN

    def follow(self, record: ConsumerRecord, stretch: Stretch | None, *, regular: bool) -> None:
        """Note a record that the core has been given, with `stretch` as that and any later ones have left it."""
        self._turn_to(stretch)
        if self.look is None:
            return
        span = self.frames or FrameSpan(record.partition, record.offset, record.offset, time.time())
        in_order = record.partition == span.partition and record.offset >= span.end
        if not (regular and in_order):
            self.broken = True
        self.frames = FrameSpan(span.partition, span.first, record.offset + 1, span.taken_at)

    def store(self, stretch: Stretch | None, add_part: Callable[[bytes], int]) -> OpenLook | None:
        """`add_part` has a part written, and returns its number."""
        self._turn_to(stretch)
        if stretch is None or not stretch.buffered:
            return None
        samples = np.concatenate(stretch.chunks, axis=1)
        if self.broken or self.overdue(time.time()):
            self.parts += [add_part(part) for part in encode_samples(samples[:, self.copied :])]
            self.copied, self.frames, self.broken = stretch.buffered, None, False
        return OpenLook(tuple(self.parts), self.frames, checksum(samples))

    def _turn_to(self, stretch: Stretch | None) -> None:
        if (look := _look_in(stretch)) != self.look:
            self.look, self.parts, self.copied, self.frames, self.broken = look, [], 0, None, False


def _look_in(stretch: Stretch | None) -> tuple[int, int] | None:
    return (stretch.number, stretch.look_start) if stretch and stretch.buffered else None
