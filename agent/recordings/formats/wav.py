"""WAV, RF64 and FLAC, through libsndfile. Integer samples are read as the converter's counts."""

import mmap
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
    _check_length(path, info.extra_info)
    bits = re.fullmatch(r"PCM_[SU]?(\d+)", info.subtype)
    full_scale = 2.0 ** (int(bits[1]) - 1) if bits else None

    def read_channels(indices: list[int]) -> Iterator[np.ndarray]:
        for block in soundfile.blocks(
            str(path) if info.frames else _open_ended(path), BLOCK, dtype="float32", always_2d=True
        ):
            yield block.T[indices] * (full_scale or 1)

    channel = Channel("", rates=(float(info.samplerate),), counts=bool(bits), full_scale=full_scale and full_scale - 1)
    return Contents([channel] * info.channels, read_channels)


def _check_length(path: Path, log: str) -> None:
    """libsndfile reads what there is of a truncated file, and tells only its log."""
    short = re.search(r"^data : (\d+) \(should be (\d+)\)", log, re.MULTILINE)
    if short and int(short[1]) not in _UNKNOWN_LENGTHS and int(short[1]) > int(short[2]):
        raise UserError(f"the file is truncated: it has {short[2]} of its {short[1]} bytes of samples")
    rf64 = re.search(r"Riff size : (\d+)", log)
    if rf64 and int(rf64[1]) > (size := path.stat().st_size):
        raise UserError(f"the file is truncated: it has {size} of its {int(rf64[1]) + 8} bytes")


def _open_ended(path: Path) -> mmap.mmap:
    """A view of a file whose recorder never went back to write its length, in which the samples run to the end."""
    with path.open("rb") as file:
        view = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    if (chunk := view.find(b"data\0\0\0\0")) >= 0:
        view[chunk + 4 : chunk + 8] = min(len(view) - chunk - 8, 2**32 - 1).to_bytes(4, "little")
    return view
