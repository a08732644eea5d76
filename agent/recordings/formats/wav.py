"""WAV, RF64 and FLAC, through libsndfile. Integer samples are read as the converter's counts."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from agent.recordings.formats.contents import BLOCK, Channel, Contents
from models.errors import UserError

_UNKNOWN_LENGTHS = (0, 2**31 - 1, 2**32 - 1)  # written by recorders that cannot go back to the header


def read(path: Path) -> Contents:
    info = soundfile.info(path)
    # libsndfile reads what there is of a truncated file, and tells only its log.
    short = re.search(r"^data : (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if short and int(short[1]) not in _UNKNOWN_LENGTHS and int(short[1]) > int(short[2]):
        raise UserError(f"the file is truncated: it has {short[2]} of its {short[1]} bytes of samples")
    bits = re.fullmatch(r"PCM_[SU]?(\d+)", info.subtype)
    full_scale = 2.0 ** (int(bits[1]) - 1) if bits else None

    def read_channels(indices: list[int]) -> Iterator[np.ndarray]:
        for block in soundfile.blocks(path, BLOCK, dtype="float32", always_2d=True):
            yield block.T[indices] * (full_scale or 1)

    channel = Channel("", rates=(float(info.samplerate),), counts=bool(bits), full_scale=full_scale and full_scale - 1)
    return Contents([channel] * info.channels, read_channels)
