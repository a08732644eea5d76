"""Waiting for records at little cost once none have come for a while. A poll of kafka-python's takes a millisecond."""

import threading
import time
from collections.abc import Callable
from typing import Any

_QUIET = 4.0  # seconds without a record, after which the consumer dozes
_LONG_FETCH = 3.0  # seconds for which the broker then holds a fetch. It answers at once when a record comes
_GLANCE = 0.5  # seconds between looks at whether something else needs doing
_BRIEF_POLL_MS = 10


class Dozing:
    """It reaches inside the consumer, as `patches` does.

    A busy consumer cannot fetch so patiently: a partition that is resumed or assigned waits for the fetch in flight.
    """

    def __init__(self, consumer: Any) -> None:
        self._consumer, self._config = consumer, consumer._fetcher.config
        self._usual_wait_ms = self._config["fetch_max_wait_ms"]
        self._long_wait_ms = min(int(_LONG_FETCH * 1000), consumer.config["request_timeout_ms"] // 2)
        self._stirred = time.monotonic()

    def stir(self) -> None:
        """Something has happened that more may follow."""
        self._stirred = time.monotonic()
        self._config["fetch_max_wait_ms"] = self._usual_wait_ms

    def poll(self, timeout_ms: float, *, needed: Callable[[], object] = lambda: False) -> dict:
        """Like the consumer's. While it dozes, it may wait for some seconds longer, unless the caller is `needed`."""
        if time.monotonic() > self._stirred + _QUIET and self._doze(needed):
            timeout_ms = _BRIEF_POLL_MS
        if records := self._consumer.poll(timeout_ms):
            self.stir()
        return records

    def _doze(self, needed: Callable[[], object]) -> bool:
        """Until a fetch returns. False if there is other work, such as joining the group, which needs a long poll."""
        self._config["fetch_max_wait_ms"] = self._long_wait_ms
        fetched, deadline = threading.Event(), time.monotonic() + _LONG_FETCH + _GLANCE
        for fetch in list(self._consumer._fetcher._fetch_futures):
            fetch.add_both(lambda _: fetched.set())
        while not (needed() or self._must_rejoin()):
            if fetched.wait(_GLANCE) or time.monotonic() > deadline:
                return True
        return False

    def _must_rejoin(self) -> bool:
        return self._consumer.config["group_id"] is not None and self._consumer._coordinator.need_rejoin()
