"""Finding the sensors that an operator means, and sending the answer for them."""

from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from time import monotonic

from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from agent.config.kafka import KafkaSettings
from agent.config.settings import Settings
from agent.core.answers import Answer
from agent.core.frames.decode import Decoder
from agent.core.frames.rejected import Rejected
from agent.service.checkpoints.store import Store
from agent.service.clients import broker_errors, make_consumer, make_producer
from agent.service.operator.commands import command_headers, is_command, read_command
from agent.service.plant.follower import NoTopic, read_plant
from agent.service.transport.frames import frame_of
from models.card import Part
from models.errors import UserError

_PATIENCE = 60.0  # seconds
_RECENT = 5_000  # records of each partition that are searched for a sensor which has no checkpoint yet


def send_answer(settings: Settings, name: str, answer: Answer) -> dict[str, Answer]:
    """Returns what was sent for each sensor.

    It goes to every partition, since producers differ in where they put a key; only the sensor's own acts on it.
    """
    kafka, timestamp = settings.kafka, round(1000 * answer.time)
    with broker_errors(kafka):
        sensors = _find_sensors(settings, name, only_ids=answer.kind == "forgotten")
        answers = dict.fromkeys(sensors, answer)
        if answer.found and len(sensors) > 1:
            blamed = _blamed_for(answer.found, kafka)
            answers = {sensor: replace(answer, maybe_elsewhere=sensor not in blamed) for sensor in sensors}
        with closing(make_producer(kafka, max_block_ms=10_000)) as producer:
            sending = [
                producer.send(
                    kafka.frames_topic, b"", sensor.encode(), command_headers(its, kafka.group), at, timestamp
                )
                for at in producer.partitions_for(kafka.frames_topic)
                for sensor, its in answers.items()
            ]
            for future in sending:
                future.get(30)
    return answers


def _blamed_for(part: Part, kafka: KafkaSettings) -> set[str]:
    """The sensors at damaged bearings, unless another part is named there."""
    try:
        machines = read_plant(kafka).machines.values()
    except NoTopic:
        return set()
    return {damage.sensor for machine in machines for damage in machine.damage if damage.fault in (None, part)}


def sensors_named(settings: Settings, name: str, known: Collection[str], *, only_ids: bool = False) -> list[str]:
    """That with this id, else those of this machine, else those that this pattern fits."""
    if name in known or only_ids:
        return [name] if name in known else []
    of_machine = [sensor for sensor in known if settings.config_for(sensor).machine == name]
    return sorted(of_machine or (sensor for sensor in known if fnmatchcase(sensor, name)))


def _find_sensors(settings: Settings, name: str, *, only_ids: bool) -> list[str]:
    """A mistyped name must not look like a command that worked."""
    kafka, deadline = settings.kafka, monotonic() + _PATIENCE

    def waiting() -> None:
        if monotonic() > deadline:
            raise KafkaTimeoutError(f"{kafka.state_topic} could not be read in {_PATIENCE:.0f} s")

    with closing(Store(kafka, waiting)) as store:
        store.catch_up(store.partitions)
        known = {sensor for sensor in store.sensors() if store.is_watched(sensor)}
        if not sensors_named(settings, name, known, only_ids=only_ids):
            known |= _sent_recently(settings, store.frame_ends(store.frame_partitions()), deadline)
    if sensors := sensors_named(settings, name, known, only_ids=only_ids):
        return sensors
    raise UserError(f"the group {kafka.group} knows no sensor {name!r}; {_hint(settings, name, known)}")


def _hint(settings: Settings, name: str, known: set[str]) -> str:
    if meant := sensors_named(settings, name, known):
        return f"sensors are forgotten by their ids, such as {meant[0]!r}"
    if name in settings.listed:
        return "it is only in the asset list"
    machines = {machine for sensor in known if (machine := settings.config_for(sensor).machine)}
    nearest = ", ".join(map(repr, get_close_matches(name, sorted(known | machines))))
    return f"did you mean {nearest}?" if nearest else f"{settings.kafka.frames_topic} has no recent frames of it either"


def _sent_recently(settings: Settings, ends: dict[int, int], deadline: float) -> set[str]:
    """The sensors of the latest frames, but for those that have been forgotten since."""
    unread = {TopicPartition(settings.kafka.frames_topic, partition): end for partition, end in ends.items() if end}
    if not unread:
        return set()
    decoder = Decoder.of(settings)
    heard: set[tuple[str, int]] = set()  # each with its partition, in which alone records have an order
    with closing(make_consumer(settings.kafka, fetch_max_wait_ms=10)) as consumer:
        consumer.assign(list(unread))
        for partition, end in unread.items():
            consumer.seek(partition, max(end - _RECENT, 0))
        while any((consumer.position(at, 1_000) or 0) < end for at, end in unread.items()) and monotonic() < deadline:
            for record in (record for batch in consumer.poll(500).values() for record in batch):
                if not is_command(record):
                    with suppress(Rejected):
                        frame = frame_of(record, decoder)
                        heard.add((frame.sensor, record.partition))
                    continue
                command = read_command(record)
                if command.answer.kind == "forgotten" and command.is_for(settings.kafka.group):
                    heard.discard((command.sensor, record.partition))
    return {sensor for sensor, _ in heard}
