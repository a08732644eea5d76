"""Between a live sensor's diagnosis and its stored structs."""

from itertools import groupby
from typing import Any, TypeVar

import msgspec
import numpy as np

from agent.core.answers import Answer
from agent.core.sensor import Axis, Sensor
from agent.core.timeline import Timeline
from agent.core.trend import Trend
from agent.diagnosis.conditions.witness import ConditionWitness
from agent.diagnosis.history.baseline import COLUMNS, Baseline, Resolution
from agent.diagnosis.history.gain import Gain
from agent.diagnosis.history.known_rows import KnownRow, KnownRows
from agent.diagnosis.history.speed import Speedometer
from agent.diagnosis.judge import Judge
from agent.diagnosis.lines.average import Average
from agent.diagnosis.lines.signs import Sign
from agent.diagnosis.machine import Machine
from agent.diagnosis.persistence import Alarm, Persistent
from agent.diagnosis.verdict import BaselineEvidence, Levels, LinesEvidence, Status
from agent.diagnosis.witnesses.activity import Activity
from agent.diagnosis.witnesses.baseline import BaselineWitness
from agent.diagnosis.witnesses.classifier import ClassifierWitness
from agent.diagnosis.witnesses.lines import LinesWitness
from agent.diagnosis.witnesses.severity import Escalation
from agent.state.diagnosis import structs
from agent.state.diagnosis.dismissal import load_dismissal, store_dismissal
from agent.state.diagnosis.outlook import load_outlook, store_outlook
from agent.state.schema import StoredTable, load_array, load_table, store_array, store_table

Kind = TypeVar("Kind")


def store(sensor: Sensor) -> structs.StoredDiagnosis:
    """The result shares nothing with the sensor that could change."""
    return structs.StoredDiagnosis(
        rpm=sensor.machine.rpm,
        scale=sensor.machine.scale,
        model=sensor.model,
        axes={name: _store_axis(axis) for name, axis in sensor.axes.items()},
        status=structs.Status(*sensor.status),
        condition=sensor.condition,
        trend=_store_trend(sensor.trend),
        timeline=_alike(sensor.timeline, structs.Timeline),
        answer=_optional(sensor.answer, structs.Answer),
    )


def load(name: str, stored: structs.StoredDiagnosis) -> Sensor:
    """The sensor with its diagnosis, at the start of a stream, and still to be given its configuration."""
    return Sensor(
        name,
        Machine(rpm=stored.rpm, scale=stored.scale),
        stored.model,
        axes={axis_name: _load_axis(axis) for axis_name, axis in stored.axes.items()},
        status=_load_status(stored.status),
        condition=stored.condition,
        trend=_load_trend(stored.trend),
        timeline=_alike(stored.timeline, Timeline),
        answer=_optional(stored.answer, Answer),
    )


def _alike(value: object, kind: type[Kind]) -> Kind:
    """Copies between a live class and a stored one that have the same fields. One that differs raises."""
    return msgspec.convert(value, kind, from_attributes=True)


def _optional(value: object, kind: type[Kind]) -> Kind | None:
    return None if value is None else _alike(value, kind)


def _store_persistent(live: Persistent[Any]) -> structs.Persistent[Any]:
    return structs.Persistent(live.value, live.candidate, live.count, live.since)


def _load_persistent(stored: structs.Persistent[Any]) -> Persistent[Any]:
    return Persistent(stored.value, stored.candidate, stored.count, stored.since)


def _store_levels(levels: np.ndarray) -> StoredTable:
    return store_table(levels[None], "float32", COLUMNS)


def _load_levels(stored: StoredTable) -> np.ndarray:
    return load_table(stored, COLUMNS)[0]


def _load_status(stored: structs.Status) -> Status:
    return Status(stored.state, stored.fault, stored.severity)


def _store_axis(axis: Axis) -> structs.Axis:
    judge = axis.judge
    return structs.Axis(
        age=axis.age,
        looks=axis.looks,
        status=structs.Status(*judge.status),
        activity=_alike(judge.activity, structs.Activity),
        classifier=_alike(judge.classifier, structs.Classifier),
        lines=_store_lines(judge.lines),
        baseline=_store_baselines(judge.baseline),
        escalation=_alike(judge.escalation, structs.Escalation),
        outlook=store_outlook(judge.outlook),
        dismissal=store_dismissal(judge.dismissal),
        conditions=_alike(judge.conditions, structs.Conditions),
        gain=_store_gain(judge.gain),
        speedometer=_store_speedometer(judge.speedometer),
        levels=_optional(judge.levels, structs.Levels),
        zone=_store_persistent(judge.zone),
        look_seconds=judge.look_seconds,
    )


def _load_axis(stored: structs.Axis) -> Axis:
    judge = Judge(
        status=_load_status(stored.status),
        activity=_alike(stored.activity, Activity),
        classifier=_alike(stored.classifier, ClassifierWitness),
        lines=_load_lines(stored.lines),
        baseline=_load_baselines(stored.baseline),
        escalation=_alike(stored.escalation, Escalation),
        outlook=load_outlook(stored.outlook),
        dismissal=load_dismissal(stored.dismissal),
        conditions=_alike(stored.conditions, ConditionWitness),
        gain=_load_gain(stored.gain),
        speedometer=_load_speedometer(stored.speedometer),
        levels=_optional(stored.levels, Levels),
        zone=_load_persistent(stored.zone),
        look_seconds=stored.look_seconds,
    )
    return Axis(judge, stored.age, stored.looks)


