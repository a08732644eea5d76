"""The search for a model's nearest landmark, inside a kernel."""

from itertools import pairwise

import numpy as np

from models.file import Arrays
from models.inference.cpu.layers import shaped
from models.inference.jit.arrays import Array, constant
from models.inference.jit.values import Value, Variable, across, loop, maximum, minimum, repeat, sqrt
from models.opinion import FAR

_BLOCK = 32  # landmarks compared at once
_NOWHERE = 1e6  # every coordinate of the landmarks that fill up a class's last block


class Landmarks:
    """In blocks, each of one class. The classless ones count as one class more."""

    def __init__(self, known: Arrays, *, labels: int, count: int) -> None:
        total = len(known["spectra"])
        bounds = [*shaped(known["class_starts"], labels + 1), total]
        classes = [range(total)[start:stop] for start, stop in pairwise(bounds)]

        def blocks(values: np.ndarray, filler: float) -> Array:
            padded = [_in_blocks(values[rows], filler) for rows in classes]
            return constant(np.concatenate(padded))

        spectrum_reach, embedding_reach = known["reach"][min(count, len(known["reach"])) - 1].tolist()
        self._spectra, self._embeddings = blocks(known["spectra"], _NOWHERE), blocks(known["embeddings"], _NOWHERE)
        self._spectrum_weight = 1 / spectrum_reach**2
        self._embedding_weights = blocks(1 / (known["embedding_scatter"][:, None] * embedding_reach**2), 1)
        self._first_blocks = constant(np.cumsum([0, *(len(rows) // _BLOCK + 1 for rows in classes)]))

    def nearest(self, index: Value, spectrum: Array, embedding: Array) -> Value:
        """How many reaches away the nearest of class `index` lies."""
        first, least = self._first_blocks[index], Variable(repeat(FAR**2, _BLOCK))
        for offset in loop(self._first_blocks[index + 1] - first):
            block = first + offset
            by_spectrum = _squares(spectrum, self._spectra.part(block)) * self._spectrum_weight
            weights = self._embedding_weights.vector(block, lanes=_BLOCK)
            by_embedding = _squares(embedding, self._embeddings.part(block)) * weights
            least.value = minimum(maximum(by_spectrum, by_embedding), least.value)
        return sqrt(across(minimum, least.value))


def _in_blocks(points: np.ndarray, filler: float) -> np.ndarray:
    """Points (n, d) as (blocks, d, block): one block at least."""
    padded = np.pad(points, [(0, _BLOCK - len(points) % _BLOCK), (0, 0)], constant_values=filler)
    return padded.reshape(-1, _BLOCK, points.shape[1]).swapaxes(1, 2)


def _squares(point: Array, block: Array) -> Value:
    """The squared distance from a point to each of a block's."""
    if point.sizes[0] != block.sizes[0]:
        raise ValueError(f"found landmarks of {block.sizes[0]} numbers where {point.sizes[0]} belong")
    squares = Variable(repeat(0.0, _BLOCK))
    for i in loop(point.shape[0]):
        difference = block.vector(i, lanes=_BLOCK) - point[i]
        squares.value += difference * difference
    return squares.value
