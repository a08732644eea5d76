"""A record of the state topic: a head, then the core's checkpoint of one sensor.

Compaction keeps the last record of a key, not the best. So each owner of a sensor writes under a key of its own,
readers choose by `Place.rank`, and a former owner's late record replaces nothing that matters.
"""

import struct
import zlib
from typing import NamedTuple

import msgspec

from agent.state.head import Head
from agent.state.migrations import HEAD_FORMATS, read_body
from agent.state.schema import CheckpointError

FORMAT_VERSION = max(HEAD_FORMATS)

_TAG = b"BWST"
_HEADER = struct.Struct("<4sHII")  # tag, version, then the length and the checksum of the head


class Key(NamedTuple):
    group: str
    sensor: str
    owner: str
    part: int | None = None  # none for the record with the head


class _StoredKey(msgspec.Struct, omit_defaults=True):
    """JSON, so that an operator can read it.

    A part names its owner in another field, or an agent that knows only format 1 would take it for the checkpoint.
    """

    group: str
    sensor: str
    owner: str | None = None
    part: int | None = None
    of: str | None = None


def encode_key(key: Key) -> bytes:
    if key.part is None:
        return msgspec.json.encode(_StoredKey(key.group, key.sensor, owner=key.owner))
    return msgspec.json.encode(_StoredKey(key.group, key.sensor, part=key.part, of=key.owner))


def decode_key(stored: bytes | None) -> Key | None:
    try:
        key = msgspec.json.decode(stored or b"", type=_StoredKey)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    owner = key.owner if key.part is None else key.of
    return None if owner is None else Key(key.group, key.sensor, owner, key.part)


def encode_value(head: Head, checkpoint: bytes) -> bytes:
    packed = msgspec.msgpack.encode(head)
    return b"".join([_HEADER.pack(_TAG, FORMAT_VERSION, len(packed), zlib.crc32(packed)), packed, checkpoint])


def decode_head(value: bytes) -> tuple[Head, int]:
    """The head, and where in `value` the core's checkpoint starts; that has a version and a checksum of its own."""
    if len(value) < _HEADER.size or not value.startswith(_TAG):
        raise CheckpointError("it is corrupt, or not a bearingwatch checkpoint")
    _, version, length, checksum = _HEADER.unpack_from(value)
    start = _HEADER.size + length
    return read_body(value[_HEADER.size : start], HEAD_FORMATS, version=version, checksum=checksum), start
