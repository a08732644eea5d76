"""Frames onto Kafka at their pace, with a bounded queue and every send confirmed."""

import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from kafka.errors import KafkaError, KafkaTimeoutError

from agent.config.kafka import KafkaSettings
from agent.core.frames.encode import Encoding, encode_frame, spell_samples
from agent.core.frames.frame import Frame
from agent.service.clients import BrokerError, make_producer

_MOST_UNCONFIRMED = 2**24  # bytes
_RECORD_OVERHEAD = 1024  # bytes of memory; bounds the queue when frames are tiny


@dataclass
class Sent:
    """What the brokers have confirmed."""

    frames: int = 0
    bytes: int = 0
    sensors: set[str] = field(default_factory=set)


def send_frames(
    frames: Iterable[tuple[float, Frame]],
    kafka: KafkaSettings,
    *,
    encoding: Encoding = "float32",
    speed: float = 1.0,
    stop: Event | None = None,
    patience: float = 30.0,
) -> Sent:
    """Send each frame when its second falls due, `speed` times faster than real time, until they end or `stop` is set.

    The record's own timestamp is the present, or retention would delete an old recording at once.
    """
    stop, sent = stop or Event(), Sent()
    unconfirmed: deque[tuple[Any, str, int]] = deque()
    queued = 0
    samples, spelt = None, None

    def confirm(down_to: int) -> None:
        nonlocal queued
        while unconfirmed and (queued > down_to or unconfirmed[0][0].is_done):
            future, sensor, size = unconfirmed.popleft()
            future.get(patience)
            queued -= size + _RECORD_OVERHEAD
            sent.frames, sent.bytes = sent.frames + 1, sent.bytes + size
            sent.sensors.add(sensor)

    producer = make_producer(kafka, batch_size=2**19, linger_ms=5, max_block_ms=round(patience * 1000))
    try:
        began = time.monotonic()
        for second, frame in frames:
            early = began + second / speed - time.monotonic()
            if early > 1:
                confirm(down_to=0)
            if stop.wait(early) if early > 0 else stop.is_set():
                break
            if encoding == "json" and frame.samples is not samples:  # a frame's copies share their samples
                samples, spelt = frame.samples, spell_samples(frame)
            key, value, headers = encode_frame(frame, encoding, spelt=spelt)
            unconfirmed.append((producer.send(kafka.frames_topic, value, key, headers), frame.sensor, len(value)))
            queued += len(value) + _RECORD_OVERHEAD
            confirm(down_to=_MOST_UNCONFIRMED)
        confirm(down_to=0)
    except KafkaError as error:
        raise BrokerError(
            f"Kafka at {kafka.bootstrap} did not take a frame for {kafka.frames_topic}, "
            f"after {sent.frames} that it did: {error}"
        ) from None
    finally:
        _close(producer)
    return sent


def _close(producer: Any) -> None:
    try:
        producer.close(timeout=1)
    except KafkaTimeoutError:  # kafka-python leaves it open then, and raises again when it is collected
        producer._sender.force_close()
        producer._closed = True
