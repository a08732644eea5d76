"""Order tracking: a signal at even steps of the shaft's angle, so that lines stay sharp while the speed changes.

The method is the computed order tracking of Fyfe and Munck (1997), from the speeds that the frames state.
"""

import numpy as np
from numpy.polynomial import polynomial

from agent.diagnosis.signals.spectrum import Spectrum

_CURVE_POINTS = 512
_UPSAMPLING = 4  # enough for straight lines between samples


def speed_curve(speeds: np.ndarray, *, samples: int) -> np.ndarray:
    """The rpm at even steps across a look of `samples`, from `speeds` (frames, 2) of position and rpm.

    A tachometer's jitter would add up to a wandering angle and smear the lines, so a smooth curve through the
    readings is preferred wherever it misses them by no more than that jitter.
    """
    steps = np.linspace(0, 1, _CURVE_POINTS)
    position, rpm = speeds[:, 0] / samples, speeds[:, 1]
    degree = min(len(np.unique(position)) - 1, 2)
    fit = polynomial.polyfit(position, rpm, degree)
    if len(rpm) > 5:
        jitter = np.median(np.abs(np.diff(rpm, 2))) / 1.65  # its standard deviation, if it is white
        if np.std(rpm - polynomial.polyval(position, fit)) > 1.5 * jitter:
            return np.interp(steps, position, rpm)
    return np.maximum(polynomial.polyval(steps, fit), 0)


def follow_shaft(spectrum: Spectrum, *, curve: np.ndarray) -> np.ndarray:
    """The signal as it would have been at the mean of a speed `curve` that spans it evenly."""
    from scipy import fft  # slow to import, and needless at a steady speed

    length = spectrum.samples
    fine = fft.irfft(spectrum.bins, _UPSAMPLING * length)
    angle = np.concatenate([[0], np.cumsum(curve[1:] + curve[:-1])])
    place = np.interp(np.linspace(0, angle[-1], length), angle, np.linspace(0, len(fine) - _UPSAMPLING, len(angle)))
    before = place.astype(np.intp)
    late = (place - before).astype(np.float32)
    return fine.take(before) * (1 - late) + fine.take(before + 1) * late
