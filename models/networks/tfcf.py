"""Time-frequency compression fusion: a signal's STFT squeezed along frequency (MSST) and along time (TMSST).

Equation numbers are those of the TFCF and RTFANet paper. A signal is (..., N); a plane is (..., N/2 bins, N instants).
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from models.card import TFCF, Image, TfcfSettings


@dataclass(frozen=True)
class Stft:
    """Coefficients with their phase referred to the frame's centre, and the bin and instant at which each points."""

    coefficients: Tensor
    bins: Tensor
    instants: Tensor


def tfcf(signal: Tensor, settings: TfcfSettings = TFCF, *, images: tuple[Image, ...] = ("msst", "tmsst")) -> Tensor:
    """(..., N) to (..., images, N/2, N): the magnitude of each transform, scaled to [0, 1] (eq. 13)."""
    plane = stft(signal, settings)
    scaled = {}
    for image in set(images):
        squeeze = {"msst": msst, "tmsst": tmsst}.get(image)
        coefficients = squeeze(plane, iterations=settings.iterations) if squeeze else plane.coefficients
        magnitude = coefficients.abs()
        low, high = magnitude.amin((-2, -1), keepdim=True), magnitude.amax((-2, -1), keepdim=True)
        scaled[image] = (magnitude - low) / (high - low).clamp_min(1e-30)
    return torch.stack([scaled[image] for image in images], dim=-3)


def stft(signal: Tensor, settings: TfcfSettings = TFCF) -> Stft:
    """The STFT with a Gaussian of an odd number of samples at hop 1, with its estimates of eq. 1 and 5."""
    length, frame = signal.shape[-1], settings.frame
    half = frame // 2
    offsets, gaussian = _gaussian(settings, signal)
    instants = torch.arange(length, device=signal.device)
    bins = instants[: length // 2, None]
    frames = F.pad(signal, (half, half)).unfold(-1, frame, 1) * gaussian
    to_centre = _turn(bins * half, signal)
    plain = torch.fft.rfft(frames, length)[..., : length // 2].mT * to_centre
    ramped = torch.fft.rfft(frames * offsets, length)[..., : length // 2].mT * to_centre

    # A Gaussian's derivative is a ramp times itself, so one ratio holds both the delay and the frequency.
    magnitude = plain.abs()
    audible = magnitude > settings.silence * magnitude.amax((-2, -1), keepdim=True)
    ratio = torch.where(audible, ramped / plain, 0)
    frequency = bins + ratio.imag * length / settings.width**2
    delay = instants + ratio.real
    return Stft(plain, frequency.round().clamp(0, length // 2 - 1).long(), delay.round().clamp(0, length - 1).long())


def msst(plane: Stft, *, iterations: int = 6) -> Tensor:
    """The multisynchrosqueezing transform (eq. 7), complex."""
    return _squeeze(plane.coefficients, plane.bins, dim=-2, iterations=iterations)


def tmsst(plane: Stft, *, iterations: int = 6) -> Tensor:
    """The time-reassigned multisynchrosqueezing transform (eq. 4), complex, its phase referred to time zero."""
    bins, length = plane.coefficients.shape[-2:]
    instants = torch.arange(length, device=plane.instants.device)
    absolute = plane.coefficients * _turn(-instants[:bins, None] * instants, plane.coefficients.real)
    return _squeeze(absolute, plane.instants, dim=-1, iterations=iterations)


def inverse_msst(squeezed: Tensor) -> Tensor:
    """The signal, from a sum over frequency (eq. 9). One-sided, so it holds away from 0 Hz and Nyquist."""
    return 2 * squeezed.real.sum(-2) / squeezed.shape[-1]


def inverse_tmsst(squeezed: Tensor, settings: TfcfSettings = TFCF) -> Tensor:
    """The signal, from a sum over time (eq. 8). Fewer frames cover its ends, so G(0) is taken for each sample."""
    weighted = torch.fft.irfft(squeezed.sum(-1), squeezed.shape[-1])
    _, gaussian = _gaussian(settings, weighted)
    half = settings.frame // 2
    covered = F.pad(torch.ones_like(weighted), (half, half)).unfold(-1, settings.frame, 1)
    return weighted / (covered @ gaussian)


def _squeeze(coefficients: Tensor, estimate: Tensor, *, dim: int, iterations: int) -> Tensor:
    target = estimate
    for _ in range(iterations - 1):
        target = estimate.gather(dim, target)
    real, imaginary = (
        torch.zeros_like(part).scatter_add_(dim, target, part) for part in (coefficients.real, coefficients.imag)
    )
    return torch.complex(real, imaginary)


def _gaussian(settings: TfcfSettings, like: Tensor) -> tuple[Tensor, Tensor]:
    offsets = torch.arange(settings.frame, dtype=like.dtype, device=like.device) - settings.frame // 2
    return offsets, torch.exp(-math.pi * (offsets / settings.width) ** 2)


def _turn(steps: Tensor, like: Tensor) -> Tensor:
    """exp(2 pi j steps / N), reduced in integers so that no precision is lost."""
    length = like.shape[-1]
    angles = torch.arange(length, dtype=like.dtype, device=like.device) * (2 * math.pi / length)
    return torch.polar(torch.ones_like(angles), angles)[steps % length]
