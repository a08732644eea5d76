"""How a sensor stood at one point of its stream: all that is needed to choose the waveforms that are worth keeping."""

from dataclasses import dataclass

from agent.core.answers import Answer
from agent.core.cutter import Looks, Mark
from agent.core.evidence.waveform import Waveform
from agent.core.sensor import Sensor
from agent.diagnosis.judge import Judge
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import Status


@dataclass(frozen=True)
class Sighting:
    """One is made after each look, each answer, and each vote that changes the verdict."""

    sensor: str
    time: float
    age: float  # the sensor's
    learn: float  # seconds over which its baseline is learnt
    status: Status
    answer: Answer | None
    waveform: Waveform | None
    alarmed_axes: tuple[str, ...]
    calm: bool  # it is healthy, and no witness has begun to doubt that
    borne_out: bool  # it is alarmed, and some witness is not on its way to clearing


@dataclass(frozen=True)
class Forgotten:
    sensor: str


def after_look(sensor: Sensor, piece: Looks, parameters: Parameters) -> Sighting:
    return _sight(sensor, piece.mark.time, piece.looks[0].age, Waveform.of(piece, sensor.verdict()), parameters)


def after_vote(sensor: Sensor, mark: Mark, parameters: Parameters) -> Sighting:
    """With the open look if that holds the vote, since the sensor may fall silent before the look is whole."""
    stretch, (number, _, sample) = sensor.cutter.stretch, mark.position
    holds_vote = stretch and stretch.number == number and stretch.look_start < sample
    waveform = Waveform.so_far(stretch, sensor.verdict()) if holds_vote else None
    age = max((axis.age for axis in sensor.axes.values()), default=0.0)  # the cutter's may be far ahead
    return _sight(sensor, mark.time, age, waveform, parameters)


def after_answer(sensor: Sensor, parameters: Parameters) -> Sighting:
    stretch = sensor.cutter.stretch
    return _sight(sensor, stretch.end if stretch else 0.0, sensor.cutter.age, None, parameters)


def _sight(sensor: Sensor, time: float, age: float, waveform: Waveform | None, parameters: Parameters) -> Sighting:
    judges = {name: axis.judge for name, axis in sensor.axes.items()}
    running = sensor.status.state not in ("stopped", "sensor_fault")
    return Sighting(
        sensor=sensor.id,
        time=time,
        age=age,
        learn=sensor.machine.learn,
        status=sensor.status,
        answer=sensor.answer,
        waveform=waveform,
        alarmed_axes=tuple(name for name, judge in judges.items() if judge.status.severity),
        calm=sensor.status.state == "healthy" and not any(_doubts(judge, parameters) for judge in judges.values()),
        borne_out=running and any(map(_bears_out, judges.values())),
    )


def _doubts(judge: Judge, parameters: Parameters) -> bool:
    alarms = (judge.lines.suspect, judge.lines.alarm, judge.baseline.alarm)
    stirring = any(alarm.state.pending for alarm in alarms)
    misgiving = judge.classifier.finding.pending not in (None, "healthy")
    risen = (judge.baseline.evidence.rise_db or 0.0) >= parameters.plain_rise_db
    return judge.alarmed or stirring or misgiving or risen


def _bears_out(judge: Judge) -> bool:
    named = judge.classifier.alarmed and judge.classifier.finding.pending not in (None, "healthy")
    return named or any(alarm.on and alarm.state.pending for alarm in (judge.lines.alarm, judge.baseline.alarm))