def _store_lines(lines: LinesWitness) -> structs.Lines:
    average = None
    if live := lines.average:
        average = structs.Average(
            store_array(live.steps, "uint8", "bin"), live.seconds, live.rpm, live.shaft_hz, live.looks
        )
    return structs.Lines(
        alarm=_alike(lines.alarm, structs.Alarm),
        suspect=_alike(lines.suspect, structs.Alarm),
        part=_store_persistent(lines.part),
        sign=_optional(lines.sign, structs.Sign),
        evidence=_optional(lines.evidence, structs.LinesEvidence),
        average=average,
        known_rows=store_table(np.array(lines.known.rows), "float64", KnownRow._fields),
        known_looks=lines.known.looks,
        always_suspect=lines.always_suspect,
    )


def _load_lines(stored: structs.Lines) -> LinesWitness:
    average = None
    if kept := stored.average:
        average = Average(load_array(kept.quarter_db, "bin"), kept.seconds, kept.rpm, kept.shaft_hz, kept.looks)
    known_rows = [KnownRow(*row) for row in load_table(stored.known_rows, KnownRow._fields).tolist()]
    return LinesWitness(
        alarm=_alike(stored.alarm, Alarm),
        suspect=_alike(stored.suspect, Alarm),
        part=_load_persistent(stored.part),
        sign=_optional(stored.sign, Sign),
        evidence=_optional(stored.evidence, LinesEvidence),
        average=average,
        known=KnownRows(known_rows, stored.known_looks),
        always_suspect=stored.always_suspect,
    )


def _store_baselines(witness: BaselineWitness) -> structs.Baselines:
    return structs.Baselines(
        alarm=_alike(witness.alarm, structs.Alarm),
        evidence=_alike(witness.evidence, structs.BaselineEvidence),
        level_rise_db=witness.level_rise_db,
        baselines=tuple(map(_store_baseline, witness.baselines)),
        running=witness.running,
        age=witness.age,
    )


def _load_baselines(stored: structs.Baselines) -> BaselineWitness:
    return BaselineWitness(
        alarm=_alike(stored.alarm, Alarm),
        evidence=_alike(stored.evidence, BaselineEvidence),
        level_rise_db=stored.level_rise_db,
        baselines=list(map(_load_baseline, stored.baselines)),
        running=stored.running,
        age=stored.age,
    )


def _store_baseline(baseline: Baseline) -> structs.Baseline:
    return structs.Baseline(
        rate=baseline.resolution.rate,
        segment=baseline.resolution.segment,
        speed=baseline.speed,
        since=baseline.since,
        learnt=baseline.learnt,
        sound=baseline.sound,
        seconds=baseline.seconds,
        looks=baseline.looks,
        stride=baseline.stride,
        kept=store_table(baseline.kept, "float16", COLUMNS),
        usual=_store_levels(baseline.usual),
        spread=_store_levels(baseline.spread),
        highest=_store_levels(baseline.highest),
        velocity_db=baseline.velocity_db,
        velocity_looks=baseline.velocity_looks,
    )


def _load_baseline(stored: structs.Baseline) -> Baseline:
    return Baseline(
        resolution=Resolution(stored.rate, stored.segment),
        speed=stored.speed,
        since=stored.since,
        learnt=stored.learnt,
        sound=stored.sound,
        seconds=stored.seconds,
        looks=stored.looks,
        stride=stored.stride,
        kept=load_table(stored.kept, COLUMNS),
        usual=_load_levels(stored.usual),
        spread=_load_levels(stored.spread),
        highest=_load_levels(stored.highest),
        velocity_db=stored.velocity_db,
        velocity_looks=stored.velocity_looks,
    )


def _store_gain(gain: Gain) -> structs.Gain:
    if gain.resolution is None or gain.latest is None:
        return structs.Gain(gain.db, gain.expected_db, None, None, None, None)
    return structs.Gain(gain.db, gain.expected_db, gain.unit, *gain.resolution, _store_levels(gain.latest))


def _load_gain(stored: structs.Gain) -> Gain:
    if not (stored.rate and stored.segment and stored.latest):
        return Gain(stored.db, stored.expected_db)
    resolution = Resolution(stored.rate, stored.segment)
    return Gain(stored.db, stored.expected_db, stored.unit, resolution, _load_levels(stored.latest))


def _store_speedometer(live: Speedometer) -> structs.Speedometer:
    return structs.Speedometer(store_array(live.tones, "float32", "tone"), live.rpm, live.latest_rpm, live.measured)


def _load_speedometer(stored: structs.Speedometer) -> Speedometer:
    return Speedometer(load_array(stored.tones_hz, "tone"), stored.rpm, stored.latest_rpm, stored.measured)


def _store_trend(trend: Trend) -> structs.Trend:
    return structs.Trend(
        times=store_array(trend.times, "float64", "point"),
        values=store_table(trend.values, "float32", Trend.COLUMNS),
        states=tuple((state, len(list(points))) for state, points in groupby(trend.states)),
        due=trend.due,
    )


def _load_trend(stored: structs.Trend) -> Trend:
    states = [state for state, points in stored.states for _ in range(points)]
    times, values = load_array(stored.times, "point"), load_table(stored.values, Trend.COLUMNS)
    return Trend(times, values, states, stored.due)
