"""TFCF in Triton. `models.networks.tfcf` is its definition.

A cell's fate depends on the loudest cell of its window, so there are two launches with that maximum between them. The
first fuses the framing, both STFTs (as matrix products) and the estimates. The second fuses the iterations, the sums
and the magnitudes. It sums in fixed point, because float atomics would give results that depend on the threads' order.
"""

from functools import cache

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from models.card import TfcfSettings

STFT_TILE = {"BINS": 32, "INSTANTS": 64, "TAPS": 16}
LINES = (8, 2)  # squeezed by one program, for each image
WARPS = 8


def triton_tfcf(signal: Tensor, settings: TfcfSettings) -> Tensor:
    """Float32 signals (n, N) to their MSST and TMSST images (n, 2, N/2, N)."""
    count, length = signal.shape
    bins = length // 2
    cells, loudest = signal.new_empty(count, 4, bins, length), signal.new_zeros(count)
    tiles = triton.cdiv(bins, STFT_TILE["BINS"]) * triton.cdiv(length, STFT_TILE["INSTANTS"])
    waves = _waves(length, settings, signal.device)
    stft[tiles, count](
        signal.contiguous(), waves, cells, loudest, length, settings.frame, settings.width, **STFT_TILE, num_warps=WARPS
    )

    images = signal.new_empty(count, 2, bins, length)
    sums = torch.zeros_like(images, dtype=torch.int64)
    for image, (lines, along) in enumerate([(length, bins), (bins, length)]):
        squeeze[triton.cdiv(lines, LINES[image]), count](
            *(cells, loudest, sums, images, length, image, settings.iterations, settings.silence),
            LINES=LINES[image],
            ALONG=triton.next_power_of_2(along),
            num_warps=WARPS,
        )
    low, high = (extreme[..., None, None] for extreme in images.flatten(2).aminmax(dim=2))
    return images.sub_(low).div_((high - low).clamp_min(1e-30))


