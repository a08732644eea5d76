"""What the verdicts are compared with: a plain envelope rule, and the network on its own.

The rule shares no signal processing with the core, so that it stays the same yardstick while the core changes.
"""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import fft

from agent.diagnosis.bearings import Bearing, parse_bearings
from agent.diagnosis.verdict import Part, Status
from agent.recordings.recording import Recording
from models.resampling import resample

if TYPE_CHECKING:
    from models.inference import Classifier

_BANDS = ((0, 1), (0.03, 0.12), (0.12, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1))  # shares of the spectrum
_LOOK_SECONDS = 3.0
_FLOOR_BINS = 64
_CLIP = 4.0  # times the noise: the most that a tone keeps in the whitened spectrum
_SLIPS = np.linspace(0.975, 1.025, 51)
_ALARM_DB = 15.0  # the mean height of a row's first harmonics
_SEARCHED_ORDERS = np.geomspace(2.3, 12, 4000)
_SHAFT_HZ = np.geomspace(8, 64, 2000)
_SPEED_ERRORS = np.linspace(0.92, 1.08, 321)
_APART = 0.01  # how far, as a share of its rate, a row must be from the harmonics of the shaft and the mains
_HIGHEST_OUTER_RACE = 3.75  # orders, in a ball bearing


class Spectra(NamedTuple):
    """In decibels over the noise."""

    raw: np.ndarray  # (bins,)
    envelopes: np.ndarray  # (bands, bins)
    seconds: float


def plain_rule(recording: Recording) -> Status:
    """Alarm on the highest row of lines in a whitened envelope spectrum: at a part's rate, if those are known."""
    signal, entry = recording.read()[0], recording.entry
    if len(signal) < 4 * _FLOOR_BINS:
        return Status()
    spectra = _spectra(signal, rate=recording.rate)
    known = [bearing for bearing in parse_bearings(entry.bearing) if isinstance(bearing, Bearing)]
    if entry.rpm and known:
        return _at_known_rates(spectra, known[0].orders, shaft_hz=entry.rpm / 60)
    speeds = entry.rpm / 60 * _SPEED_ERRORS if entry.rpm else _SHAFT_HZ
    heights = _rows(spectra.raw, speeds * spectra.seconds, harmonics=8)
    return _at_any_rate(spectra, shaft_hz=speeds[heights.argmax()])


def network_alone(recording: Recording, classifier: "Classifier") -> Status:
    """What most windows are called, familiar or not."""
    card = classifier.model.card
    signal = resample(recording.read()[0], rate=recording.rate, target=card.rate, lowpass=card.lowpass)
    windows = signal[: len(signal) // card.window * card.window].reshape(-1, card.window)
    if not len(windows):
        return Status()
    labels = (card.labels[index] for index in classifier.classify(windows)[0].argmax(axis=1))
    return Counter(Status(label.state, label.fault) for label in labels).most_common(1)[0][0]


def _at_known_rates(spectra: Spectra, orders: dict[Part, float], *, shaft_hz: float) -> Status:
    bins = np.outer(list(orders.values()), _SLIPS) * shaft_hz * spectra.seconds
    heights = _rows(spectra.envelopes, bins, harmonics=3).max(axis=(0, 2))
    return Status("fault", list(orders)[heights.argmax()]) if heights.max() > _ALARM_DB else Status("healthy")


def _at_any_rate(spectra: Spectra, *, shaft_hz: float) -> Status:
    """A row counts if it is no harmonic of the shaft, of the mains, or of a row two or three times slower."""
    hz = _SEARCHED_ORDERS * shaft_hz
    own, half, third = (_rows(spectra.envelopes, hz * spectra.seconds / slower, harmonics=4) for slower in (1, 2, 3))
    apart = np.all([np.abs(hz - np.rint(hz / base) * base) > _APART * hz for base in (shaft_hz, 50, 60)], axis=0)
    heights = np.where(apart & (own > np.maximum(half, third)), own, 0).max(axis=0)
    if heights.max() <= _ALARM_DB:
        return Status("healthy")
    order = _SEARCHED_ORDERS[heights.argmax()]
    return Status("fault", "outer_race") if order < _HIGHEST_OUTER_RACE else Status("anomalous")


def _rows(decibels: np.ndarray, bins: np.ndarray, *, harmonics: int) -> np.ndarray:
    """The mean height of the first harmonics of each of `bins`, in each spectrum."""
    places = np.rint(bins[..., None] * np.arange(1, harmonics + 1)).astype(int)
    return decibels.take(places, axis=-1, mode="clip").mean(axis=-1)


def _spectra(signal: np.ndarray, *, rate: float) -> Spectra:
    """The mean over whole looks."""
    length = fft.prev_fast_len(min(round(_LOOK_SECONDS * rate), len(signal)))
    looks = signal[: len(signal) // length * length].reshape(-1, length)
    spectrum = fft.rfft(looks - looks.mean(axis=1, keepdims=True))
    power, bins = np.abs(spectrum) ** 2, spectrum.shape[1]
    floor = _floor(power)
    flat = spectrum / np.sqrt(np.maximum(floor, power / _CLIP))
    envelopes = np.abs([fft.ifft(flat[:, int(low * bins) : int(high * bins)], length // 2) for low, high in _BANDS])
    lines = np.abs(fft.rfft(envelopes - envelopes.mean(axis=-1, keepdims=True))) ** 2
    raw_db = 10 * np.log10(1 + power / floor).mean(axis=0)
    envelopes_db = 10 * np.log10(1 + lines / _floor(lines)).mean(axis=1)
    return Spectra(raw_db, envelopes_db, length / rate)


def _floor(power: np.ndarray) -> np.ndarray:
    """The median of each block of bins, along the last axis."""
    *rows, bins = power.shape
    blocks = power[..., : bins - bins % _FLOOR_BINS].reshape(*rows, -1, _FLOOR_BINS)
    medians = np.sort(blocks)[..., _FLOOR_BINS // 2]
    return medians.take(np.arange(bins) // _FLOOR_BINS, axis=-1, mode="clip") + np.float32(1e-20)
