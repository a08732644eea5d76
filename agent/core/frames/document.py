"""A frame's fields as they are written: in JSON, under a frame's own keys or a gateway's, or in headers."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
import numpy as np

from agent.config import limits
from agent.config.keys import FrameKeys
from agent.core.frames.rejected import Rejected

Numbers = list[int | float]
Samples = list[int | float | Numbers] | dict[str, Numbers]

_NUMBER_AS_TEXT = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$"
_MISSPELT = "Expected a number as JSON spells it, got other text"
_OWN_KEYS = FrameKeys()


class Fields(msgspec.Struct, kw_only=True):
    sensor: str | int | None = None
    time: float | str | None = None
    rate: float | None = None
    unit: str | None = None
    rpm: Annotated[float, msgspec.Meta(ge=-limits.HIGHEST_RPM, le=limits.HIGHEST_RPM)] | None = None
    sequence: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None = None
    scale: Annotated[float, msgspec.Meta(gt=0, le=limits.LARGEST_SAMPLE)] | None = None
    axes: str | list[str] | None = None


class JsonFrame(Fields, kw_only=True):
    """One sensor's consecutive samples. The record and the sensor's configuration supply what it leaves out."""

    samples: Samples


class _ExactFrame(JsonFrame, kw_only=True, forbid_unknown_fields=True):
    pass


_decode_frame = msgspec.json.Decoder(JsonFrame, strict=False).decode
_decode_exact = msgspec.json.Decoder(_ExactFrame, strict=False).decode
_decode_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_id = msgspec.json.Decoder(str | int | None).decode


def frame_schema() -> dict[str, Any]:
    return _with_numbers_as_text(msgspec.json.schema(JsonFrame))


def read_headers(texts: dict[str, str]) -> Fields:
    try:
        return msgspec.convert(texts, Fields, strict=False)
    except msgspec.ValidationError as error:
        raise Rejected("bad_field", f"in the headers: {_explained(error)}") from None


def read_json(value: bytes, keys: FrameKeys | None) -> JsonFrame:
    with _reading(value) as text:
        return _decode_frame(_under_own_keys(text, keys) if keys else text)


def read_exact_json(value: bytes) -> JsonFrame | None:
    """None unless it is a frame with no key but its own. This finds unused keys at no cost to frames without any."""
    with _reading(value) as text:
        try:
            return _decode_exact(text)
        except msgspec.ValidationError:
            return None


def unused_keys(value: bytes, keys: FrameKeys | None) -> list[str]:
    wanted = _wanted(keys or _OWN_KEYS)
    with _reading(value) as text:
        return [key for key in _members(text, wanted) if key not in wanted]


def sensor_under(key: str, value: bytes) -> str | None:
    """The id that the JSON holds under this key, if any."""
    try:
        with _reading(value) as text:
            sensor = _decode_id(_members(text, [key]).get(key, b"null"))
    except Rejected:
        return None
    return None if sensor is None else str(sensor)


@contextmanager
def _reading(value: bytes) -> Iterator[bytes]:
    """Gives JSON that is safe to parse, and turns the parser's errors into reasons."""
    if _openings(value) > limits.DEEPEST_JSON and _depth(value) > limits.DEEPEST_JSON:
        raise Rejected("too_deep", f"JSON may be nested {limits.DEEPEST_JSON} deep")
    try:
        yield value.removeprefix(b"\xef\xbb\xbf")
    except msgspec.ValidationError as error:
        no_number = re.search(r"(got `null`|out of range) - at `\$\.samples\[", str(error))
        raise Rejected("not_finite" if no_number else "bad_field", _explained(error)) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if b"NaN" in value or b"Infinity" in value:
            raise Rejected("not_finite", "the frame holds NaN or Infinity") from None
        raise Rejected("not_json", f"{error}; a binary frame needs a `dtype` header") from None


def _explained(error: msgspec.ValidationError) -> str:
    """The parser blames the type of a number in quotes, though only its spelling can be at fault."""
    return re.sub(r"^Expected `(?:int|float)[^`]*`, got `str`", _MISSPELT, str(error))


def _openings(value: bytes) -> int:
    """How many brackets open. Removing a few skips along far faster than `bytes.count` does."""
    return len(value) - len(value.replace(b"[", b"").replace(b"{", b""))


def _depth(value: bytes) -> int:
    """How deep the brackets outside strings go."""
    characters = np.frombuffer(value.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside = characters[~np.logical_xor.accumulate(characters == ord('"'))] | 0x20  # folds [] onto {}
    steps = (outside == ord("{")).view(np.int8) - (outside == ord("}")).view(np.int8)
    return int(np.cumsum(steps, dtype=np.int32).max(initial=0))


def _under_own_keys(text: bytes, keys: FrameKeys) -> bytes:
    members = _members(text, _wanted(keys))
    if missing := [key for key in _sample_keys(keys) if key not in members]:
        raise Rejected("bad_field", f"no {missing[0]!r}, where `keys` in the configuration has the samples")
    fields: dict[str, object] = {field: members[key] for field, key in keys if isinstance(key, str) and key in members}
    if isinstance(keys.samples, dict):
        fields["samples"] = {axis: members[key] for axis, key in keys.samples.items()}
    return msgspec.json.encode(fields)


def _sample_keys(keys: FrameKeys) -> list[str]:
    return [keys.samples] if isinstance(keys.samples, str) else [*keys.samples.values()]


def _wanted(keys: FrameKeys) -> set[str]:
    return {key for field, key in keys if field != "samples"}.union(_sample_keys(keys))


def _members(text: bytes | msgspec.Raw, wanted: Collection[str], prefix: str = "") -> dict[str, msgspec.Raw]:
    """An object's members, unparsed. One that holds a wanted key gives way to its own members, under dotted keys."""
    members: dict[str, msgspec.Raw] = {}
    for name, member in _decode_members(text).items():
        key = prefix + name
        if memoryview(member)[:1] == b"{" and any(other.startswith(f"{key}.") for other in wanted):
            members |= _members(member, wanted, f"{key}.")
        else:
            members[key] = member
    return members


def _with_numbers_as_text(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_with_numbers_as_text(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") in ("number", "integer"):
        return schema | {"type": [schema["type"], "string"], "pattern": _NUMBER_AS_TEXT}
    return {name: _with_numbers_as_text(part) for name, part in schema.items()}
