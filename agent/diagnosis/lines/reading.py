"""Reads a look's defect lines, or says why they cannot be read."""

from dataclasses import dataclass

import numpy as np

from agent.diagnosis.bearings import Bearing
from agent.diagnosis.lines.combs import HARMONICS, Rotation
from agent.diagnosis.lines.echo import find_echo
from agent.diagnosis.lines.envelope import demodulate, envelope_power, line_prominence, tonal_prominence
from agent.diagnosis.lines.parts import find_lines, settle_claims, strongest
from agent.diagnosis.lines.shaft import SPEED_DOUBT, follow_shaft, refine_speed, speed_curve
from agent.diagnosis.look import Look
from agent.diagnosis.parameters import DEFAULTS
from agent.diagnosis.signals.spectrum import Spectrum, decibels, take_spectrum
from agent.diagnosis.verdict import LinesEvidence, Part

_FEWEST_TURNS = 12
_BANDWIDTH = 5  # times the fastest defect rate; with less, no band can hold a few of its harmonics
_RATE_TO_RULE_OUT = 5000.0  # impacts ring at kilohertz, so a slower sensor may well miss them
_STEADY = 0.003  # a speed that varies by less needs no order tracking
_SLOWEST = 0.25  # of a look's top speed; below it the machine is starting or stopping
_CURVE_POINTS = 512
_COMES_AND_GOES_DB = 2.5  # of impulsiveness in a look's spikiest piece
_PLAIN_HZ = 600.0  # how much of the envelope spectrum is shown when no defect rate is known
_PICTURE_POINTS = 1000


@dataclass(frozen=True)
class LineReading:
    """`picture` is the envelope spectrum in decibels over its noise, in even steps up to `picture_hz`."""

    evidence: LinesEvidence
    impulsiveness_db: float
    picture: np.ndarray
    picture_hz: float


def read_lines(look: Look, spectrum: Spectrum, bearing: Bearing | None) -> LineReading:
    if bearing is None or look.speeds is None:
        missing = ["the shaft speed (rpm)"] * (look.speeds is None) + ["the bearing"] * (bearing is None)
        return _abstain(f"defect lines need {' and '.join(missing)}", spectrum, rate=look.rate)
    orders = bearing.orders
    if obstacle := _obstacle(look, rpm=look.speeds[:, 1], orders=orders):
        return _abstain(obstacle, spectrum, rate=look.rate)

    rpm, steady = float(look.speeds[:, 1].mean()), True
    if np.ptp(look.speeds[:, 1]) > _STEADY * rpm:
        curve = speed_curve(look.speeds, at=np.linspace(0, spectrum.samples, _CURVE_POINTS))
        rpm = float(curve.mean())
        if not (steady := bool(np.ptp(curve) <= _STEADY * rpm)):
            spectrum = take_spectrum(follow_shaft(spectrum, curve=curve), rate=look.rate)

    stated, seconds = rpm / 60 * spectrum.seconds, spectrum.seconds
    bins = round((len(HARMONICS) * max(orders.values()) * (1 + SPEED_DOUBT) + 2) * stated)
    envelopes = demodulate(spectrum, bins=bins)
    spectra = envelope_power(envelopes.power, bins=bins)
    prominence = line_prominence(spectra, widths=envelopes.widths, turns=stated)
    rotation = Rotation(stated, refine_speed(prominence, spectrum, turns=stated), seconds, steady)
    tonal = tonal_prominence(spectrum, bins=bins)
    tonal[:, : round(stated)] = 0  # tones at the cage's rate come from whatever it carries
    prominence = np.vstack([prominence, tonal])
    lines, rotation = find_lines(prominence, orders=orders, rotation=rotation)
    echo = None
    if envelopes.spikiest_db >= _COMES_AND_GOES_DB:
        echo = find_echo(spectra[0], prominence[0], orders=orders, turns=rotation.turns, seconds=seconds)
    lines = settle_claims(lines, echo=echo, rotation=rotation)

    if look.rate < _RATE_TO_RULE_OUT and strongest(lines).strength_db < DEFAULTS.line_db:
        obstacle = f"defect lines need a sample rate of {_RATE_TO_RULE_OUT:.0f} Hz to rule damage out"
    evidence = LinesEvidence(obstacle, rotation.turns / seconds * 60, tuple(lines.values()))
    return LineReading(evidence, envelopes.impulsiveness_db, *_picture(prominence, seconds))


def _obstacle(look: Look, *, rpm: np.ndarray, orders: dict[Part, float]) -> str | None:
    shaft_hz = rpm.mean() / 60
    if (turns := shaft_hz * len(look.samples) / look.rate) < _FEWEST_TURNS:
        return f"defect lines need {_FEWEST_TURNS} revolutions in one unbroken signal, not {turns:.1f}"
    if look.rate < (needed := 2 * _BANDWIDTH * max(orders.values()) * shaft_hz):
        return f"defect lines need a sample rate of {needed:.0f} Hz at this speed, not {look.rate:.0f} Hz"
    if rpm.min() < _SLOWEST * rpm.max():
        return "defect lines need a steadier speed than that of a start or a stop"
    return None


def _abstain(why: str, spectrum: Spectrum, *, rate: float) -> LineReading:
    """The baseline still needs the impulsiveness, and a person can still read the envelope spectrum."""
    bins = max(round(min(_PLAIN_HZ, rate / 8) * spectrum.seconds), 16)
    envelopes = demodulate(spectrum, bins=bins)
    prominence = line_prominence(envelope_power(envelopes.power[:1], bins=bins), widths=envelopes.widths[:1], turns=0)
    return LineReading(LinesEvidence(why), envelopes.impulsiveness_db, *_picture(prominence, spectrum.seconds))


def _picture(prominence: np.ndarray, seconds: float) -> tuple[np.ndarray, float]:
    heights = prominence[:, :-1].max(axis=0)  # the last bin has no neighbour to gather from
    step = -(-len(heights) // _PICTURE_POINTS)
    peaks = np.maximum.reduceat(heights, np.arange(0, len(heights), step))
    return decibels(1 + peaks).astype(np.float16), len(peaks) * step / seconds
