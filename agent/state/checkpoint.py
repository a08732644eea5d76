"""A sensor's whole state as bytes: a tag, a format version, a checksum, then MessagePack."""

import struct
import zlib

import msgspec
import numpy as np

from agent.core.sensor import Sensor

FORMAT_VERSION = 1

_TAG = b"BWCP"
_HEADER = struct.Struct("<4sHI")


class CheckpointError(ValueError):
    """Stored state that this release cannot take up."""


def encode_checkpoint(sensor: Sensor) -> bytes:
    body = msgspec.msgpack.encode(sensor, enc_hook=_pack_array)
    return _HEADER.pack(_TAG, FORMAT_VERSION, zlib.crc32(body)) + body


def decode_checkpoint(stored: bytes) -> Sensor:
    if len(stored) < _HEADER.size or not stored.startswith(_TAG):
        raise CheckpointError("it is not a bearingwatch checkpoint")
    _, version, checksum = _HEADER.unpack_from(stored)
    if version > FORMAT_VERSION:
        raise CheckpointError(f"it has format {version} and this release reads {FORMAT_VERSION}; upgrade bearingwatch")
    body = memoryview(stored)[_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise CheckpointError("it is corrupt or truncated: the checksum does not match")
    try:
        return msgspec.msgpack.decode(body, type=Sensor, dec_hook=_unpack_array)
    except msgspec.DecodeError as error:
        raise CheckpointError(f"it is corrupt: {error}") from None


def _pack_array(array: np.ndarray | np.generic) -> object:
    return array.item() if isinstance(array, np.generic) else (array.dtype.str, array.shape, array.tobytes())


def _unpack_array(_: type, packed: tuple[str, list[int], bytes]) -> np.ndarray:
    dtype, shape, content = packed
    return np.frombuffer(content, dtype).reshape(shape).copy()
