"""The reset command: a record on the frames topic, so that it takes effect between the same two frames every time."""

from contextlib import closing, suppress
from difflib import get_close_matches
from time import monotonic

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaTimeoutError

from agent.config.settings import Settings
from agent.core.frames.decode import Decoder
from agent.core.frames.rejected import Rejected
from agent.service.checkpoints.store import Store
from agent.service.clients import broker_errors, make_consumer, make_producer
from models.errors import UserError

COMMAND_HEADER = "bearingwatch-command"

_RESET = (COMMAND_HEADER, b"reset")
_PATIENCE = 60.0  # seconds
_RECENT = 5_000  # records of each partition that are searched for a sensor which has no checkpoint yet


def is_reset(record: ConsumerRecord) -> bool:
    return _RESET in record.headers


def send_reset(settings: Settings, sensor: str) -> None:
    """To every partition, since producers differ in where they put a key; only the sensor's own acts on it."""
    kafka = settings.kafka
    with broker_errors(kafka):
        _check_known(settings, sensor)
        with closing(make_producer(kafka, max_block_ms=10_000)) as producer:
            for partition in producer.partitions_for(kafka.frames_topic):
                producer.send(kafka.frames_topic, b"", sensor.encode(), [_RESET], partition).get(30)


def _check_known(settings: Settings, sensor: str) -> None:
    """A mistyped id must not look like a reset that worked."""
    kafka, deadline = settings.kafka, monotonic() + _PATIENCE

    def waiting() -> None:
        if monotonic() > deadline:
            raise KafkaTimeoutError(f"{kafka.state_topic} could not be read in {_PATIENCE:.0f} s")

    with closing(Store(kafka, waiting)) as store:
        store.catch_up(store.partitions)
        known = [name for name in store.sensors() if store.listings(name)]
        if sensor in known or _sent_recently(settings, sensor, store.frame_ends(store.frame_partitions()), deadline):
            return
    nearest = ", ".join(map(repr, get_close_matches(sensor, known)))
    hint = f"did you mean {nearest}?" if nearest else f"{kafka.frames_topic} has no recent frames of it either"
    raise UserError(f"the group {kafka.group} knows no sensor {sensor!r}; {hint}")


def _sent_recently(settings: Settings, sensor: str, ends: dict[int, int], deadline: float) -> bool:
    unread = {TopicPartition(settings.kafka.frames_topic, partition): end for partition, end in ends.items() if end}
    if not unread:
        return False
    decoder = Decoder(settings.sensors, listed=settings.listed)
    with closing(make_consumer(settings.kafka, fetch_max_wait_ms=10)) as consumer:
        consumer.assign(list(unread))
        for partition, end in unread.items():
            consumer.seek(partition, max(end - _RECENT, 0))
        while any((consumer.position(at, 1_000) or 0) < end for at, end in unread.items()) and monotonic() < deadline:
            for record in (record for batch in consumer.poll(500).values() for record in batch):
                with suppress(Rejected):
                    if decoder.decode(record.key, record.value, record.headers, record.timestamp).sensor == sensor:
                        return True
    return False
