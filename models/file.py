"""The model file: one safetensors file with a card, weights, familiarity and what the fast paths need."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from models.card import Card
from models.errors import UserError
from models.formats import FORMAT_VERSION, READABLE_VERSIONS, decode_card, identity_of
from models.writing import replacing

BUNDLED = ("tfrcnn-small", "tfrcnn", "rtfanet")
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
_SMALLEST_PACKED = 4096  # weights in a layer; smaller layers cost little and are the most sensitive to rounding

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Model:
    """`weights` are float32, named as in the network's state dict."""

    card: Card
    weights: Arrays
    familiarity: Arrays = field(default_factory=dict)
    fast_paths: Arrays = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """Differs between models that may answer differently. Sensors' stored state refers to it."""
        return _checksum(identity_of(self.card), self.weights | self.familiarity | self.fast_paths)

    @cached_property
    def has_classless_landmarks(self) -> bool:
        """They follow those of the classes, and show the parts for which the network has no class."""
        return bool(self.familiarity["class_starts"][-1] < len(self.familiarity["spectra"]))

    @cached_property
    def names_parts(self) -> bool:
        """Whether it was shown every part that it could take for another.

        A part that it never met can be as familiar as one that it did, and no data of the others reveals whether it is.
        """
        return not self.card.missing_parts or self.has_classless_landmarks


def load_model(name_or_path: str | Path) -> Model:
    """Read a bundled model by its name, or any other by its path."""
    path = BUNDLED_FOLDER / f"{name_or_path}.safetensors" if name_or_path in BUNDLED else Path(name_or_path)
    if not path.is_file():
        raise UserError(f"no model {str(name_or_path)!r}: give a model file's path or one of {', '.join(BUNDLED)}")
    try:
        with safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            version = _version(header, path)
            stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        text = header["card"].encode()
        if _checksum(text, stored) != header["checksum"]:
            raise UserError(f"{path} is corrupt: its content does not match its checksum")
        card = decode_card(text, version=version)
    except (SafetensorError, KeyError, TypeError, msgspec.DecodeError) as error:
        raise UserError(f"{path} is truncated, corrupt or not a model file ({error})") from error
    return Model(card, _unpack(stored), _group(stored, "familiarity"), _group(stored, "fast_paths"))


def save_model(model: Model, path: Path) -> None:
    """Write the whole file or nothing. Large layers are stored as `round_weights` leaves them."""
    stored = _pack(model.weights)
    stored |= {f"familiarity/{name}": array for name, array in model.familiarity.items()}
    stored |= {f"fast_paths/{name}": array for name, array in model.fast_paths.items()}
    stored = {name: np.asarray(array, order="C") for name, array in stored.items()}
    text = msgspec.json.encode(model.card)
    header = {"bearingwatch": str(FORMAT_VERSION), "card": text.decode(), "checksum": _checksum(text, stored)}
    with replacing(path) as partial:
        partial.write_bytes(save(stored, header))


def round_weights(weights: Arrays) -> Arrays:
    """The weights as a file will return them: large layers in 8 bits, with one scale for each output channel."""
    return _unpack(_pack(weights))


def _version(header: dict[str, str], path: Path) -> int:
    if "bearingwatch" not in header:
        raise UserError(f"{path} is not a bearingwatch model: make one with `bearingwatch train`")
    version, readable = header["bearingwatch"], [str(number) for number in READABLE_VERSIONS]
    if version not in readable:
        raise UserError(
            f"{path} has model format {version!r} and this bearingwatch reads formats {', '.join(readable)}: "
            "upgrade bearingwatch if the file is newer, or else train the model again"
        )
    return int(version)


def _pack(weights: Arrays) -> Arrays:
    stored = {}
    for name, weight in weights.items():
        if weight.ndim > 1 and weight.size >= _SMALLEST_PACKED:
            peak = np.abs(weight).max(axis=tuple(range(1, weight.ndim)), keepdims=True)
            scale = np.maximum(peak, 1e-20) / 127
            stored[f"scales/{name}"] = scale
            weight = np.rint(weight / scale).astype(np.int8)
        stored[f"weights/{name}"] = weight
    return stored


def _unpack(stored: Arrays) -> Arrays:
    weights = _group(stored, "weights")
    return weights | {name: weights[name] * scale for name, scale in _group(stored, "scales").items()}


def _group(stored: Arrays, group: str) -> Arrays:
    return {name.partition("/")[2]: array for name, array in stored.items() if name.startswith(f"{group}/")}


def _checksum(card: bytes, arrays: Arrays) -> str:
    digest = hashlib.sha256(card)
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()[:32]
