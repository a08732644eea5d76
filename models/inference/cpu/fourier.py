"""The Fourier transform of a window whose length is a multiple of 256, by one Cooley-Tukey split."""

import numpy as np

from models.inference.jit.arrays import Array, constant, scratch
from models.inference.jit.trace import target
from models.inference.jit.values import Sums, Value, loop

_RADIX = 16
_TOGETHER = 4  # complex sums: enough to hide the latency of an addition


def fourier(waveform: Array, *, margin: int) -> Array:
    """The unitary Fourier transform as a real and an imaginary row. The signal lies between margins, and so do they."""
    length = waveform.sizes[0] - 2 * margin
    lanes, short = target().lanes, length // _RADIX

    def turns(rows: int, columns: int, period: int, gain: float = 1.0) -> Array:
        table = gain * np.exp(-2j * np.pi * np.outer(range(rows), range(columns)) / period)
        return constant(np.stack([table.real, table.imag], axis=1))

    def times(a: list[Value], b: list[Value]) -> list[Value]:
        return [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]

    inner, outer = turns(short, short, short), turns(_RADIX, _RADIX, _RADIX)
    twiddles = turns(_RADIX, short, length, length**-0.5)
    samples = waveform.part(margin).reshape(short, _RADIX)
    phases, spectrum = scratch(_RADIX, 2, lanes), scratch(2, length + 2 * margin)

    for low in loop(short, lanes):
        for first in loop(_RADIX, _TOGETHER):
            totals = [Sums(2) for _ in range(_TOGETHER)]
            for i in loop(short):
                turn = [inner.vector(i, z, low) for z in (0, 1)]
                for offset, sums in enumerate(totals):
                    sample = samples[i, first + offset]
                    sums.add(sample * part for part in turn)
            for offset, sums in enumerate(totals):
                phase = first + offset
                twiddle = [twiddles.vector(phase, z, low) for z in (0, 1)]
                phases[phase, 0], phases[phase, 1] = times(sums.values, twiddle)
        for first in loop(_RADIX, _TOGETHER):
            totals = [Sums(2) for _ in range(_TOGETHER)]
            for phase in loop(_RADIX):
                real, imaginary = (phases.vector(phase, z) for z in (0, 1))
                for offset, sums in enumerate(totals):
                    cosine, sine = (outer[first + offset, z, phase] for z in (0, 1))
                    sums.add([real * cosine, real * sine])
                    sums.add([imaginary * sine * -1, imaginary * cosine])
            for offset, sums in enumerate(totals):
                at = margin + (first + offset) * short + low
                spectrum[0, at], spectrum[1, at] = sums.values
    return spectrum
