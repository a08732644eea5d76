"""Each kernel against its plain definition, at sizes that do and do not fill its vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft

from agent.diagnosis.kernels.envelopes import Pieces, band_powers, compress, highest_lines, shrink
from agent.diagnosis.kernels.fourier import fast_length_from, fast_length_within
from agent.diagnosis.kernels.medians import medians, over_floor
from agent.diagnosis.kernels.peaks import find_peaks, find_tops, row_strengths
from agent.diagnosis.kernels.samples import shape_of, survey
from agent.diagnosis.kernels.spectra import centred_spectra, hann_power, spectrum_of, summed_spectra

LENGTHS = [
    *sorted({fft.next_fast_len(length, real=True) for length in range(40, 700)}),
    7 * 45,
    11 * 13 * 40,
    37 * 54,
    3125,
    6561,
    9216,
    36000,
]


@pytest.fixture(scope="module", autouse=True)
def compiled():
    survey(noise(20))


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def powers(*shape, seed=0):
    return np.square(noise(*shape, seed=seed))


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=2e-6 * np.abs(expected).max(initial=0))


@given(st.integers(1, 2**26))
def test_fast_lengths(length):
    assert fast_length_from(length) == fft.next_fast_len(length, real=True)
    assert fast_length_within(length) == fft.prev_fast_len(length, real=True)


def test_spectra_of_every_length():
    for length in LENGTHS:
        signal, window = noise(length + 3), powers(length)
        expected = fft.rfft(signal[:length] * window.astype(float))
        bins, power = spectrum_of(signal, window)
        assert_close(bins, expected)
        assert_close(power, np.abs(expected) ** 2)
        assert_close(hann_power(bins), np.abs(np.convolve(expected, [-0.25, 0.5, -0.25], "valid")) ** 2)

        rows = 5 + noise(3, length)
        centred = rows - np.average(rows, axis=1, weights=window.astype(float))[:, None]
        bins = length // 3
        assert_close(centred_spectra(rows, window, bins=bins), np.abs(fft.rfft(centred * window)[:, :bins]) ** 2)


def test_segments_overlap_by_half_and_add_up_in_groups():
    signal, window = noise(1700), powers(256)
    segments = np.lib.stride_tricks.sliding_window_view(signal, 256)[::128]
    expected = np.abs(fft.rfft(segments * window)).reshape(4, 3, -1) ** 2
    assert_close(summed_spectra(signal, window, groups=4, segments=3), expected.sum(axis=1))


def test_envelopes_of_every_length():
    for length in LENGTHS:
        bins, prominence = noise(2 * length + 20).view(np.complex64), powers(length + 10)
        power, bands = np.abs(bins) ** 2, [range(3, 3 + length), range(10, 18), range(7, 7 + length // 3)]
        flat = bins * np.sqrt(np.minimum(prominence, 2) / power)
        expected = [np.abs(fft.ifft(flat[band], length)) ** 2 for band in bands]
        for found, wanted in zip(
            band_powers(bins, power, prominence, bands, loudest=2, length=length), expected, strict=True
        ):
            assert_close(found, wanted)


@given(st.integers(1, 130), st.integers(1, 19), st.sampled_from([1, 4, 10**6]), st.sampled_from([1e-30, 1, 1e30]))
def test_medians_are_exact_though_many_numbers_are_equal(length, runs, levels, gain):
    rows = np.floor(powers(2, 5 + runs * length) * levels) * np.float32(gain)
    expected = np.median(rows[:, 2:-3].reshape(2, runs, length), axis=2)
    assert np.array_equal(medians(rows, runs=runs, length=length, start=2), expected)


@given(st.integers(1, 130), st.integers(0, 300))
def test_the_floor_is_a_line_through_the_medians(width, more):
    power, runs = powers(2, width + more), (width + more) // width
    means = np.median(power[:, : runs * width].reshape(2, runs, width), axis=2) / np.log(2)
    middles = width * np.arange(1, runs + 1) - width // 2
    floor = [np.interp(np.arange(width + more), middles, row) for row in means]
    np.testing.assert_allclose(over_floor(power, width=width), power / floor, rtol=1e-3)


@given(st.integers(1, 8), st.integers(8, 90), st.integers(1, 3))
def test_compressing(number, length, step):
    rows = powers(3, number * length + 11) ** 3
    split = rows[:, 4:-7].reshape(3, number, length).copy()
    usual = np.median(split[..., ::step], axis=2)
    expected = np.log1p(rows / (8 * np.median(usual, axis=1))[:, None])
    found = compress(rows, Pieces(number, 4, length, step), knee=8, spike=0.85)
    assert_close(rows, expected)
    assert_close(found[:3], (usual, split.mean(axis=2), np.square(split).mean(axis=2)))
    assert_close(found.spikes, (rows > 0.85).mean(axis=1))


@given(st.integers(8, 50), st.integers(1, 7))
def test_shrinking(length, step):
    rows, into = powers(2, length * step), np.empty((2, length), np.float32)
    shrink(rows, into, floor=0.5)
    assert_close(into, np.maximum(rows - 0.5, 0).reshape(2, length, step).sum(axis=2))


@given(st.integers(10, 60), st.lists(st.integers(0, 70), min_size=1, max_size=5))
def test_the_highest_lines(bins, ends):
    ratios = powers(len(ends), bins)
    gathered = np.array([np.pad(np.convolve(row, [0.5, 1, 0.5], "valid"), 1) for row in ratios])
    assert_close(highest_lines(ratios, ends), (gathered * (np.arange(bins) < np.c_[ends])).max(axis=0))


@given(st.integers(9, 3000), st.sampled_from([1e-19, 1, 1e13]), st.sampled_from([0, 1000]))
def test_the_shape_at_any_gain_and_offset(count, gain, offset):
    samples = (np.rint(4 * noise(count)) + offset) * np.float32(gain)
    found, centred = survey(samples), samples - samples.mean(dtype=float)
    assert (found.low, found.high) == (samples.min(), samples.max())
    assert found.repeats == pytest.approx(np.mean(np.diff(samples) == 0))
    expected = centred / centred.std()
    shape = shape_of(samples, found)
    np.testing.assert_allclose(shape.samples, expected, atol=1e-4)
    assert shape[1:] == pytest.approx((centred.std(), np.abs(expected).max(), np.mean(expected**4)), rel=1e-4, abs=0)


@given(st.lists(st.integers(0, 6), max_size=40))
def test_peaks_and_tops_with_level_stretches(heights):
    db = np.float32(heights)
    at = np.array([n for n in range(1, len(db) - 1) if max(db[n - 1], 2) < db[n] >= db[n + 1]], int)
    places = [n + (db[n + 1] - db[n - 1]) / (4 * db[n] - 2 * db[n - 1] - 2 * db[n + 1]) for n in at]
    assert_close(find_peaks(db, above=2), (places, db[at]))
    tops = [n for n in range(len(db)) if db[n] > 2 and db.take(range(n - 3, n + 4), mode="clip").argmax() == 3]
    assert find_tops(db, above=2, reach=3).tolist() == tops


def test_row_strengths():
    db, counts = 10 * powers(50), 2 + powers(20)
    lines = np.minimum(np.outer(np.arange(4, 24), [1, 2, 3, 4]), 50).astype(np.int32)
    heights = np.append(db, 0)[lines]
    expected = np.minimum(heights, heights[:, :1] + 6).sum(axis=1) / counts
    assert_close(row_strengths(db, lines, counts, over_first_db=6), expected)


@pytest.mark.parametrize(
    "call",
    [
        lambda: spectrum_of(noise(50), powers(64)),
        lambda: spectrum_of(noise(94), powers(94)),
        lambda: medians(powers(1, 20), runs=3, length=7),
        lambda: over_floor(powers(5), width=6),
        lambda: band_powers(np.zeros(50, np.complex64), powers(50), powers(50), [range(30, 60)], loudest=1, length=64),
        lambda: compress(powers(1, 30), Pieces(2, 0, 16, 1), knee=1, spike=1),
    ],
)
def test_sizes_that_do_not_fit_are_refused(call):
    with pytest.raises(ValueError, match=r"outside|prime|fewer"):
        call()
