"""What the probes answer: whether every loop still turns, and what keeps the agent from its work."""

import math
import time


class Health:
    """Written by every thread, each under names of its own."""

    def __init__(self) -> None:
        self._beats: dict[str, float] = {}
        self._outage_at = -math.inf
        self._troubles = {"models": "loading models", "broker": "connecting to Kafka", "group": "joining the group"}

    def beat(self, loop: str) -> None:
        """The loop has done some work, or has none to do. Trying in vain is neither."""
        self._beats[loop] = time.monotonic()

    def note_outage(self) -> None:
        """Kafka is away just now. That excuses every loop, since restarting the agent would not help."""
        self._outage_at = time.monotonic()

    def forget_loops(self) -> None:
        self._beats.clear()

    def stalled(self, seconds: float) -> list[str]:
        overdue = time.monotonic() - seconds
        return [loop for loop, beat in self._beats.copy().items() if max(beat, self._outage_at) < overdue]

    def report(self, part: str, trouble: str) -> None:
        self._troubles[part] = trouble

    def clear(self, part: str) -> bool:
        """Whether the part had been in trouble."""
        return self._troubles.pop(part, None) is not None

    @property
    def troubles(self) -> dict[str, str]:
        """Empty when the agent is ready."""
        return self._troubles.copy()
