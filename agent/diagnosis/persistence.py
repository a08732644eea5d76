"""The one way in which a conclusion changes: when enough looks, or votes, have spoken for another."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass
class Persistent(Generic[Value]):
    """A `value`, and how often a `candidate` to replace it has been seen `since` when."""

    value: Value
    candidate: Value
    count: int = 0
    since: float = 0.0

    @classmethod
    def of(cls, value: Value) -> "Persistent[Value]":
        return cls(value, value)

    @property
    def pending(self) -> Value:
        """What the value is on its way to."""
        return self.candidate if self.count else self.value

    def observe(self, seen: Value, *, needed: int, now: float = 0.0, wait: float = 0.0) -> bool:
        """Take up `seen` once it has been seen `needed` times, over `wait` seconds. Returns whether the value changed.

        A sighting of the present value halves the count, so one stray look neither makes a change nor prevents it.
        """
        if seen == self.value:
            self.count = min(self.count, needed) // 2
            return False
        if seen != self.candidate or not self.count:
            self.candidate, self.count, self.since = seen, 0, now
        self.count = min(self.count + 1, needed)
        if self.count < needed or now - self.since < wait:
            return False
        self.set(seen)
        return True

    def set(self, value: Value) -> None:
        self.value, self.candidate, self.count = value, value, 0


@dataclass
class Alarm:
    """Each relapse doubles the looks that it takes to clear, so that a fault which comes and goes cannot flap."""

    state: Persistent[bool]
    relapses: int = 0

    @classmethod
    def quiet(cls) -> "Alarm":
        return cls(Persistent.of(False))

    @property
    def on(self) -> bool:
        return self.state.value

    def observe(self, *, high: bool, calm: bool, to_raise: int, to_clear: int, now: float, wait: float) -> None:
        """A look that is neither `high` nor `calm` speaks for leaving the alarm as it is."""
        if not self.on:
            self.state.observe(high, needed=to_raise, now=now, wait=wait)
        elif self.state.observe(not calm, needed=to_clear * 2**self.relapses, now=now, wait=wait):
            self.relapses = min(self.relapses + 1, 3)
