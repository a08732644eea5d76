"""A sensor's signal now, at its alarm and when it was healthy: one above another, on the same scales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from agent.core.evidence.waveform import Moment, Waveform
from agent.core.view import SensorView
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Vibration, measure
from agent.diagnosis.verdict import LinesEvidence, Verdict
from agent.pages import wording
from agent.pages.lines import has_its_line
from agent.pages.plots.chart import Chart, Marker, Scale, line_chart, span_axis, value_axis

FEWEST_SAMPLES = 16  # that are worth drawing
_WAVEFORM_SECONDS = 0.4  # short enough to tell impacts apart
_WAVEFORM_TURNS = 6  # but a slow shaft gets this many
_ORDERS = (1, 2, 3, 4, 6, 8, 10)  # that are labelled
_HANN_BINS = 1.5  # that a tone is spread over, so that its peak reads as its RMS
_NOTABLE_SHARE = 0.01  # of the velocity's energy
_HARMONICS = 10  # marked for the line that was found


@dataclass(frozen=True)
class Stack:
    """One kind of chart, for each moment."""

    title: str
    unit: str
    note: str
    charts: Sequence[Chart]


class _Measured(NamedTuple):
    moment: Moment
    title: str
    waveform: Waveform
    samples: np.ndarray  # of one axis
    vibration: Vibration | None  # if the machine ran, and the signal is sound


class _Curve(NamedTuple):
    title: str
    detail: str
    xs: np.ndarray
    ys: np.ndarray
    marks: Sequence[Marker] = ()


def stacks(view: SensorView, waveforms: Mapping[Moment, Waveform], machine: Machine, *, latest: str) -> list[Stack]:
    """All of the axis that the verdict names. `latest` is the title of the last moment."""
    alarm = "At the alarm" if view.verdict.severity else "At the last alarm"
    titles: dict[Moment, str] = {"now": latest, "alarm": alarm, "healthy": "When healthy"}
    measured = []
    for moment, title in titles.items():
        if (waveform := waveforms.get(moment)) and waveform.samples.shape[1] >= FEWEST_SAMPLES:
            samples = axis_of(waveform, view.verdict)
            measured.append(_Measured(moment, title, waveform, samples, _vibration(samples, waveform, machine)))
    judged = latest if wording.is_live(view.verdict) else "When last heard running"
    spectra = [_envelopes(view, measured, title=judged), _velocities(measured)]
    if view.verdict.condition and not view.verdict.fault:  # the evidence comes first
        spectra.reverse()
    return [stack for stack in [*spectra, _waveforms(measured)] if stack and stack.charts]


def axis_of(waveform: Waveform, verdict: Verdict) -> np.ndarray:
    axes = dict(zip(waveform.axes, waveform.samples, strict=True))
    return axes.get(verdict.axis or "", waveform.samples[0])


def around_peak(samples: np.ndarray, count: int) -> np.ndarray:
    """So many samples, with the largest peak as near to their middle as can be. Damage may set in within a look."""
    peak = int(np.abs(samples - samples.mean(dtype=float)).argmax())
    start = max(min(peak - count // 2, len(samples) - count), 0)
    return samples[start : start + count]


def _vibration(samples: np.ndarray, waveform: Waveform, machine: Machine) -> Vibration | None:
    if not wording.is_live(waveform.verdict):
        return None
    speeds = None if waveform.speeds is None else waveform.speeds.tobytes()
    return _measure(samples.tobytes(), speeds, waveform.rate, waveform.unit, machine)


@lru_cache(maxsize=8)  # an open page asks for the same moments again and again
def _measure(
    samples: bytes, speeds: bytes | None, rate: float, unit: Literal["g", "raw"], machine: Machine
) -> Vibration | None:
    stated = np.frombuffer(speeds).reshape(-1, 2) if speeds else None
    return measure(Look(np.frombuffer(samples, np.float32), rate, unit, 0.0, stated), machine).vibration


def _envelopes(view: SensorView, measured: list[_Measured], *, title: str) -> Stack | None:
    """The first is the one that the verdict rests on, which adds up the latest looks."""
    verdict, judged = view.verdict, view.envelope
    if judged is None or len(judged.hz) < 2:
        return None
    marks, rpm = _defect_marks(verdict), _rpm(verdict)
    curves = [_Curve(title, _detail(None, rpm), judged.hz, judged.db, marks)]
    for moment, name, waveform, _, vibration in measured:
        if moment != "now" and vibration:
            then = _rpm(waveform.verdict)
            speed_ratio = then / rpm if then and rpm else 1.0
            same_lines = [Marker(mark.at * speed_ratio, "expected") for mark in marks if mark.style == "damaged"]
            db = vibration.envelope.db[:-1]  # the last bin has no neighbour to gather from
            hz = np.arange(len(db)) / vibration.envelope.seconds
            curves.append(_Curve(name, _detail(waveform.time, then), hz, db, same_lines))
    note = "Peaks show how often something strikes. A damaged part leaves them at its own rate and at its multiples."
    if verdict.fault and not has_its_line(verdict):
        note += f" None was found for the {wording.PARTS[verdict.fault].lower()}."
    x = span_axis(0.0, float(judged.hz[-1]), unit="Hz")
    if len(curves) > 1:
        note += " The first chart is averaged over the latest looks."
    return Stack("Envelope spectrum", "dB", note, _charts(curves, x, include=(0.0, 20.0)))


def _defect_marks(verdict: Verdict) -> list[Marker]:
    """Where each part's line is expected, and the line that was found, with its harmonics."""
    if (evidence := verdict.defect_lines) is None:
        return []
    found = _found_mark(verdict, evidence)
    others = [line for line in evidence.lines if not (found and line.part == verdict.fault)]
    marks = [Marker(line.expected_hz, "expected", wording.PARTS[line.part]) for line in others]
    # Labels step down to the right, so that none crosses a line.
    labelled = sorted(filter(None, [*marks, found]), key=lambda mark: -mark.at)
    harmonics = [Marker(number * found.at, "damaged") for number in range(2, _HARMONICS + 1)] if found else []
    return [mark._replace(row=row) for row, mark in enumerate(labelled, start=1)] + harmonics


