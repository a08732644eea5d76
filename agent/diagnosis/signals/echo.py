"""The echo of a damaged ball, which may leave no sharp line.

A ball tumbles, so its defect strikes a few times, misses the races for a while and comes back out of step. Each
impact is still followed by another one period later, and such echoes ripple the envelope spectrum. This is the
envelope's cepstrum, near the ball's period.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agent.diagnosis.kernels.fourier import fast_length_from
from agent.diagnosis.kernels.medians import over_floor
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
    span = _span(ball)
    ahead = span.start + ball // 2
    trend = (total[ahead:][: len(span)] - total[ahead - ball :][: len(span)]) / ball
    ripple = (blunt[span.start : span.stop] / (trend + TINY) - 1).astype(np.float32)

    length = fast_length_from(_PADDING * ball)
    first, last = (round(delay * length / (ball_hz * seconds)) for delay in _DELAYS)
    echoes = np.maximum(np.vecdot(_cepstrum_rows(ball, length, first, last), ripple), 0)
    return Echo(length / (first + int(echoes.argmax())) / seconds, float(decibels(echoes.max() ** 2)))


def _span(ball: int) -> range:
    """The bins that are searched for a ripple: two periods, with room for a trend of one around each."""
    return range(ball // 2 + 2, ball // 2 + 2 * ball)


@lru_cache(maxsize=8)
def _cepstrum_rows(ball: int, length: int, first: int, last: int) -> np.ndarray:
    """Those few of a cosine transform of `length`, tapered so that noise keeps its power."""
    span = _span(ball)
    weights = np.sqrt(taper(len(span), 0.5))
    radians = np.arange(first, last, dtype=np.float32) * np.float32(2 * np.pi / length)
    cosines = np.cos(radians[:, None] * np.arange(span.start, span.stop, dtype=np.float32))
    return cosines * (weights / np.linalg.norm(weights))
