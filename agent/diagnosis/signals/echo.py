"""The echo of a damaged ball, which may leave no sharp line.

A ball tumbles, so its defect strikes a few times, misses the races for a while and comes back out of step. Each
impact is still followed by another one period later, and such echoes ripple the envelope spectrum. This is the
envelope's cepstrum, near the ball's period.
"""

from typing import NamedTuple

import numpy as np

from agent.diagnosis.kernels.fourier import fast_length_from
from agent.diagnosis.kernels.medians import over_floor
from agent.diagnosis.kernels.spectra import spectrum_of
from agent.diagnosis.kernels.vectors import TINY
from agent.diagnosis.signals.spectrum import decibels, taper

_DELAYS = (0.7, 1.4)  # of the ball's period
_SHARP = 5.0  # times the noise; sharper lines are clipped, since the search for rows finds them
_PADDING = 64


class Echo(NamedTuple):
    hz: float
    db: float  # over the noise


def find_echo(power: np.ndarray, *, ball_hz: float, seconds: float) -> Echo | None:
    """The loudest echo in an envelope's power spectrum (bins,), if that holds three of the ball's harmonics."""
    ball = round(ball_hz * seconds)
    power = power[: 3 * ball + 2]
    if len(power) <= 3 * ball or ball < 16:
        return None
    blunt = power / np.maximum(over_floor(power, width=max(ball // 14, 12)) / _SHARP, 1)
    total = np.cumsum(blunt, dtype=np.float64)
    span = np.arange(ball // 2 + 2, ball // 2 + 2 * ball)
    trend = (total[span + ball // 2] - total[span + ball // 2 - ball]) / ball
    weights = np.sqrt(taper(len(span), 0.5))
    length = fast_length_from(_PADDING * ball)
    ripple = np.zeros(length, np.float32)
    ripple[span] = (blunt[span] / (trend + TINY) - 1) * weights

    first, last = (round(delay * length / (ball_hz * seconds)) for delay in _DELAYS)
    cepstrum, _ = spectrum_of(ripple, np.ones_like(ripple))
    echoes = np.maximum(cepstrum[first:last].real, 0)
    height = decibels(echoes.max() ** 2 / np.square(weights).sum())
    return Echo(length / (first + int(echoes.argmax())) / seconds, float(height))