def _found_mark(verdict: Verdict, evidence: LinesEvidence) -> Marker | None:
    """On the damaged part's line or, where no part's rate is known or none is named, on the strongest row."""
    if not (has_its_line(verdict) if verdict.fault else verdict.severity or verdict.state == "suspect"):
        return None
    name, hz = "Impacts", evidence.row.hz if evidence.row else None
    for line in evidence.lines:
        if line.part == verdict.fault:
            name, hz = wording.PARTS[line.part], line.found_hz
    return Marker(hz, "damaged", f"{name} {wording.number(hz)} Hz") if hz else None


def _velocities(measured: list[_Measured]) -> Stack | None:
    sound = [(one, one.vibration.velocity) for one in _in_one_unit(measured) if one.vibration]
    if not sound:
        return None
    in_orders = _rpm(sound[0][0].waveform.verdict) is not None
    curves = []
    for one, velocity in sound:
        hz, rpm = velocity.bins / velocity.seconds, _rpm(one.waveform.verdict)
        amplitudes = velocity.rms * np.sqrt(_HANN_BINS * velocity.shares)
        if rpm or not in_orders:
            xs = 60 * hz / rpm if rpm and in_orders else hz
            curves.append(_Curve(one.title, _detail(one.waveform.time, rpm), xs, amplitudes))
    unit = "mm/s RMS"
    if sound[0][0].waveform.unit == "raw":
        highest = max(float(curve.ys.max(initial=0)) for curve in curves) or 1.0
        curves, unit = [curve._replace(ys=curve.ys / highest) for curve in curves], "relative: the unit is not given"
    if in_orders:
        x = Scale(0.0, _ORDERS[-1] + 0.5, [(order, f"{order}\N{MULTIPLICATION SIGN}") for order in _ORDERS])
        note = "In orders of the shaft. Unbalance raises the first, misalignment the second, and looseness many."
        beyond = float(sound[0][1].shares[curves[0].xs > x.high].sum())
        if beyond >= _NOTABLE_SHARE:
            note += f" In the first chart, {beyond:.0%} of the energy lies beyond {x.high:g} orders, and is not drawn."
    else:
        x = span_axis(0.0, max(float(curve.xs.max(initial=1)) for curve in curves), unit="Hz")
        note = "The shaft's speed is not known. Give the rpm to see this in orders."
    return Stack("Velocity spectrum", unit, note, _charts(curves, x, include=(0.0,)))


def _waveforms(measured: list[_Measured]) -> Stack | None:
    if not (alike := _in_one_unit(measured)):
        return None
    speeds = filter(None, (_rpm(one.waveform.verdict) for one in alike))
    wanted = max([_WAVEFORM_SECONDS, *(_WAVEFORM_TURNS * 60 / rpm for rpm in speeds)])
    seconds = min(wanted, max(one.waveform.seconds for one in alike))
    curves = []
    for _, title, waveform, samples, _ in alike:
        shown = around_peak(samples, round(seconds * waveform.rate))
        times = np.arange(len(shown)) / waveform.rate
        curves.append(_Curve(title, _detail(waveform.time, None), times, shown - shown.mean(dtype=float)))
    peak = max(float(np.abs(curve.ys).max(initial=0)) for curve in curves)
    charts = _charts(curves, span_axis(0.0, seconds, unit="s"), include=(-peak, peak))
    return Stack("Waveform", alike[0].waveform.unit, "Each is the stretch around its look's largest peak.", charts)


def _in_one_unit(measured: list[_Measured]) -> list[_Measured]:
    """A moment from before the sensor was calibrated cannot share a scale with those since."""
    return [one for one in measured if one.waveform.unit == measured[0].waveform.unit]


def _rpm(verdict: Verdict) -> float | None:
    return verdict.defect_lines.rpm if verdict.defect_lines else None


def _detail(time: float | None, rpm: float | None) -> str:
    when = wording.moment(time) if time else ""
    speed = f"{wording.number(rpm)} rpm" if rpm else ""
    return ", ".join(filter(None, [when, speed]))


def _charts(curves: list[_Curve], x: Scale, *, include: Sequence[float]) -> list[Chart]:
    """On one pair of scales. Only the lowest has the x axis's labels."""
    cropped = [curve._replace(xs=curve.xs[curve.xs <= x.high], ys=curve.ys[curve.xs <= x.high]) for curve in curves]
    drawn = [curve for curve in cropped if len(curve.xs)]
    if not drawn:
        return []
    y = value_axis(np.concatenate([curve.ys for curve in drawn]), include=include, most_ticks=3)
    bare = replace(x, ticks=[(tick, "") for tick, _ in x.ticks])
    return [
        line_chart(xs, ys, title=title, unit=detail, x=x if number == len(drawn) else bare, y=y, marks=marks)
        for number, (title, detail, xs, ys, marks) in enumerate(drawn, start=1)
    ]
