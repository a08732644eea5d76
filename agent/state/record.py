"""A record of the state topic: the core's checkpoint of one sensor, and the place in Kafka that it has reached.

Compaction keeps the last record of a key, not the best. So each owner of a sensor writes under a key of its own,
readers choose by `Place.rank`, and a former owner's late record replaces nothing that matters.
"""

import struct
import zlib

import msgspec

from agent.state.schema import CheckpointError

FORMAT_VERSION = 1

_TAG = b"BWST"
_HEADER = struct.Struct("<4sHII")  # tag, version, then the length and the checksum of the place


class Key(msgspec.Struct, frozen=True):
    """Stored as JSON, so that an operator can read it."""

    group: str
    sensor: str
    owner: str


class Place(msgspec.Struct, forbid_unknown_fields=True):
    """How far a sensor's stream has been taken in."""

    topic: str
    home: int  # the partition that the sensor's state follows
    since: int  # timestamp of its first record there
    records: int = 0
    offsets: dict[int, int] = {}  # partition: the offset after the sensor's latest record
    newest: int = 0  # the highest timestamp among its records
    overdue: float = float("inf")  # wall time by which its next frame should have come
    silent: bool = False
    scattered: bool = False  # its latest record had no key to keep it on one partition

    @property
    def rank(self) -> tuple[int, int]:
        """Judging is deterministic, so the checkpoint that has seen the most is right, whoever wrote it."""
        return self.since, self.records

    def holds(self, partition: int, offset: int, timestamp: int) -> bool:
        """Whether this record is taken in already. Its timestamp gives away a topic that was made anew."""
        return offset < self.offsets.get(partition, 0) and timestamp <= self.newest

    def advance(self, partition: int, offset: int, timestamp: int) -> None:
        self.records += 1
        self.offsets[partition] = offset + 1
        self.newest = max(self.newest, timestamp)


def encode_key(key: Key) -> bytes:
    return msgspec.json.encode(key)


def decode_key(stored: bytes | None) -> Key | None:
    try:
        return msgspec.json.decode(stored or b"", type=Key)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def encode_value(place: Place, checkpoint: bytes) -> bytes:
    packed = msgspec.msgpack.encode(place)
    return b"".join([_HEADER.pack(_TAG, FORMAT_VERSION, len(packed), zlib.crc32(packed)), packed, checkpoint])


def decode_place(value: bytes) -> tuple[Place, int]:
    """The place, and where in `value` the core's checkpoint starts; that has a version and a checksum of its own."""
    if len(value) < _HEADER.size or not value.startswith(_TAG):
        raise CheckpointError("it is corrupt, or not a bearingwatch checkpoint")
    _, version, length, checksum = _HEADER.unpack_from(value)
    if version > FORMAT_VERSION:
        raise CheckpointError(f"it has format {version} and this release reads {FORMAT_VERSION}; upgrade bearingwatch")
    packed = value[_HEADER.size : _HEADER.size + length]
    if not packed or zlib.crc32(packed) != checksum:
        raise CheckpointError("it is corrupt or truncated: the checksum does not match")
    return msgspec.msgpack.decode(packed, type=Place), _HEADER.size + length
