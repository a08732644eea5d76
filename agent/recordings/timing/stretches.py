"""Blocks of samples with gaps between them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np


class Gap(NamedTuple):
    """Stands between two blocks of samples that do not follow each other."""

    seconds: float


def samples_of(blocks: Iterable[np.ndarray | Gap]) -> Iterator[np.ndarray]:
    return (block for block in blocks if not isinstance(block, Gap))


def stretches_of(blocks: Iterable[np.ndarray | Gap], *, rate: float) -> Iterator[tuple[float, Iterator[np.ndarray]]]:
    """Each unbroken stretch's blocks, with the seconds from the first sample of all to its own first."""

    def dated() -> Iterator[tuple[float, np.ndarray]]:
        begins, length = 0.0, 0
        for block in blocks:
            if isinstance(block, Gap):
                begins, length = begins + length / rate + block.seconds, 0
            elif block.size:
                length += block.shape[1]
                yield begins, block

    return ((begins, map(itemgetter(1), stretch)) for begins, stretch in groupby(dated(), itemgetter(0)))
