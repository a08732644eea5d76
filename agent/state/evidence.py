"""Format 1 of the evidence topic: for each sensor a ledger, and the waveforms that it lists, each in parts."""

import struct
import zlib
from typing import Any, Literal

import msgspec

from agent.core.evidence.waveform import Waveform
from agent.diagnosis.verdict import Severity, Verdict
from agent.state.migrations import Format, read_body
from agent.state.schema import (
    CheckpointError,
    Stored,
    StoredArray,
    StoredTable,
    load_array,
    load_table,
    store_array,
    store_table,
)
from agent.state.stream import SPEED_COLUMNS
from models.card import Part

FORMAT_VERSION = 1

Kind = Literal["healthy", "alarm"]

_TAG = b"BWEV"
_HEADER = struct.Struct("<4sHI")  # tag, version, checksum


class Key(msgspec.Struct, frozen=True, omit_defaults=True):
    """JSON, so that an operator can read it. A ledger's has only the group and the sensor."""

    group: str
    sensor: str | None = None
    waveform: int | None = None
    part: int | None = None


class Listed(Stored, frozen=True):
    """What a ledger knows of one waveform."""

    number: int
    age: float  # the sensor's
    seconds: float
    whole: bool  # false while it stands in for the look that it is the start of
    rms: float
    impacts: bool
    fault: Part | None
    severity: Severity | None
    partition: int
    offsets: tuple[int, ...]  # of its parts


class Series(Stored, frozen=True):
    """The waveforms of one alarm, or of one bearing's healthy time, the oldest first."""

    kind: Kind
    repairs: int  # before it
    ended: float | None  # the sensor's age
    axes: tuple[str, ...]  # that were alarmed
    answer: Literal["dismissed", "repaired"] | None
    found: Part | None
    note: str | None
    waveforms: tuple[Listed, ...]

    @property
    def label(self) -> Part | Literal["healthy"] | None:
        """To dismiss an alarm is to say that its signal is normal here."""
        return "healthy" if self.kind == "healthy" or self.answer == "dismissed" else self.found


class Ledger(Stored, frozen=True):
    """`time` and `age` are the sensor's when the ledger last changed, and `answered` is the latest answer's time."""

    time: float | None
    age: float
    answered: float | None
    repairs: int
    numbered: int  # waveforms so far
    series: tuple[Series, ...]  # the oldest first


class _StoredWaveform(Stored, frozen=True):
    time: float
    rate: float
    unit: Literal["g", "raw"]
    axes: tuple[str, ...]
    samples: StoredArray
    speeds: StoredTable | None
    verdict: str  # JSON, as in an event


def encode_key(key: Key) -> bytes:
    return msgspec.json.encode(key)


def decode_key(stored: bytes | None) -> Key | None:
    try:
        return msgspec.json.decode(stored or b"", type=Key)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def encode_ledger(ledger: Ledger) -> bytes:
    return _seal(ledger)


def decode_ledger(value: bytes) -> Ledger:
    return _unseal(value, Ledger)


def encode_waveform(waveform: Waveform) -> bytes:
    speeds = waveform.speeds
    stored = _StoredWaveform(
        time=waveform.time,
        rate=waveform.rate,
        unit=waveform.unit,
        axes=waveform.axes,
        samples=store_array(waveform.samples, "float32", "axis", "sample"),
        speeds=None if speeds is None else store_table(speeds, "float64", SPEED_COLUMNS),
        verdict=msgspec.json.encode(waveform.verdict).decode(),
    )
    return _seal(stored)


def decode_waveform(value: bytes) -> Waveform:
    stored = _unseal(value, _StoredWaveform)
    try:
        samples = load_array(stored.samples, "axis", "sample")
        speeds = load_table(stored.speeds, SPEED_COLUMNS) if stored.speeds else None
        verdict = msgspec.json.decode(stored.verdict, type=Verdict)
    except (msgspec.DecodeError, ValueError) as error:
        raise CheckpointError(f"it is corrupt: {error}") from None
    return Waveform(stored.time, stored.rate, stored.unit, stored.axes, samples, speeds, verdict)


def _seal(stored: Stored) -> bytes:
    body = msgspec.msgpack.encode(stored, enc_hook=lambda number: number.item())  # NumPy's scalars
    return _HEADER.pack(_TAG, FORMAT_VERSION, zlib.crc32(body)) + body


def _unseal(value: bytes, kind: type[Stored]) -> Any:
    if len(value) < _HEADER.size or not value.startswith(_TAG):
        raise CheckpointError("it is corrupt, or not bearingwatch's evidence")
    _, version, checksum = _HEADER.unpack_from(value)
    return read_body(value[_HEADER.size :], {FORMAT_VERSION: Format(kind, None)}, version=version, checksum=checksum)
