"""The charts of a sensor: its trend, its envelope spectrum, and the waveform and spectrum of its samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from agent.core.view import SensorView, TrendPoint
from agent.diagnosis.verdict import State, Verdict
from agent.pages.chart import Band, Chart, Marker, line_chart, span_axis, time_axis, value_axis
from agent.pages.wording import PARTS, STATES, number

_HARMONICS = 10  # marked for the part at fault
_SEGMENT = 2048  # samples of each spectrum that is averaged
_SPECTRUM_RANGE_DB = 80


@dataclass(frozen=True)
class TrendFigure:
    start: float
    end: float
    charts: Sequence[Chart]
    states: Sequence[State]  # those that occur, for the legend


def trend(view: SensorView, *, alarms: Sequence[float] = ()) -> TrendFigure | None:
    """A chart for each quantity that the sensor has, shaded by state, with a line at the time of each alarm."""
    points = sorted(view.trend, key=lambda point: point.time)
    if not points or points[0].time == points[-1].time:
        return None
    times = np.array([point.time for point in points])
    x = time_axis(points[0].time, points[-1].time)
    bands = _state_bands(points)
    marks = [Marker(at, "alarm") for at in alarms]
    levels = view.verdict.levels
    charts = []
    for field, title, unit, include in (
        ("rms", "Acceleration RMS", levels.unit if levels else "", (0.0,)),
        ("rise_db", "Rise over the baseline", "dB", (0.0, 6.0)),
        ("kurtosis", "Kurtosis", "3 is smooth running", (0.0, 6.0)),
        ("velocity_mm_s", "Velocity RMS", "mm/s", (0.0,)),
    ):
        values = np.array([getattr(point, field) for point in points], float)
        known = np.isfinite(values)
        if known.sum() > 1:
            y = value_axis(values[known], include=include)
            charts.append(
                line_chart(times[known], values[known], title=title, unit=unit, x=x, y=y, marks=marks, bands=bands)
            )
    shaded = {band.style for band in bands}
    return TrendFigure(x.low, x.high, charts, [state for state in STATES if state in shaded])


def _state_bands(points: Sequence[TrendPoint]) -> list[Band]:
    starts = [next(run) for _, run in groupby(points, key=lambda point: point.state)]
    return [Band(first.time, after.time, first.state) for first, after in pairwise([*starts, points[-1]])]


def envelope(view: SensorView) -> Chart | None:
    if view.envelope is None or len(view.envelope.hz) < 2:
        return None
    hz, db = view.envelope.hz, view.envelope.db
    x, y = span_axis(0.0, float(hz[-1]), unit="Hz"), value_axis(db.clip(0), include=(0.0, 20.0))
    return line_chart(hz, db, title="Envelope spectrum", unit="dB", x=x, y=y, marks=_defect_marks(view.verdict))


def _defect_marks(verdict: Verdict) -> list[Marker]:
    """Each part's line, and the harmonics of the damaged one. Labels step down to the right, so none crosses a line."""
    lines = verdict.defect_lines.lines if verdict.defect_lines else ()
    marks = []
    for row, line in enumerate(sorted(lines, key=lambda line: -line.expected_hz), start=1):
        if line.part == verdict.fault:
            hz = line.found_hz or line.expected_hz
            marks.append(Marker(hz, "damaged", f"{PARTS[line.part]} {number(hz)} Hz", row))
            marks += [Marker(harmonic * hz, "damaged") for harmonic in range(2, _HARMONICS + 1)]
        else:
            marks.append(Marker(line.expected_hz, "expected", PARTS[line.part], row))
    return marks


def waveform(samples: np.ndarray, *, rate: float, unit: str) -> Chart:
    seconds = np.arange(len(samples)) / rate
    x = span_axis(0.0, len(samples) / rate, unit="s")
    return line_chart(seconds, samples, title="Waveform", unit=unit, x=x, y=value_axis(samples, include=()))


def spectrum(samples: np.ndarray, *, rate: float, unit: str) -> Chart:
    """The amplitude spectrum, averaged over half-overlapping segments: a sine of 1 peak stands at 0 dB."""
    length = min(_SEGMENT, len(samples))
    taper = np.hanning(length + 1)[:-1]
    segments = np.lib.stride_tricks.sliding_window_view(samples - samples.mean(dtype=float), length)[:: length // 2]
    power = np.mean(np.abs(np.fft.rfft(segments * taper) * 2 / taper.sum()) ** 2, axis=0)
    db = 10 * np.log10(power + 1e-30)
    x, y = span_axis(0.0, rate / 2, unit="Hz"), value_axis(db.clip(db.max() - _SPECTRUM_RANGE_DB), include=())
    return line_chart(np.fft.rfftfreq(length, 1 / rate), db, title="Spectrum", unit=f"dB re 1 {unit}", x=x, y=y)
