"""Reading a history's files in another process. Parsing a burst from text takes as long as judging it."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.process import BaseProcess

from agent.config.sensors import SensorConfig
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording, open_recording
from models.errors import UserError

_AHEAD = 16  # recordings
_LARGEST = 4 * 2**20  # bytes; a larger file is better streamed


def read_ahead(wanted: Iterable[tuple[Entry, SensorConfig]]) -> Iterator[Recording | None]:
    """Each recording, in memory. None where the caller is to open it: it is large or flawed, or the process died."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_end_with_parent)
    reading: deque[Future[Recording | None] | None] = deque()
    try:
        for entry, config in wanted:
            reading.append(_submit(pool, entry, config))
            if len(reading) > _AHEAD:
                yield _result(reading.popleft())
        yield from map(_result, reading)
    finally:
        pool.shutdown(cancel_futures=True)


def _submit(pool: ProcessPoolExecutor, entry: Entry, config: SensorConfig) -> Future[Recording | None] | None:
    """The first call starts the process, which inherits the mask: Ctrl-C is for the parent alone."""
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(_read, entry, config)
    except BrokenProcessPool:
        return None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)


def _result(reading: Future[Recording | None] | None) -> Recording | None:
    with suppress(BrokenProcessPool):
        return reading.result() if reading else None
    return None


def _read(entry: Entry, config: SensorConfig) -> Recording | None:
    with suppress(OSError, UserError):
        if entry.path.is_file() and entry.path.stat().st_size <= _LARGEST:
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
