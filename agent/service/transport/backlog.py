"""The bounded queue between the worker and a thread that writes to Kafka."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

_Job = TypeVar("_Job")

_CAPACITY = 64 * 2**20  # bytes; past this the worker waits, and so the reader pauses


class Backlog(Generic[_Job]):
    """Jobs are done first in, first out, and each counts until it is finished."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._jobs: deque[tuple[_Job, int]] = deque()
        self._size = 0
        self.posted = 0
        self.finished = 0
        self.closed = threading.Event()

    def post(self, job: _Job, *, size: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._size <= _CAPACITY or self.closed.is_set())
            self._jobs.append((job, size))
            self._size += size
            self.posted += 1
            self._changed.notify_all()

    def jobs(self, beat: Callable[[], None]) -> Iterator[_Job]:
        """Until it is closed. Asking for the next job says that the one before is finished."""
        while not self.closed.is_set():
            beat()
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self.closed.is_set(), 1.0)
            if self._jobs:
                job, size = self._jobs.popleft()
                yield job
                with self._changed:
                    self._size -= size
                    self.finished += 1
                    self._changed.notify_all()

    def wait_finished(self, count: int, timeout: float) -> bool:
        """Whether the first `count` jobs are finished within this time."""
        with self._changed:
            return self._changed.wait_for(lambda: self.finished >= count, timeout)

    def close(self, timeout: float) -> None:
        """Give what is waiting this long to be done."""
        self.wait_finished(self.posted, timeout)
        with self._changed:
            self.closed.set()
            self._changed.notify_all()
