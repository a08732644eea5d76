"""How a sensor stood at one point of its stream: all that is needed to choose the waveforms that are worth keeping."""

from dataclasses import dataclass

from agent.core.answers import Answer
from agent.core.cutting.cutter import Looks, Mark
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


News = Sighting | Forgotten


class Sightings:
    """What a fleet has seen since they were last taken, in order. It notes nothing unless they are `wanted`."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self.wanted = False
        self.news: list[News] = []

    def take(self) -> list[News]:
        news, self.news = self.news, []
        return news

    def note_look(self, sensor: Sensor, piece: Looks) -> None:
        if self.wanted:
            self._note(sensor, piece.mark.time, piece.looks[0].age, Waveform.of(piece, sensor.verdict()))

    def note_vote(self, sensor: Sensor, mark: Mark) -> None:
        """With the open look if that holds the vote, since the sensor may fall silent before the look is whole."""
        if not self.wanted:
            return
        stretch, (number, _, sample) = sensor.cutter.stretch, mark.position
        holds_vote = stretch and stretch.number == number and stretch.look_start < sample
        waveform = Waveform.so_far(stretch, sensor.verdict()) if holds_vote and sensor.status.severity else None
        age = max((axis.age for axis in sensor.axes.values()), default=0.0)  # the cutter's may be far ahead
        self._note(sensor, mark.time, age, waveform)

    def note_answer(self, sensor: Sensor) -> None:
        if not self.wanted:
            return
        if sensor.answer and sensor.answer.kind == "forgotten":
            self.news.append(Forgotten(sensor.id))
        else:
            stretch = sensor.cutter.stretch
            self._note(sensor, stretch.end if stretch else 0.0, sensor.cutter.age, None)

    def _note(self, sensor: Sensor, time: float, age: float, waveform: Waveform | None) -> None:
        judges = [axis.judge for axis in sensor.axes.values()]
        state = sensor.status.state
        sighting = Sighting(
            sensor=sensor.id,
            time=time,
            age=age,
            learn=sensor.machine.learn,
            status=sensor.status,
            answer=sensor.answer,
            waveform=waveform,
            alarmed_axes=tuple(name for name, axis in sensor.axes.items() if axis.judge.status.severity),
            calm=state == "healthy" and not any(_doubts(judge, self._parameters) for judge in judges),
            borne_out=state in ("fault", "anomalous") and any(map(_bears_out, judges)),
        )
        self.news.append(sighting)


def _doubts(judge: Judge, parameters: Parameters) -> bool:
    misgiving = judge.classifier.finding.pending not in (None, "healthy")
    risen = (judge.baseline.evidence.rise_db or 0.0) >= parameters.plain_rise_db
    return judge.amiss or judge.dismissal.stands or misgiving or risen


def _bears_out(judge: Judge) -> bool:
    classifier = judge.classifier
    named = classifier.alarmed and classifier.finding.pending not in (None, "healthy")
    return named or judge.lines.alarm.state.pending or judge.baseline.alarm.state.pending
