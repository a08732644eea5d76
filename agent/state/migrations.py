"""Every format of a checkpoint and of a record's head, and the step from each to the next.

To change a released format: copy its structs to a module like `format1`, add a row to its table, and write the step.
"""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from agent.core.cutting.attention import Attention
from agent.core.sensor import Scored
from agent.state import diagnosis, format1, stream
from agent.state.head import Head
from agent.state.place import StoredPlace
from agent.state.schema import CheckpointError, Stored, store_array, store_table
from agent.state.sensor import StoredSensor


def _head_from_format_1(old: format1.Place) -> Head:
    return Head(place=StoredPlace(**msgspec.structs.asdict(old), forgotten=False), overflow=(), open_look=None)


def _checkpoint_from_format_1(old: format1.Checkpoint) -> StoredSensor:
    chunks = old.cutter.stretch.chunks if old.cutter.stretch else []
    return StoredSensor(
        id=old.id,
        diagnosis=diagnosis.migrate(old),
        continuity=_continuity_from_format_1(old.continuity, old.cutter.stretch),
        cutter=_cutter_from_format_1(old.cutter),
        vote=stream.store_vote([Scored(*map(format1.unpack, part)) for part in old.vote]),
        samples=stream.store_samples([format1.unpack(chunk) for chunk in chunks]),
    )


def _continuity_from_format_1(old: format1.Continuity, stretch: format1.Stretch | None) -> stream.StoredContinuity:
    # Without rests, all of a sensor's age is signal.
    sent = stretch.age + stretch.length / stretch.rate if stretch and not old.rests else 0.0
    return stream.StoredContinuity(
        time=old.time,
        expected=old.expected,
        sequence=old.sequence,
        jitter=old.jitter,
        doubted=old.doubted,
        interval=old.interval,
        rests=tuple(old.rests),
        unbroken=old.unbroken,
        longest_unbroken=max(old.unbroken, sent),
        seen=tuple(old.seen),
    )


def _cutter_from_format_1(old: format1.Cutter) -> stream.StoredCutter:
    return stream.StoredCutter(
        stretch=_stretch_from_format_1(old.stretch) if old.stretch else None,
        latest_rest=old.rest or 0.0,
        rest_counted=True,
        recent_rests=(),
        uncounted_rest=0.0,
        bursts=(),
        attention=stream.store_attention(Attention()),
    )


def _stretch_from_format_1(old: format1.Stretch) -> stream.StoredStretch:
    return stream.StoredStretch(
        number=old.number,
        start=old.start,
        rate=old.rate,
        unit=old.unit,
        axes=old.axes,
        age=old.age,
        burst=old.burst,
        after_rest=True,
        end=old.end,
        length=old.length,
        look_start=old.look_start,
        speeds=store_table(np.array(old.speeds), "float64", ("sample", "rpm")),
        full_scale=old.full_scale,
        windower=_windower_from_format_1(old.windower) if old.windower else None,
        voting=old.voting,
    )


def _windower_from_format_1(old: format1.Windower) -> stream.StoredWindower:
    return stream.StoredWindower(
        rate=old.rate,
        target=old.target,
        window=old.window,
        origin=old.origin,
        held=store_array(format1.unpack(old.held), "float32", "axis", "sample"),
        start=old.start,
        cut=old.cut,
    )


class Format(NamedTuple):
    struct: type[Stored]
    to_next: Callable[[Any], Stored] | None


HEAD_FORMATS = {
    1: Format(format1.Place, _head_from_format_1),
    2: Format(Head, None),
}
CHECKPOINT_FORMATS = {
    1: Format(format1.Checkpoint, _checkpoint_from_format_1),
    2: Format(StoredSensor, None),
}


def read_body(body: bytes, formats: dict[int, Format], *, version: int, checksum: int) -> Any:
    """Decode MessagePack of that version, and bring it up to the last of `formats`."""
    if version not in formats:
        raise CheckpointError(f"it has format {version} and this release reads {max(formats)}; upgrade bearingwatch")
    if zlib.crc32(body) != checksum:
        raise CheckpointError("it is corrupt or truncated: the checksum does not match")
    try:
        stored = msgspec.msgpack.decode(body, type=formats[version].struct)
        while step := formats[version].to_next:
            stored = step(stored)
            version += 1
    except (msgspec.DecodeError, ValueError) as error:
        raise CheckpointError(f"it is corrupt: {error}") from None
    return stored
