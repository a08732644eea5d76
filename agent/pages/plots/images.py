"""The two TFCF images of a moment of signal, as PNGs to embed in a page."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from agent.pages.plots.chart import Scale, span_axis
from models.inference.cpu.tfcf import fast_tfcf
from models.resampling import resample

_WINDOW = 800
_HIGHEST_RATE = 12800.0  # any faster, and a window would hold too few impacts to show their rhythm
_RANGE_DB = 40
_SHADES = 16
_COLOURS = np.array([(255, 255, 255), (158, 202, 225), (43, 108, 176), (8, 20, 50)])  # faint to strong
_TITLES = ("Tones (MSST)", "Impacts (TMSST)")


@dataclass(frozen=True)
class Heatmap:
    title: str
    unit: str
    x: Scale
    y: Scale
    url: str


def tfcf_pictures(samples: np.ndarray, *, rate: float) -> list[Heatmap]:
    """Of the window around the largest sample, if the samples fill one."""
    if rate > _HIGHEST_RATE:
        samples, rate = resample(samples, rate=rate, target=_HIGHEST_RATE), _HIGHEST_RATE
    if len(samples) < _WINDOW:
        return []
    start = int(np.clip(np.abs(samples - samples.mean()).argmax() - _WINDOW // 2, 0, len(samples) - _WINDOW))
    images = fast_tfcf(samples[None, start : start + _WINDOW])[0]
    x, y = span_axis(0, 1000 * _WINDOW / rate, unit="ms"), span_axis(0, rate / 2000)
    return [Heatmap(title, "kHz", x, y, _png(image)) for title, image in zip(_TITLES, images, strict=True)]


def _png(image: np.ndarray) -> str:
    """(bins, instants) in [0, 1] to a data URL, at half size. Ridges are one cell wide, so the maximum is kept."""
    pooled = np.maximum.reduce([image[row::2, column::2] for row, column in np.ndindex(2, 2)])
    strength = 1 + 20 * np.log10(pooled[::-1] + 1e-9) / _RANGE_DB
    picture = Image.fromarray(np.rint(strength.clip(0, 1) * (_SHADES - 1)).astype(np.uint8))
    stops = np.linspace(0, len(_COLOURS) - 1, _SHADES)
    palette = np.stack([np.interp(stops, range(len(_COLOURS)), channel) for channel in _COLOURS.T], axis=1)
    picture.putpalette(palette.astype(np.uint8).tobytes())
    file = io.BytesIO()
    picture.save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
