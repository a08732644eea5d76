"""One of the agent's processes, as the agent sees it."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from agent.core.voting import QueuedClassifier, Results
from agent.diagnosis.verdict import Verdict
from agent.service.processes.child import Orders
from agent.service.processes.link import Link
from agent.service.processes.report import Report

PROGRAM = ["-c", "from agent.service.processes.child import main; main()"]
PATIENCE = 2.0  # seconds to wait for an answer, before going by the last one
_UNANSWERED = 5.0  # seconds after which the agent is not ready
_LAST_BREATH = 1.0  # seconds for one that is ending by itself, so that its own status is known
TUNING = {
    "OPENBLAS_NUM_THREADS": "1",  # NumPy's own threads would only take turns with the other processes
    # Or glibc gives a look's arrays back to the system each time, and keeps a heap for each of the many threads.
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(16 * 2**20),
    "MALLOC_ARENA_MAX": "2",
}


class Process:
    """Starts at once. `room` and `muster` answer for its `Share`."""

    def __init__(
        self,
        orders: Orders,
        *,
        gpu: Mapping[str, QueuedClassifier],
        room: Callable[["Process", int, int], int],
        muster: Callable[["Process"], None],
        on_end: Callable[[], None],
    ) -> None:
        self.orders, self._gpu = orders, gpu
        self.room, self.muster = partial(room, self), partial(muster, self)
        self.started = self._has_last_word = False
        self.failure: Exception | None = None  # that no new process would be spared
        self.ended = threading.Event()
        self.verdicts: dict[str, Verdict] = {}
        self._report = Report(troubles={"models": "loading models"})
        self._lock = threading.Lock()
        self._asked: dict[str, tuple[threading.Event, float]] = {}  # method: whether it has answered, and since when

        self.child = _spawn()
        assert self.child.stdout and self.child.stdin
        self._link = Link(self.child.stdout, self.child.stdin, self)
        self._link.tell("begin", orders)
        threading.Thread(target=self._listen, args=[on_end], name="listener", daemon=True).start()

    @property
    def report(self) -> Report:
        """The latest, with what the process cannot say of itself."""
        report, name = self._report, f"process {self.child.pid}"
        if self.ended.is_set():
            return replace(report, troubles={"group": "replacing a process"}, stalled=[], partitions=frozenset())
        if self.started and not self.answers:  # the group soon gives its partitions to the others
            troubles = report.troubles | {name: f"{name} does not answer"}
            return replace(report, troubles=troubles, partitions=frozenset())
        return report

    @property
    def answers(self) -> bool:
        return self.started and self._waited() <= _UNANSWERED

    @property
    def is_frozen(self) -> bool:
        return self._waited() > self.orders.settings.worker.stall_timeout

    def refresh_report(self) -> Callable[[], object]:
        """Returns a function that waits for it, so that all processes can be asked at once."""
        return self._refresh("report", self._note_report)

    def refresh_verdicts(self) -> Callable[[], object]:
        return self._refresh("verdict_changes", self._note_verdicts)

    def ask(self, question: Callable[..., Any], *arguments: Any) -> Future[list[Any]]:
        return self._link.call("ask", question, *arguments)

    def stop(self) -> None:
        self._link.tell("stop")

    # These, with `room` and `muster`, are the process's to call.

    def note_start(self, report: Report) -> None:
        self._report, self.started = report, True

    def note_end(self, report: Report, failure: Exception | None) -> None:
        self._report, self.failure, self._has_last_word = report, failure, True

    def log(self, fields: dict[str, Any]) -> None:
        logging.getLogger(fields["name"]).handle(logging.makeLogRecord(fields))

    def classify(self, model: str, windows: np.ndarray) -> Results:
        return self._gpu[model].submit(windows).result()

    def _waited(self) -> float:
        """Seconds for which its report has been awaited."""
        answered, since = self._asked.get("report", (None, 0.0))
        return time.monotonic() - since if answered and not answered.is_set() else 0.0

    def _listen(self, on_end: Callable[[], None]) -> None:
        try:
            self._link.listen()
        finally:
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(_LAST_BREATH)
            self.child.kill()  # it has no more to say, and must not outlive its place in the team
            self.child.wait()
            self.ended.set()
            on_end()

    def _refresh(self, method: str, note: Callable[[Any], None]) -> Callable[[], object]:
        """One question of a kind at a time, so that answers come in order and none pile up for a frozen process."""

        def take(answered: threading.Event, answer: Future[Any]) -> None:
            if not answer.exception() and not self._has_last_word:
                note(answer.result())
            answered.set()

        if not self.started:
            return lambda: None
        with self._lock:
            answered, since = self._asked.get(method, (None, 0.0))
            if answered is None or answered.is_set():
                answered, since = self._asked[method] = threading.Event(), time.monotonic()
                self._link.call(method).add_done_callback(partial(take, answered))
        return lambda: answered.wait(since + PATIENCE - time.monotonic())

    def _note_report(self, report: Report) -> None:
        self._report = report

    def _note_verdicts(self, changes: dict[str, Verdict | None]) -> None:
        self.verdicts = {sensor: verdict for sensor, verdict in (self.verdicts | changes).items() if verdict}


def _spawn() -> subprocess.Popen[bytes]:
    environment = TUNING | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])  # for it to inherit
    try:
        command = [sys.executable, "-P", *PROGRAM]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
