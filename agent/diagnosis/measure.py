"""All the signal processing of one look. Pure, so that looks can be measured side by side and in any order."""

from dataclasses import dataclass, replace

import numpy as np

from agent.diagnosis.lines.reading import LineReading, read_lines
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.signals.flaws import Flaw, find_flaw, loop_length
from agent.diagnosis.signals.levels import band_levels, overall_levels, segment_length
from agent.diagnosis.signals.spectrum import take_spectrum
from agent.diagnosis.signals.tones import find_tones
from agent.diagnosis.verdict import Levels

SHORTEST_LOOK = 256  # samples


@dataclass(frozen=True)
class Vibration:
    """What a sound signal shows. Levels are in decibels of the look's unit."""

    kind: str  # looks of different kinds cannot be compared
    rate: float
    bands_db: np.ndarray
    low_db: float  # the lowest band with its tones, which follows speed and load
    level_db: float  # the RMS, knocks aside
    tones_hz: np.ndarray
    lines: LineReading


@dataclass(frozen=True)
class Features:
    """`vibration` is null where the look is too short, or too flawed, to show any."""

    age: float
    seconds: float
    rpm: float | None  # as the frames state it
    levels: Levels | None = None
    flaw: Flaw | None = None
    vibration: Vibration | None = None


def measure(look: Look, machine: Machine) -> Features:
    seconds = len(look.samples) / look.rate
    rpm = None if look.speeds is None else float(look.speeds[:, 1].mean())
    if len(look.samples) < SHORTEST_LOOK:
        return Features(look.age, seconds, rpm)
    flaw = find_flaw(look)
    if flaw == "garbled":
        return Features(look.age, seconds, rpm, flaw=flaw)

    centred = look.samples - np.float32(look.samples.mean(dtype=np.float64))
    peak = float(max(centred.max(), -centred.min()))
    shape = centred / np.float32(peak or 1)  # in two steps, since squares of tiny or huge samples leave float32
    relative = float(np.sqrt(shape @ shape / len(shape)))
    shape /= np.float32(relative or 1)
    spectrum = take_spectrum(shape, rate=look.rate)
    levels = overall_levels(look, shape, spectrum, rms=peak * relative, rpm=rpm, iso=machine.iso_class)
    if flaw not in (None, "saturated"):
        return Features(look.age, seconds, rpm, levels, flaw)

    gain_db = 20 * float(np.log10(levels.rms))
    bands_db, low_db, level_db = band_levels(shape)
    kind = f"{look.unit} at {look.rate:.2g} Hz in {segment_length(len(shape))}s"
    if loop := loop_length(look.samples, shortest=SHORTEST_LOOK):  # repetition would turn plain noise into lines
        look, spectrum = replace(look, samples=look.samples[:loop]), take_spectrum(shape[:loop], rate=look.rate)
    tones, lines = find_tones(spectrum), read_lines(look, spectrum, machine.bearing)
    vibration = Vibration(kind, look.rate, bands_db + gain_db, low_db + gain_db, level_db + gain_db, tones, lines)
    return Features(look.age, seconds, rpm, levels, flaw, vibration)
