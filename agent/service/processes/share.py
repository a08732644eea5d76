"""What a member of the group must heed of the agent's other processes."""

import time
from collections.abc import Callable
from dataclasses import dataclass


class Unkeyed(Exception):
    """A frame has come that only a process which reads every partition may judge."""


@dataclass
class Share:
    """`room` is told how many sensors this process has and how many more it wants, and says how many it may have."""

    room: Callable[[int, int], int]
    processes: int = 1
    muster: Callable[[], None] = lambda: None  # returns once the others are about to join the group too
    unkeyed_at: float = 0.0  # wall time of the latest frame whose key was not its sensor's id

    @classmethod
    def whole(cls, max_sensors: int) -> "Share":
        return cls(room=lambda held, wanted: max_sensors)

    def note_unkeyed(self) -> None:
        """Before the frame is judged. The sensor's other frames may lie on any partition."""
        self.unkeyed_at = time.time()
        if self.processes > 1:
            raise Unkeyed
