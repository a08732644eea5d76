"""A sensor's state as bytes: a tag, a format version, a checksum, then MessagePack."""

import struct
import zlib

import msgspec

from agent.core.sensor import Sensor
from agent.state.migrations import CHECKPOINT_FORMATS, read_body
from agent.state.schema import CheckpointError
from agent.state.sensor import load_sensor, store_sensor

FORMAT_VERSION = max(CHECKPOINT_FORMATS)

_TAG = b"BWCP"
_HEADER = struct.Struct("<4sHI")


def encode_checkpoint(sensor: Sensor, *, samples: bool = True) -> bytes:
    """Without `samples`, whoever decodes it must give the open look its samples again, or let go of that look."""
    stored = store_sensor(sensor, samples=samples)
    body = msgspec.msgpack.encode(stored, enc_hook=lambda number: number.item())  # NumPy's scalars
    return _HEADER.pack(_TAG, FORMAT_VERSION, zlib.crc32(body)) + body


def decode_checkpoint(checkpoint: bytes) -> Sensor:
    if len(checkpoint) < _HEADER.size or not checkpoint.startswith(_TAG):
        raise CheckpointError("it is not a bearingwatch checkpoint")
    _, version, checksum = _HEADER.unpack_from(checkpoint)
    stored = read_body(checkpoint[_HEADER.size :], CHECKPOINT_FORMATS, version=version, checksum=checksum)
    try:
        return load_sensor(stored)
    except (msgspec.DecodeError, ValueError) as error:  # NumPy raises the latter for an array that is cut short
        raise CheckpointError(f"it is corrupt: {error}") from None
