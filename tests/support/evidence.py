"""Made-up sightings, and what the evidence topic holds."""

from contextlib import closing
from functools import cache, partial

import numpy as np

from agent.config.sensors import SensorConfig, config_for
from agent.core.answers import Answer
from agent.core.evidence.sighting import Sighting
from agent.core.evidence.waveform import Waveform
from agent.core.fleet import Fleet
from agent.diagnosis.verdict import Levels, Status, Verdict
from agent.service.evidence.choice import EMPTY, advance
from agent.service.evidence.vault import Vault
from agent.state.evidence import decode_key
from models.inference import load_classifier
from tests.support.brokers import read_topic

HEALTHY = Status("healthy")
LEARN = 240.0

_classifier = cache(load_classifier)


def alarm(part=None, severity="warning"):
    return Status("fault" if part else "anomalous", part, severity)


class Story:
    """One sensor's sightings, told a step at a time. Every look has other samples."""

    def __init__(self, sensor="pump", *, seconds=3.0, rate=100.0, axes=("",)):
        self.sensor, self.seconds, self.rate, self.axes = sensor, seconds, rate, axes
        self.news, self.age, self._answer = [], 0.0, None

    def looks(self, count, status=HEALTHY, *, rms=1.0, alarmed=None, kurtosis=3.0, **fields):
        for _ in range(count):
            self.age += self.seconds
            shape = (len(self.axes), round(self.seconds * self.rate))
            samples = rms * np.random.default_rng(len(self.news)).standard_normal(shape, np.float32)
            speeds = np.array([[-5.0, 900.0], [shape[1] - 5, 1100.0]])
            verdict = Verdict(*status, reason="As told.", levels=Levels("g", rms, 4 * rms, 4.0, kurtosis))
            waveform = Waveform(self.age - self.seconds, self.rate, "g", self.axes, samples, speeds, verdict)
            self._add(status, waveform, alarmed, **fields)
        return self

    def wait(self, seconds):
        self.age += seconds
        return self

    def answer(self, kind, **told):
        self._answer = Answer(kind, time=float(len(self.news)), **told)
        self._add(Status(), None, None)
        return self

    def _add(self, status, waveform, alarmed, **fields):
        axes = (alarmed or self.axes) if status.severity else ()
        fields = {"calm": status == HEALTHY, "borne_out": bool(status.severity)} | fields
        self.news.append(
            Sighting(self.sensor, self.age, self.age, LEARN, status, self._answer, waveform, axes, **fields)
        )


def new_fleet(sensors=()):
    return Fleet(partial(config_for, [SensorConfig(**entry) for entry in sensors]), _classifier)


def kept(batches, *, sensors=(), fleet=None):
    """The events and [(kind, [waveform, ...]), ...] of one sensor's frames, from the core with nothing around it."""
    fleet, ledger, waveforms = fleet or new_fleet(sensors), EMPTY, {}
    fleet.sightings.wanted = True
    events = [event for frames in batches for event in fleet.process(frames)]
    for sighting in fleet.sightings.take():
        waveforms[ledger.numbered] = sighting.waveform
        ledger = advance(ledger, sighting)
    return events, [(one.kind, [waveforms[listed.number] for listed in one.waveforms]) for one in ledger.series]


def stored_evidence(kafka, sensor):
    """[(series, [waveform, ...]), ...]"""
    with closing(Vault(kafka, patience=30)) as vault:
        vault.catch_up()
        ledger = vault.ledger(sensor)
        series = ledger.series if ledger else ()
        return [(one, [vault.load(sensor, listed) for listed in one.waveforms]) for one in series]


def live_keys(kafka):
    """What compaction would leave."""
    latest = {(record.partition, record.key): record.value for record in read_topic(kafka, kafka.evidence_topic)}
    return {decode_key(key) for (_, key), value in latest.items() if value is not None}
