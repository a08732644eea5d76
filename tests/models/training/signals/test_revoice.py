import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks, lfilter

from bearingwatch.teaching.reading import PARTS
from models.card import blank_card
from models.training.signals.clips import Clip
from models.training.signals.revoice import at_other_speeds, revoice, revoiced_batches, whitener

WINDOW = 2048


def struck(*, every, pitch):
    """Impacts `every` so many samples on one resonance, at `pitch` cycles a sample."""
    impacts = (np.arange(8 * WINDOW) % every == 0) + np.random.default_rng(0).normal(0, 0.003, 8 * WINDOW)
    return lfilter([1], [1, -1.9 * np.cos(2 * np.pi * pitch), 0.95**2], impacts).astype(np.float32)


def pitch_of(samples):
    return np.abs(np.fft.rfft(samples)).argmax() / len(samples)


def spacing_of(samples):
    lines = np.abs(np.fft.rfft(np.square(samples) - np.square(samples).mean(), 16 * len(samples)))
    return 16 * len(samples) / find_peaks(lines, height=0.6 * lines.max())[0][0]


@given(st.floats(0.5, 2), st.floats(0.1, 0.4))
def test_the_impacts_take_the_new_speed_and_ring_at_the_lenders_pitch(speed, pitch):
    samples = struck(every=200, pitch=0.2)
    own, new = (whitener(signal, window=WINDOW) for signal in (samples, struck(every=300, pitch=pitch)))
    window = revoice(samples, own=own, new=new, speed=speed, length=WINDOW)
    assert spacing_of(window) == pytest.approx(200 / speed, rel=0.05)
    assert pitch_of(window) == pytest.approx(pitch, abs=0.025)


def test_a_clip_keeps_its_resonance_at_other_speeds():
    others = at_other_speeds(Clip(struck(every=200, pitch=0.2), 1), window=WINDOW)
    assert [spacing_of(other.samples) for other in others] == pytest.approx([400, 283, 141, 100], rel=0.03)
    assert [pitch_of(other.samples) for other in others] == pytest.approx([0.2] * 4, abs=0.01)


@pytest.mark.parametrize(("swapped", "fault_pitches"), [(False, [{2}, {3}]), (True, [{2, 3}, {2, 3}])])
def test_only_faults_swap_their_resonances(swapped, fault_pitches):
    clips = [Clip(struck(every=100, pitch=(label + 1) / 10), label) for label in range(3)]
    batches = revoiced_batches(clips, blank_card("tfrcnn-small", PARTS[:3]), swapped=swapped)
    windows, labels = batches(np.random.default_rng(0), 90)
    pitches = [{round(10 * pitch_of(window)) for window in windows[labels == label]} for label in range(3)]
    assert pitches == [{1}, *fault_pitches]


def test_a_silent_clip_of_one_window_gives_silence():
    batches = revoiced_batches([Clip(np.zeros(512, np.float32), 0)], blank_card("tfrcnn", PARTS[:1]), swapped=True)
    assert not batches(np.random.default_rng(0), 20)[0].any()
