"""The thread that keeps an agent's picture of the whole plant, and judges its share of the machines."""

import logging
import math
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing

from kafka.errors import KafkaError

from agent.config.settings import Settings
from agent.core.machines.events import encode_event, standing_of
from agent.core.machines.judge import judge_machine
from agent.core.machines.plant import Plant
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.service.health import Health
from agent.service.plant.follower import Follower, NoTopic
from agent.service.plant.ledger import Ledger
from agent.service.plant.records import MachineRecord, record_for
from agent.service.transport.outbox import event_record
from agent.service.transport.writer import Closed, Record, Writer
from agent.service.worker import silence
from models.errors import UserError

log = logging.getLogger(__name__)

_TURN = 0.5  # seconds
_RETRY = 2.0
_LATE = 120.0  # seconds more for a summary that is due
_NO_TOPIC_RETRY = 10.0


class Board:
    """A machine falls to a partition of the frames topic by its name, and so to whichever agent Kafka gives that to.

    `plant` and `machines` are for any thread. The first is replaced when it changes, and never altered.
    """

    def __init__(self, settings: Settings, held: Callable[[], frozenset[int]], ready: Callable[[], bool]) -> None:
        self._kafka, self._held, self._ready = settings.kafka, held, ready
        self._silent_after = settings.worker.silent_after
        self._expected = _expected_sensors(settings)
        self._share: tuple[frozenset[int], int] = frozenset(), 0  # the partitions that are held, and how many exist
        self._writer: Writer | None = None
        self.plant: Plant | None = None  # while the topic has not been read

    def machines(self) -> list[MachineVerdict]:
        """Those that this agent judges, while all their summaries come. A stale verdict must inhibit no alert."""
        if (plant := self.plant) is None:
            return []
        now = time.time()
        stale = {
            summary.machine
            for name, summary in plant.sensors.items()
            if summary.machine and now - plant.written_at[name] > self._patience(summary)
        }
        return [verdict for name, verdict in plant.machines.items() if name not in stale and self._owns(name)]

    def run(self, stopping: threading.Event) -> None:
        """Nothing that goes wrong here stops the agent: its sensors' own events and alerts do not depend on it."""
        while not (self._ready() or stopping.wait(_TURN / 2)):
            pass  # the topic is made as the agent starts
        told = False
        while not stopping.is_set():
            try:
                self._follow(stopping)
            except NoTopic as error:
                self.plant = None
                if not told:
                    log.warning("%s", error)
                told = True
                stopping.wait(_NO_TOPIC_RETRY)
            except (Closed, KafkaError, UserError) as error:
                log.debug("the summaries will be read again: %s", error)
                stopping.wait(_RETRY)
            except Exception:
                log.exception("the machines could not be judged")
                self.plant = None
                stopping.wait(_NO_TOPIC_RETRY)

    def _follow(self, stopping: threading.Event) -> None:
        def waiting() -> None:
            if stopping.is_set():
                raise Closed

        with ExitStack() as clients:
            follower = clients.enter_context(closing(Follower(self._kafka)))
            clients.callback(self._close_writer)
            follower.catch_up(waiting)
            ledger, news = follower.ledger, True
            self._share = frozenset(), 0
            while not stopping.is_set():
                began = time.monotonic()
                if (share := (self._held(), follower.frame_partitions())) != self._share:
                    follower.catch_up(waiting)  # up to the last verdicts of the agent that had them
                    self._share, news = share, True
                    ledger.changed |= ledger.names()
                if news:
                    self._judge(ledger, stopping)
                    self.plant = ledger.plant()
                if self.plant and 0 in self._share[0]:
                    self._write(ledger.take_ended_refusals(self.plant, now=time.time()), stopping)
                news = follower.poll(seconds=_TURN)
                # So that a large plant is not copied for each record.
                stopping.wait(began + _TURN / 2 - time.monotonic())

    def _patience(self, summary: Summary) -> float:
        """Seconds within which a sensor has another summary, if only to say that it is silent."""
        if summary.verdict.state == "silent":
            return math.inf
        return silence.patience(summary.pace, least=self._silent_after) + _LATE

    def _owns(self, machine: str) -> bool:
        held, partitions = self._share
        return partitions > 0 and zlib.crc32(machine.encode()) % partitions in held

    def _judge(self, ledger: Ledger, stopping: threading.Event) -> None:
        events: list[Record] = []
        verdicts = ledger.tombstones() if 0 in self._share[0] else []
        changed, ledger.changed = ledger.changed, set()
        for name in filter(self._owns, changed):
            before = ledger.record_of(name)
            record = self._judged(before, ledger, events)
            if not ledger.members(name):
                if ledger.machines.pop(name, None):
                    verdicts.append(record_for(self._kafka, machine=name, sensor=None, value=None))
            elif record is not before:
                ledger.machines[name] = record
                verdicts.append(record_for(self._kafka, machine=name, sensor=None, value=record))
        # Events first: an agent that starts from a stored verdict does not find the change before it again.
        self._write(events, stopping)
        self._write(verdicts, stopping)

    def _judged(self, before: MachineRecord, ledger: Ledger, events: list[Record]) -> MachineRecord:
        """The same record if nothing has changed. Adds the machine's event, if it has one, to `events`."""
        name = before.verdict.name
        sensors = ledger.members(name)
        unheard = self._expected.get(name, set()) - {one.sensor for one in sensors}
        verdict = judge_machine(before.verdict, sensors, unheard=unheard)
        if verdict == before.verdict:
            return before
        announced, count = before.announced, before.events
        standing = standing_of(verdict)
        if standing.damage != announced.damage or (standing != announced and not verdict.waiting_for):
            at = max((one.time for one in sensors if one.time is not None), default=time.time())
            event = encode_event(verdict, previous=announced, number=count, time=at, group=self._kafka.group)
            events.append(event_record(self._kafka, name, event))
            level = logging.INFO if verdict.severity or announced.severity else logging.DEBUG
            log.log(level, "machine %r: %s. %s", name, verdict.state, verdict.reason)
            announced, count = standing, count + 1
        return MachineRecord(revision=before.revision + 1, events=count, announced=announced, verdict=verdict)

    def _write(self, records: list[Record], stopping: threading.Event) -> None:
        if records:
            self._writer = self._writer or Writer("board", self._kafka, Health(), stopping)
            self._writer.write(records)

    def _close_writer(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None


def _expected_sensors(settings: Settings) -> dict[str, set[str]]:
    """The ids that the configuration gives for each machine. A pattern stays unheard, since more may fit it."""
    expected: defaultdict[str, set[str]] = defaultdict(set)
    for name in [*settings.listed, *(config.match for config in settings.sensors)]:
        if machine := settings.config_for(name).machine:
            expected[machine].add(name)
    return dict(expected)
