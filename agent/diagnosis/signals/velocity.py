"""The velocity spectrum, in which a machine's motion shows as its bearings' impacts do not."""

from dataclasses import dataclass

import numpy as np

from agent.diagnosis.kernels.spectra import hann_power
from agent.diagnosis.signals.spectrum import HANN_POWER, Spectrum

MM_PER_S2 = 9806.65  # in one g

_BAND_HZ = (10.0, 1000.0)  # of ISO 20816-3
_SLOW_BAND_HZ = (2.0, 1000.0)  # under 600 rpm


@dataclass(frozen=True)
class Velocity:
    """In mm/s, if the samples are in g."""

    rms: float
    shares: np.ndarray  # (bins,) of the mean square, which add up to 1
    first: int  # the number of the first bin
    seconds: float  # also the number of bins to a hertz

    @property
    def bins(self) -> np.ndarray:
        return np.arange(self.first, self.first + len(self.shares))


def velocity_band(rpm: float | None) -> tuple[float, float]:
    return _SLOW_BAND_HZ if rpm and rpm < 600 else _BAND_HZ


def take_velocity(spectrum: Spectrum, *, rms: float, band: tuple[float, float]) -> Velocity:
    """Within `band`, of an acceleration that is `rms` times the signal of `spectrum`."""
    # A Hann window keeps a slow sway from leaking into the band, but spreads a tone at its edge over two more bins.
    # The first bin holds only what it makes of an offset or a drift.
    first = max(int(band[0] * spectrum.seconds) - 1, 2)
    last = int(band[1] * spectrum.seconds) + 2
    power = hann_power(spectrum.bins[first - 1 : last + 2])
    power /= np.square(np.arange(first, first + len(power), dtype=np.float32))
    total = float(power.sum())
    integral = (2 * total / HANN_POWER) ** 0.5 * spectrum.seconds / (2 * np.pi * spectrum.samples)
    return Velocity(rms * MM_PER_S2 * integral, power / (total or 1), first, spectrum.seconds)
