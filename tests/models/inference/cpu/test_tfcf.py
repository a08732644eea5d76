import numpy as np
import pytest
import torch

from models.card import TFCF, TfcfSettings
from models.inference.cpu.tfcf import fast_tfcf, tfcf_kernel
from models.networks.normalise import normalise
from models.networks.tfcf import tfcf
from tests.support.untrained import PROCESSORS, signals


def assert_same_images(found, windows, settings=TFCF):
    """A cell whose estimate lies halfway between two places may go to either, so a few pixels may differ."""
    expected = tfcf(normalise(torch.from_numpy(windows)), settings).numpy()
    assert found.shape == expected.shape
    assert (np.abs(found - expected) > 1e-3).mean() < 2e-4


def test_the_papers_size_gives_the_definitions_images():
    windows = signals(2, 800)
    assert_same_images(fast_tfcf(windows), windows)


@pytest.mark.parametrize(("length", "frame", "iterations"), [(96, 31, 1), (160, 41, 2), (128, 101, 5), (224, 23, 10)])
def test_other_sizes_give_the_definitions_images(length, frame, iterations):
    windows = signals(8, length)
    settings = TfcfSettings(frame, iterations)
    assert_same_images(fast_tfcf(windows, settings), windows, settings)


def test_another_gaussian_and_silence_give_the_definitions_images():
    windows, settings = signals(8, 160), TfcfSettings(41, gaussian_width=0.2, silence=0.05)
    assert_same_images(fast_tfcf(windows, settings), windows, settings)


@pytest.mark.parametrize("processor", PROCESSORS.values(), ids=PROCESSORS)
def test_every_processor_gives_the_definitions_images(processor):
    windows = signals(8, 160)
    assert_same_images(tfcf_kernel(160, TfcfSettings(41), processor)(windows)[0], windows, TfcfSettings(41))


def test_a_tone_lands_on_its_bin_and_an_impulse_on_its_instant():
    instants = np.arange(800)
    tone, impulse = fast_tfcf(np.float32([np.cos(2 * np.pi * 123 * instants / 800), instants == 321]))
    assert set(tone[0, :, 60:-60].argmax(axis=0)) == {123}
    assert set(impulse[1, 40:].argmax(axis=1)) == {321}


def test_a_flat_window_gives_black_images():
    assert not fast_tfcf(np.full((1, 800), 3.3, np.float32)).any()


def test_a_length_that_does_not_fill_vectors_is_refused():
    with pytest.raises(ValueError, match="multiple of 32"):
        fast_tfcf(signals(1, 100))
