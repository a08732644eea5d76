import struct
import zlib
from pathlib import Path

import msgspec
import pytest

from agent.state.checkpoint import FORMAT_VERSION, decode_checkpoint, encode_checkpoint
from agent.state.record import decode_head
from agent.state.schema import CheckpointError

RELEASED = sorted((Path(__file__).parents[2] / "golden").glob("*/state/*.value"))
HEADER = struct.Struct("<4sHI")


def checkpoint_in(path):
    value = path.read_bytes()
    return value[decode_head(value)[1] :]


def edited(checkpoint, edit):
    """With a checksum that fits."""
    tag, version, _ = HEADER.unpack_from(checkpoint)
    fields = msgspec.msgpack.decode(checkpoint[HEADER.size :])
    edit(fields)
    body = msgspec.msgpack.encode(fields)
    return HEADER.pack(tag, version, zlib.crc32(body)) + body


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_checkpoint_is_written_again_in_the_latest_format_and_loses_nothing(path):
    sensor = decode_checkpoint(checkpoint_in(path))
    latest = encode_checkpoint(sensor)
    assert HEADER.unpack_from(latest)[1] == FORMAT_VERSION
    assert decode_checkpoint(latest).verdict() == sensor.verdict()
    assert encode_checkpoint(decode_checkpoint(latest)) == latest


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda fields: fields.update(colour="red"), "unknown field `colour`"),
        (lambda fields: fields["cutter"]["stretch"].update(colour="red"), "unknown field `colour`"),
        (lambda fields: fields["continuity"].pop("rests"), "missing required field `rests`"),
    ],
)
def test_an_unknown_or_missing_field_is_refused(edit, message, migrated):
    checkpoint = checkpoint_in(RELEASED[0])
    if migrated:
        checkpoint = encode_checkpoint(decode_checkpoint(checkpoint))
    with pytest.raises(CheckpointError, match=message):
        decode_checkpoint(edited(checkpoint, edit))
