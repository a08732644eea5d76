"""A 32-bit float WAV file that grows, and stays whole if the disk fills.

Not written through libsndfile, which reports a full disk as "System error." and leaves the file's end undefined.
"""

import os
import struct
from pathlib import Path

import numpy as np

_HEADER = struct.Struct("<4sI4s 4sIHHIIHHH 4sII 4sI")  # the RIFF, fmt, fact and data chunks
_IEEE_FLOAT = 3
_SAMPLE_BYTES = 4


def append_samples(path: Path, samples: np.ndarray, *, rate: int, after: int) -> None:
    """Add `samples` (axes, n) to the `after` that each axis has already; with none, make the file.

    On an OSError the file is as it was before.
    """
    axes, length = samples.shape
    end = _HEADER.size + after * axes * _SAMPLE_BYTES
    file = path.open("r+b" if after else "xb")
    try:
        with file:
            file.seek(end)
            file.write(samples.T.astype("<f4").tobytes())
            file.seek(0)
            file.write(_header(axes, after + length, rate))
    except OSError:
        if after:
            os.truncate(path, end)
        else:
            path.unlink()
        raise


def _header(axes: int, length: int, rate: int) -> bytes:
    block = axes * _SAMPLE_BYTES
    return _HEADER.pack(
        *(b"RIFF", _HEADER.size - 8 + length * block, b"WAVE"),
        *(b"fmt ", 18, _IEEE_FLOAT, axes, rate, rate * block, block, 8 * _SAMPLE_BYTES, 0),
        *(b"fact", 4, length),
        *(b"data", length * block),
    )
