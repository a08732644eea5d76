"""`python -m tests.support.troubled_agent TROUBLE run ...`: the agent, with a part that misbehaves."""

import itertools
import signal
import sys
import threading
import time

from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaTimeoutError

from agent.core.fleet import Fleet
from agent.service.checkpoints import store
from agent.service.clients import make_consumer
from bearingwatch.cli import main

feed = Fleet.feed
calls = itertools.count(1)
cut_off = threading.Event()


def slow(fleet, frames):
    if next(calls) == 2:
        time.sleep(5)
    feed(fleet, frames)


def stuck(fleet, frames):
    threading.Event().wait()


def raises_once(fleet, frames):
    """After the frames have left their mark."""
    feed(fleet, frames)
    if next(calls) == 3:
        raise RuntimeError("a passing trouble")


def raises_on_poison(fleet, frames):
    feed(fleet, frames)
    if any(frame.rpm == 666 for frame in frames):
        raise ZeroDivisionError("a frame that the core cannot take")


def out_of_memory(fleet, frames):
    if frames:
        raise MemoryError


def cut_off_consumer(kafka, **options):
    """Once `cut_off` is set, its questions go unanswered though the broker is up."""
    consumer = make_consumer(kafka, **options)
    end_offsets = consumer.end_offsets

    def unanswered(partitions, timeout_ms):
        if cut_off.is_set():
            raise KafkaTimeoutError
        return end_offsets(partitions, timeout_ms)

    consumer.end_offsets = unanswered
    return consumer


if __name__ == "__main__":
    if (trouble := sys.argv.pop(1)) == "deaf":
        Fetcher.send_fetches = lambda _: []
    elif trouble == "cut_off_from_state":
        store.make_consumer = cut_off_consumer
        signal.signal(signal.SIGUSR1, lambda *_: cut_off.set())
    else:
        Fleet.feed = globals()[trouble]
    main()
