"""A frame to a Kafka record: the inverse of `decode`."""

from typing import Literal

import msgspec
import numpy as np

from agent.core.frames.frame import Frame

Encoding = Literal["json", "float32", "int16"]

# For each of float32's exponents, a power of ten that makes the gap between neighbouring floats at least 2.
_GAPS = 2.0 ** (np.arange(256).clip(1) - 150)
_DECIMAL_SCALES = 10.0 ** np.ceil(-np.log10(_GAPS / 2))


def encode_frame(
    frame: Frame, encoding: Encoding, *, spelt: msgspec.Raw | None = None
) -> tuple[bytes, bytes, list[tuple[str, bytes]]]:
    """The record's key, value and headers. `int16` scales each frame to its own peak.

    `spelt` is what `spell_samples` gave for the same samples, if that is at hand.
    """
    stated = {"time": frame.time, "rate": frame.rate, "unit": frame.unit, "rpm": frame.rpm, "sequence": frame.sequence}
    fields: dict[str, object] = {name: value for name, value in stated.items() if value is not None}
    key = frame.sensor.encode()
    named = frame.axes != ("",)
    if encoding == "json":
        document = {"sensor": frame.sensor, **fields, "samples": spelt or spell_samples(frame)}
        return key, msgspec.json.encode(document, enc_hook=np.generic.item), []

    fields["dtype"] = encoding
    if named:
        fields["axes"] = ",".join(frame.axes)
    interleaved = frame.samples.T
    if encoding == "int16":
        # Half the range, so that the peak is not taken for a saturated converter.
        fields["scale"] = scale = float(np.abs(interleaved).max()) / 2**14 or 1.0
        value = np.rint(interleaved / scale).astype("<i2").tobytes()
    else:
        value = interleaved.astype("<f4", copy=False).tobytes()
    return key, value, [(name, str(text).encode()) for name, text in fields.items()]


def spell_samples(frame: Frame) -> msgspec.Raw:
    """As JSON, which is most of the work of encoding a frame."""
    rows = _short_decimals(frame.samples)
    samples = rows[0] if frame.axes == ("",) else dict(zip(frame.axes, rows, strict=True))
    return msgspec.Raw(msgspec.json.encode(samples))


def _short_decimals(samples: np.ndarray) -> list[list[float]]:
    """Numbers of about nine digits that read back as the same float32s. Spelt exactly, each would take 17."""
    samples = samples.astype(np.float32, copy=False)
    exponents = (samples.view(np.uint32) >> 23) & 0xFF
    scales = _DECIMAL_SCALES.take(exponents)
    return (np.rint(samples * scales) / scales).tolist()
