"""Which of a sensor's votes are classified. A model that abstains only needs to notice when it no longer should.

The choice goes by a vote's number and by the opinions before it, so neither framing nor timing changes it.
"""

from collections.abc import Callable
from dataclasses import dataclass

SPACING = 10  # one vote in so many is classified while the model does not know the signal
_FIRST_VOTES = 8  # are all classified
_LINGER = 32  # votes after a familiar one that are all classified: time enough for the witness to lose its trust


@dataclass
class Attention:
    votes: int = 0  # begun so far, which is the number of the open one
    until: int = _FIRST_VOTES  # every vote up to this one is classified
    resume: int = 0  # the vote before which none is
    skipping: bool = False  # the open vote
    awaited: int = 0  # votes that are complete and have no opinion yet; none by the time that a sensor is stored

    def begin_vote(self, await_opinions: Callable[[], None]) -> None:
        """A familiar vote takes effect from the next one that is classified, so that its opinion is seldom awaited."""
        self.votes += 1
        self.skipping = self.votes < self.resume
        if self.skipping or self.votes < self.until:
            return
        if self.awaited:
            await_opinions()
        if self.votes >= self.until:
            self.resume = self.votes + SPACING

    def note_opinion(self, vote: int, *, familiar: bool) -> None:
        self.awaited -= 1
        if familiar:
            self.hold_until(vote + _LINGER)

    def hold_until(self, vote: int) -> None:
        self.until = max(self.until, vote)
