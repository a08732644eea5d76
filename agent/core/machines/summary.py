"""What a sensor tells its machine, and anyone who lists the plant."""

from dataclasses import dataclass

from agent.core.answers import Answer
from agent.core.sensor import Sensor
from agent.diagnosis.bearings import Bearing, Estimate
from agent.diagnosis.verdict import Part, Verdict


@dataclass(frozen=True)
class Summary:
    """Times are the stream's, in epoch seconds, and null where they are not known."""

    sensor: str
    machine: str | None
    verdict: Verdict
    time: float | None = None  # of the latest look
    since: float | None = None  # when the open alarm was raised or, without one, when the state last changed
    quiet_at: float | None = None  # the latest look that showed the machine running with no sign of damage
    fading: bool = False  # the alarm is open, but the latest looks speak for ending it
    fits: Part | None = None  # the part of its own bearing that its row fits
    orders: tuple[tuple[float, float], ...] = ()  # the ranges in which its bearings' parts strike, if they are given
    speed_varies: bool = False
    dismissed: bool = False  # an alarm was, and what it showed is passed over
    pace: float = 0.0  # seconds from one look to the next, or 0 until that is known
    age: float = 0.0  # seconds for which the sensor has been watched
    answer: Answer | None = None  # the operator's latest


def summarise(sensor: Sensor, *, machine: str | None, verdict: Verdict) -> Summary:
    """`verdict` is the sensor's own, or what the caller has made of that, such as `silent`."""
    judges = [axis.judge for axis in sensor.axes.values()]
    look_seconds = max((judge.look_seconds for judge in judges), default=0.0)
    sign = axis.judge.lines.sign if (axis := sensor.axes.get(verdict.axis or "")) else None
    return Summary(
        sensor=sensor.id,
        machine=machine,
        verdict=verdict,
        time=sensor.timeline.looked_at,
        since=sensor.timeline.since,
        quiet_at=sensor.timeline.quiet_at,
        fading=bool(verdict.severity) and not any(judge.heading_for_alarm for judge in judges),
        fits=sign.part if sign else None,
        orders=tuple(orders for bearing in sensor.machine.bearings for orders in _ranges(bearing)),
        speed_varies=any(len({one.speed for one in judge.baseline.baselines}) > 1 for judge in judges),
        dismissed=any(judge.dismissal.normal is not None for judge in judges),
        pace=max(sensor.cadence, look_seconds) if sensor.cadence else 0.0,
        age=max((axis.age for axis in sensor.axes.values()), default=0.0),
        answer=sensor.answer,
    )


def _ranges(bearing: Bearing | Estimate) -> list[tuple[float, float]]:
    if isinstance(bearing, Estimate):
        return list(bearing.ranges.values())
    return [(order, order) for order in bearing.orders.values()]
