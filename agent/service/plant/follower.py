"""Reads the machines topic into a ledger, from its start and then as it grows."""

import time
from collections.abc import Callable
from contextlib import closing

from kafka.errors import AuthorizationError, KafkaTimeoutError

from agent.config.kafka import KafkaSettings
from agent.core.machines.judge import judge_machine
from agent.core.machines.plant import Plant
from agent.service.clients import WATCHFUL, broker_errors, make_consumer, partitions_of
from agent.service.plant.ledger import Ledger
from agent.service.transport.internals.dozing import Dozing
from agent.service.transport.topics import how_to_provide
from models.errors import UserError

_OPTIONS = WATCHFUL | {"fetch_max_wait_ms": 250, "max_poll_records": 5_000}
_PATIENCE = 60.0  # seconds, for a command


class NoTopic(UserError):
    """The machines topic does not exist, or may not be read."""


class Follower:
    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._consumer = make_consumer(kafka, **_OPTIONS)
        self._dozing = Dozing(self._consumer)
        self.ledger = Ledger(kafka)

    def close(self) -> None:
        self._consumer.close(timeout_ms=0)

    def catch_up(self, waiting: Callable[[], None]) -> None:
        """Read all that has been written. `waiting` is called meanwhile, and may raise to end that."""
        topic = self._kafka.machines_topic
        self._dozing.stir()
        try:
            if not self._take_new_partitions():
                raise NoTopic(f"the topic {topic} is absent. Run an agent once. {how_to_provide(self._kafka, topic)}")
            ends = self._consumer.end_offsets(list(self._consumer.assignment()), timeout_ms=10_000)
            while any((self._consumer.position(at, timeout_ms=0) or 0) < end for at, end in ends.items()):
                waiting()
                self.poll(seconds=0.2)
        except AuthorizationError:
            raise NoTopic(f"Kafka refuses to let {topic} be read. {how_to_provide(self._kafka, topic)}") from None

    def poll(self, *, seconds: float) -> bool:
        """Whether anything came."""
        self._take_new_partitions()
        batches = self._dozing.poll(1000 * seconds)
        for records in batches.values():
            for record in records:
                self.ledger.note(record)
        return bool(batches)

    def frame_partitions(self) -> int:
        return len(partitions_of(self._consumer, self._kafka.frames_topic))

    def _take_new_partitions(self) -> bool:
        """Whether there are any at all."""
        partitions = partitions_of(self._consumer, self._kafka.machines_topic)
        if len(partitions) > len(self._consumer.assignment()):
            self._consumer.assign(partitions)
        return bool(partitions)


def read_plant(kafka: KafkaSettings) -> Plant:
    """The plant as the agents last described it, whether or not any runs. Raises UserError."""
    deadline = time.monotonic() + _PATIENCE

    def waiting() -> None:
        if time.monotonic() > deadline:
            raise KafkaTimeoutError(f"{kafka.machines_topic} could not be read in {_PATIENCE:.0f} s")

    with broker_errors(kafka), closing(Follower(kafka)) as follower:
        follower.catch_up(waiting)
    plant = follower.ledger.plant()
    for name, stored in plant.machines.items():  # its agent may have stopped before it saw the last summaries
        unheard = [sensor for sensor in stored.waiting_for if sensor not in plant.sensors]
        plant.machines[name] = judge_machine(stored, follower.ledger.members(name), unheard=unheard)
    return plant