@cache
def _waves(length: int, settings: TfcfSettings, device: torch.device) -> Tensor:
    """(4, N/2, frame): the real and imaginary kernels of the STFT, and of the STFT whose window has a ramp."""
    offsets = np.arange(settings.frame) - settings.frame // 2
    gaussian = np.exp(-np.pi * (offsets / settings.width) ** 2)
    plain = gaussian * np.exp(-2j * np.pi * np.outer(range(length // 2), offsets) / length)
    parts = [plain.real, plain.imag, plain.real * offsets, plain.imag * offsets]
    return torch.tensor(np.stack(parts), dtype=torch.float32, device=device)


@triton.jit
def stft(  # type: ignore[no-untyped-def]
    signal, waves, cells, loudest,
    N: tl.constexpr, FRAME: tl.constexpr, WIDTH: tl.constexpr,
    BINS: tl.constexpr, INSTANTS: tl.constexpr, TAPS: tl.constexpr,
):  # fmt: skip
    """Write a tile of `cells`: the real part, the imaginary part, and the shifts in frequency and in time."""
    window, columns = tl.program_id(1).to(tl.int64), tl.cdiv(N, INSTANTS)
    k = tl.program_id(0) // columns * BINS + tl.arange(0, BINS)[:, None]
    t = tl.program_id(0) % columns * INSTANTS + tl.arange(0, INSTANTS)[None, :]
    real = tl.zeros((BINS, INSTANTS), tl.float32)
    imaginary, ramped_real, ramped_imaginary = real, real, real
    for first in range(0, FRAME, TAPS):
        taps = first + tl.arange(0, TAPS)
        sample = t + taps[:, None] - FRAME // 2
        frames = tl.load(signal + window * N + sample, (sample >= 0) & (sample < N), other=0.0)
        wave, known, part = waves + k * FRAME + taps[None, :], (k < N // 2) & (taps[None, :] < FRAME), N // 2 * FRAME
        real = _add_product(real, wave, known, frames)
        imaginary = _add_product(imaginary, wave + part, known, frames)
        ramped_real = _add_product(ramped_real, wave + 2 * part, known, frames)
        ramped_imaginary = _add_product(ramped_imaginary, wave + 3 * part, known, frames)

    inside, plane = (k < N // 2) & (t < N), N // 2 * N
    power = tl.where(inside, real * real + imaginary * imaginary, 0.0)
    inverse, to_bins = 1 / tl.maximum(power, 1e-30), N / (WIDTH * WIDTH)
    cell = cells + window * 4 * plane + k * N + t
    tl.store(cell, real, inside)
    tl.store(cell + plane, imaginary, inside)
    tl.store(cell + 2 * plane, (ramped_imaginary * real - ramped_real * imaginary) * inverse * to_bins, inside)
    tl.store(cell + 3 * plane, (ramped_real * real + ramped_imaginary * imaginary) * inverse, inside)
    tl.atomic_max(loudest + window, tl.max(power))


@triton.jit
def _add_product(total, wave, known, frames):  # type: ignore[no-untyped-def]
    # Three passes through the tensor cores give float32's precision, which the phases of weak cells need.
    return tl.dot(tl.load(wave, known, other=0.0), frames, total, input_precision="tf32x3")


@triton.jit
def squeeze(  # type: ignore[no-untyped-def]
    cells, loudest, sums, images,
    N: tl.constexpr, IMAGE: tl.constexpr, ITERATIONS: tl.constexpr, SILENT: tl.constexpr,
    LINES: tl.constexpr, ALONG: tl.constexpr,
):  # fmt: skip
    """Squeeze whole lines: along frequency for image 0, along time for image 1."""
    window, plane = tl.program_id(1).to(tl.int64), N // 2 * N
    line, along = tl.program_id(0) * LINES + tl.arange(0, LINES)[:, None], tl.arange(0, ALONG)[None, :]
    if IMAGE == 0:
        start, stride, count, inside = line, N, N // 2, (line < N) & (along < N // 2)
    else:
        start, stride, count, inside = line * N, 1, N, (line < N // 2) & (along < N)
    cell, peak = cells + window * 4 * plane + start + along * stride, tl.load(loudest + window)
    real, imaginary = tl.load(cell, inside, other=0.0), tl.load(cell + plane, inside, other=0.0)
    audible = real * real + imaginary * imaginary > SILENT * SILENT * peak
    position = along + tl.load(cell + (2 + IMAGE) * plane, inside & audible, other=0.0)
    target = tl.minimum(tl.maximum(_nearest(position), 0), count - 1)
    # The moves are followed through memory, in the shifts' place: tl.gather on lines this long spills registers.
    moves = cells + (window * 4 + 2 + IMAGE) * plane + start
    tl.debug_barrier()
    tl.store(moves + along * stride, target.to(tl.float32), inside)
    tl.debug_barrier()
    for _ in tl.static_range(ITERATIONS - 1):
        target = tl.load(moves + target * stride, inside, other=0.0).to(tl.int32)
    if IMAGE == 1:
        angle = (line * along % N) * (-6.283185307179586 / N)
        cos, sin = tl.cos(angle), tl.sin(angle)
        real, imaginary = real * cos - imaginary * sin, real * sin + imaginary * cos

    # A whole line of loudest cells still fits 31 bits, so both parts can share one 64-bit addition.
    gain, first = 2.0**30 / (count * tl.maximum(tl.sqrt(peak), 1e-15)), (2 * window + IMAGE) * plane + start
    packed = (_nearest(real * gain).to(tl.int64) << 32) + _nearest(imaginary * gain).to(tl.int64)
    tl.atomic_add(sums + first + target * stride, packed, inside, sem="relaxed")
    tl.debug_barrier()
    packed = tl.load(sums + first + along * stride, inside, other=0, volatile=True)
    low = packed.to(tl.int32)
    real, imaginary = ((packed - low) >> 32).to(tl.float32), low.to(tl.float32)
    tl.store(images + first + along * stride, tl.sqrt(real * real + imaginary * imaginary), inside)


@triton.jit
def _nearest(x):  # type: ignore[no-untyped-def]
    return tl.floor(x + 0.5).to(tl.int32)
