"""Decides which of the worker's sensors have a new summary to publish."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from agent.config.settings import Settings
from agent.core.events import Event
from agent.core.machines.summary import Summary, summarise
from agent.diagnosis.verdict import Verdict
from agent.service.plant.records import SensorRecord, record_for, refusal_record
from agent.service.plant.refusals import ToldRefusals
from agent.service.transport.extras import Extras
from agent.service.transport.writer import Record
from agent.service.worker.watch import Watch

_ON_A_MACHINE = 4.0  # seconds between the summaries of a sensor whose machine may be waiting for it


class _Sent(NamedTuple):
    verdict: Verdict
    machine: str | None
    at: float


class Publisher:
    """Each sensor's summary goes out with its events and with each save; on a machine, every few seconds too."""

    def __init__(self, settings: Settings, watch: Watch, extras: Extras) -> None:
        self._settings, self._watch, self._extras = settings, watch, extras
        self._sent: dict[str, _Sent] = {}
        self._refusals = ToldRefusals()

    def publish(self, sensors: Iterable[str]) -> None:
        if self._extras.refuses(self._settings.kafka.machines_topic):
            self._sent.clear()  # any of them may have been lost
            return
        self._extras.send([self._record(name) for name in sensors if name in self._watch.verdicts])

    def publish_changed(self, *, every: bool) -> None:
        """Without `every`, only those that are new to this agent or due on a machine."""
        verdicts, due = self._watch.verdicts, time.monotonic() - _ON_A_MACHINE
        if len(self._sent) > len(verdicts) or every:
            self._sent = {name: sent for name, sent in self._sent.items() if name in verdicts}
        self.publish(
            name
            for name, verdict in verdicts.items()
            if (sent := self._sent.get(name)) is None
            or (sent.verdict is not verdict and (every or (sent.machine is not None and sent.at <= due)))
        )

    def publish_refusals(self) -> None:
        kafka = self._settings.kafka
        if self._extras.refuses(kafka.machines_topic):
            self._refusals.forget()
            return
        named = {sensor: refusal for sensor, refusal in self._watch.refusals().items() if sensor}
        news = self._refusals.news(named, is_known=self._watch.verdicts.__contains__, now=time.time())
        self._extras.send([refusal_record(kafka, sensor, refusal) for sensor, refusal in news.items()])

    def withdraw(self, forgetting: Event) -> None:
        """A last summary, on which a board deletes them all: some may lie under a machine that it has since left."""
        self._sent.pop(forgetting.sensor, None)
        summary = Summary(forgetting.sensor, None, forgetting.verdict, answer=forgetting.answer)
        value = SensorRecord(written_at=time.time(), rank=(-1, 0), summary=summary)
        self._extras.send([record_for(self._settings.kafka, machine=None, sensor=forgetting.sensor, value=value)])

    def _record(self, name: str) -> Record:
        sent, verdict = self._sent.get(name), self._watch.verdicts[name]
        machine = sent.machine if sent else self._settings.config_for(name).machine
        self._sent[name] = _Sent(verdict, machine, time.monotonic())
        summary = summarise(self._watch.fleet.sensors[name], machine=machine, verdict=verdict)
        value = SensorRecord(written_at=time.time(), rank=self._watch.roster.places[name].rank, summary=summary)
        return record_for(self._settings.kafka, machine=machine, sensor=name, value=value)
