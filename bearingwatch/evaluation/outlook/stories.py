"""What was said at each burst of a life, knowing only the bursts before it, beside what came to pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agent.diagnosis.verdict import Severity, Verdict
from bearingwatch.evaluation.rigs.data import Life
from bearingwatch.offline.diagnoser import Diagnoser
from models.errors import UserError


@dataclass(frozen=True)
class Moment:
    """One burst of an open alarm. All times are running hours."""

    severity: Severity
    hours: tuple[float, float] | None  # as forecast
    age: float  # of the alarm
    left: float  # in truth
    lasts: float  # until the next burst


def tell_life(life: Life) -> list[Moment]:
    diagnoser = Diagnoser(model=None, learn=life.learn)
    results = zip(life.seconds, diagnoser.history(life.bursts), strict=True)
    return moments_of([(second, result.verdict) for second, result in results if not isinstance(result, UserError)])


def moments_of(verdicts: Sequence[tuple[float, Verdict]]) -> list[Moment]:
    """From each burst's second and verdict. A life ends at the last burst in which the machine ran."""
    clock, running = 0.0, []
    for (second, verdict), (next_second, _) in pairwise([*verdicts, *verdicts[-1:]]):
        if verdict.state != "stopped":
            running.append((clock, verdict))
            clock += (next_second - second) / 3600
    moments, raised = [], None
    for (hour, verdict), (next_hour, _) in pairwise(running):
        if not verdict.severity:
            raised = None
            continue
        raised = hour if raised is None else raised
        hours = verdict.outlook.hours if verdict.outlook else None
        if next_hour > hour:
            moments.append(Moment(verdict.severity, hours, hour - raised, running[-1][0] - hour, next_hour - hour))
    return moments
