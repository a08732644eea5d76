"""The acceleration spectrum over the sensor's whole band, where resonances and friction show."""

import numpy as np

from agent.pages.plots.chart import Chart, line_chart, span_axis, value_axis

_SEGMENT = 2048  # samples of each spectrum that is averaged
_RANGE_DB = 80


def spectrum(samples: np.ndarray, *, rate: float, unit: str) -> Chart:
    """Averaged over half-overlapping segments: a sine of 1 peak stands at 0 dB."""
    length = min(_SEGMENT, len(samples))
    taper = np.hanning(length + 1)[:-1]
    segments = np.lib.stride_tricks.sliding_window_view(samples - samples.mean(dtype=float), length)[:: length // 2]
    power = np.mean(np.abs(np.fft.rfft(segments * taper) * 2 / taper.sum()) ** 2, axis=0)
    db = 10 * np.log10(power + 1e-30)
    x, y = span_axis(0.0, rate / 2, unit="Hz"), value_axis(db.clip(db.max() - _RANGE_DB), include=())
    hz = np.fft.rfftfreq(length, 1 / rate)
    return line_chart(hz, db, title="Acceleration spectrum", unit=f"dB re 1 {unit}", x=x, y=y)
