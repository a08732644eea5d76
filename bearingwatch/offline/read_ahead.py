"""Reading a history's files in another process. Parsing a burst from text takes as long as judging it."""

import math
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from agent.config.sensors import SensorConfig
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording, open_recording
from models.errors import UserError

_AT_ONCE = 8  # recordings in one task at most, since handing one over is slow
_AHEAD = 4  # tasks
_LARGEST = 4 * 2**20  # bytes of files in one task; a larger file is better streamed

_Wanted = tuple[Entry, SensorConfig]


class _Task(NamedTuple):
    size: int
    reading: Future[list[Recording | None]] | None


@contextmanager
def read_ahead(wanted: Iterable[_Wanted]) -> Iterator[Iterator[Recording | None]]:
    """Starts at once, and gives each recording in memory.

    It is None where the caller is to open it: it is large or flawed, or the process died.
    """
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_end_with_parent)
    tasks = (_submit(pool, group) for group in _groups(wanted))

    def recordings(begun: deque[_Task]) -> Iterator[Recording | None]:
        while begun:
            begun.extend(islice(tasks, 1))
            yield from _result(begun.popleft())

    try:
        yield recordings(deque(islice(tasks, _AHEAD)))
    finally:
        pool.shutdown(cancel_futures=True)


def _groups(wanted: Iterable[_Wanted]) -> Iterator[list[_Wanted]]:
    group: list[_Wanted] = []
    total = 0.0
    for entry, config in wanted:
        size = _size(entry)
        if group and (len(group) == _AT_ONCE or total + size > _LARGEST):
            yield group
            group, total = [], 0.0
        group.append((entry, config))
        total += size
    if group:
        yield group


def _size(entry: Entry) -> float:
    """Infinite for what is no plain file."""
    with suppress(OSError):
        if entry.path.is_file():
            return entry.path.stat().st_size
    return math.inf


def _submit(pool: ProcessPoolExecutor, wanted: Sequence[_Wanted]) -> _Task:
    """The first call starts the process, which inherits the mask: Ctrl-C is for the parent alone."""
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return _Task(len(wanted), pool.submit(_read_all, wanted))
    except BrokenProcessPool:
        return _Task(len(wanted), None)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)


def _result(task: _Task) -> list[Recording | None]:
    with suppress(BrokenProcessPool):
        if task.reading:
            return task.reading.result()
    return [None] * task.size


def _read_all(wanted: Sequence[_Wanted]) -> list[Recording | None]:
    return [_read(entry, config) for entry, config in wanted]


def _read(entry: Entry, config: SensorConfig) -> Recording | None:
    with suppress(OSError, UserError):
        if _size(entry) <= _LARGEST:
            recording = open_recording(entry, config)
            return replace(recording, blocks=partial(iter, list(recording.blocks())))
    return None


def _end_with_parent() -> None:
    def wait(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets it too
    if parent := multiprocessing.parent_process():
        threading.Thread(target=wait, args=[parent], daemon=True).start()
