"""Find out, when a model is made, whether it may run in 8 bits, and which of those results to do again in float32."""

from dataclasses import replace

import numpy as np

from models.card import TfrcnnSizes
from models.file import Model
from models.inference.cpu.runner import CLOSE_CALL, lead
from models.inference.cpu.tfrcnn import WINDOW_MULTIPLE, tfrcnn_kernel
from models.inference.jit.host import host

_FEWEST_WINDOWS, _MOST_WINDOWS = 100, 600
_ERROR_QUANTILE = 0.995  # a class changes only where a still larger error also meets a lead smaller than itself
_MOST_CLOSE_CALLS = 0.3  # beyond this share, doing them twice costs most of what 8 bits save
_LARGEST_DRIFT = 0.05  # of the embeddings, relative to how far they lie from their mean


def prepare_fast_paths(model: Model, calibration_windows: np.ndarray) -> Model:
    """Run a TFRCNN both ways on raw windows (n, window). Unless 8 bits prove close enough, it will run in float32."""
    model = replace(model, fast_paths={})
    sizes = model.card.sizes
    if not isinstance(sizes, TfrcnnSizes) or model.card.window % WINDOW_MULTIPLE or not host().multiplies_bytes:
        return model
    if len(calibration_windows) < _FEWEST_WINDOWS or len(model.card.labels) < 2:
        return model
    rng = np.random.default_rng(0)
    known = rng.permutation(calibration_windows)[:_MOST_WINDOWS]
    count = len(known)
    windows = np.concatenate([known, _estrange(known, rng)])
    logits, embeddings = tfrcnn_kernel(model, sizes, quantised=False)(windows)
    quick_logits, quick_embeddings = tfrcnn_kernel(model, sizes, quantised=True)(windows)

    errors = np.ptp(quick_logits - logits, axis=1)
    close_call = max(np.quantile(part, _ERROR_QUANTILE) for part in (errors[:count], errors[count:]))
    drift = np.linalg.norm((quick_embeddings - embeddings)[:count])
    spread = np.linalg.norm(embeddings[:count] - embeddings[:count].mean(axis=0))
    close_share = (lead(logits[:count]) < close_call).mean()
    if close_share <= _MOST_CLOSE_CALLS and drift <= _LARGEST_DRIFT * spread:
        return replace(model, fast_paths={CLOSE_CALL: np.array([close_call], np.float32)})
    return model


def _estrange(windows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mix windows and colour them at random: rounding matters most between classes, and on unknown machines."""
    spectra = np.fft.rfft(windows.astype(np.float64))
    spectra[:, 0] = 0
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-100
    ripples = np.cos(np.outer(range(1, 7), np.linspace(0, np.pi, spectra.shape[1])))
    colours = np.exp(0.5 * rng.standard_normal((len(windows), len(ripples))) @ ripples)
    mixed = spectra + rng.random((len(windows), 1)) * rng.permutation(spectra)
    return np.fft.irfft(mixed * colours)
