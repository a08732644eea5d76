"""Reading a history's files in another process. Parsing a burst from text takes as long as judging it."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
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
    """Each recording, in memory. None for one that is large or flawed, which the caller is to open as usual."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_end_with_parent)
    reading: deque[Future[Recording | None]] = deque()
    try:
        for entry, config in wanted:
            reading.append(pool.submit(_read, entry, config))
            if len(reading) > _AHEAD:
                yield reading.popleft().result()
        while reading:
            yield reading.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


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
