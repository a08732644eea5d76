from itertools import pairwise

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from models.card import TfcfSettings
from models.networks.tfcf import inverse_msst, inverse_tmsst, msst, stft, tfcf, tmsst

TIME = torch.arange(800) / 800


def cells(plane):
    """How many cells hold 99% of the magnitude: fewer is more concentrated."""
    running = plane.abs().flatten().sort(descending=True).values.cumsum(0)
    return int((running < 0.99 * running[-1]).sum())


def test_each_image_is_400_by_800_and_spans_zero_to_one():
    images = tfcf(torch.randn(2, 800, generator=torch.Generator().manual_seed(0)) * torch.tensor([[1], [1e-3]]))
    assert images.shape == (2, 2, 400, 800)
    assert images.amin((2, 3)).tolist() == [[0, 0], [0, 0]]
    assert images.amax((2, 3)).tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("hz", [40, 123, 350])
def test_a_tone_lands_on_its_frequency(hz):
    rows = msst(stft(torch.cos(2 * torch.pi * hz * TIME)))[:, 50:-50].abs().sum(1)
    assert rows[hz] > 0.99 * rows.sum()


@pytest.mark.parametrize("instant", [0, 317, 799])
def test_an_impulse_lands_on_its_time(instant):
    columns = tmsst(stft(torch.eye(800)[instant])).abs().sum(0)
    assert columns[instant] > 0.999 * columns.sum()


@pytest.mark.parametrize("squeeze", [msst, tmsst])
def test_concentration_grows_with_iterations_on_the_papers_signal(squeeze):
    time = torch.arange(1000) / 1000
    plane = stft(torch.cos(2 * torch.pi * 250 * time + 150 * torch.cos(2 * torch.pi * time)))
    spreads = [cells(plane.coefficients)] + [cells(squeeze(plane, iterations=n)) for n in (1, 2, 6)]
    assert all(later < earlier for earlier, later in pairwise(spreads))


@settings(max_examples=10)
@given(st.integers(0, 2**16), st.integers(1, 8))
def test_both_inverses_give_the_signal_back(seed, iterations):
    noise = torch.randn(160, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    band = torch.fft.rfft(noise) * (torch.arange(81).sub(40).abs() < 12)
    signal = torch.fft.irfft(band) * torch.hann_window(160, dtype=torch.float64)
    plane = stft(signal, TfcfSettings(frame=41))
    assert torch.allclose(inverse_msst(msst(plane, iterations=iterations)), signal, atol=1e-3)
    assert torch.allclose(inverse_tmsst(tmsst(plane, iterations=iterations), TfcfSettings(frame=41)), signal, atol=1e-3)


def test_silence_gives_black_images():
    assert tfcf(torch.zeros(1, 200), images=("msst", "tmsst", "stft")).eq(0).all()
