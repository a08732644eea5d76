"""A sensor's whole state as bytes: a tag, a format version, a checksum, then MessagePack."""

import struct
import zlib

import msgspec

from agent.core.sensor import Sensor
from agent.state.migrations import FORMATS, migrate
from agent.state.schema import CheckpointError
from agent.state.sensor import load_sensor, store_sensor

FORMAT_VERSION = max(FORMATS)

_TAG = b"BWCP"
_HEADER = struct.Struct("<4sHI")


def encode_checkpoint(sensor: Sensor) -> bytes:
    body = msgspec.msgpack.encode(store_sensor(sensor), enc_hook=lambda number: number.item())  # NumPy's scalars
    return _HEADER.pack(_TAG, FORMAT_VERSION, zlib.crc32(body)) + body


def decode_checkpoint(stored: bytes) -> Sensor:
    if len(stored) < _HEADER.size or not stored.startswith(_TAG):
        raise CheckpointError("it is not a bearingwatch checkpoint")
    _, version, checksum = _HEADER.unpack_from(stored)
    if version not in FORMATS:
        raise CheckpointError(f"it has format {version} and this release reads {FORMAT_VERSION}; upgrade bearingwatch")
    body = memoryview(stored)[_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise CheckpointError("it is corrupt or truncated: the checksum does not match")
    try:
        written = msgspec.msgpack.decode(body, type=FORMATS[version].struct)
        return load_sensor(migrate(written, version))
    except (msgspec.DecodeError, ValueError) as error:  # NumPy raises the latter for an array that is cut short
        raise CheckpointError(f"it is corrupt: {error}") from None
