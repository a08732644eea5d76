"""What a record of the state topic says before its checkpoint: the place in Kafka, and where the rest is to be found.

What does not go in the checkpoint's own record goes in numbered parts, each a record of its own that never changes.
"""

import zlib

import msgspec
import numpy as np

from agent.state.place import StoredPlace
from agent.state.schema import CheckpointError, Stored, StoredArray, load_array, store_array

PART_BYTES = 500_000  # well within the 1 MB that brokers take by default, and that some cannot be set beyond


class FrameSpan(Stored, frozen=True):
    """Offsets of the frames topic. Each of the sensor's frames among them was used, in that order."""

    partition: int
    first: int
    end: int  # the offset after the last
    taken_at: float  # wall time at which the first was taken in


class OpenLook(Stored, frozen=True):
    """The samples of a look that is not yet complete are those in `parts`, then the last ones in `frames`."""

    parts: tuple[int, ...]
    frames: FrameSpan | None
    checksum: int


class Head(Stored, frozen=True):
    place: StoredPlace
    overflow: tuple[int, ...]  # the parts in which the checkpoint goes on
    open_look: OpenLook | None

    @property
    def parts(self) -> tuple[int, ...]:
        return self.overflow + (self.open_look.parts if self.open_look else ())


def checksum(samples: np.ndarray) -> int:
    return zlib.crc32(samples.astype("<f4", copy=False).tobytes())


def encode_samples(samples: np.ndarray) -> list[bytes]:
    """The parts that hold `samples` (axes, samples)."""
    axes, count = samples.shape
    step = PART_BYTES // (axes * samples.itemsize)
    pieces = (samples[:, start : start + step] for start in range(0, count, step))
    return [msgspec.msgpack.encode(store_array(piece, "float32", "axis", "sample")) for piece in pieces]


def decode_samples(part: bytes) -> np.ndarray:
    try:
        return load_array(msgspec.msgpack.decode(part, type=StoredArray), "axis", "sample")
    except (msgspec.DecodeError, ValueError) as error:
        raise CheckpointError(f"a part is corrupt: {error}") from None
