from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from models.inference.jit.arrays import constant, scratch
from models.inference.jit.compiler import Kernel, subroutine
from models.inference.jit.trace import target
from models.inference.jit.values import across, add_byte_products, loop, maximum, nearest_integer, repeat, to_float
from tests.support.untrained import PROCESSORS

WITH_BYTES = {name: processor for name, processor in PROCESSORS.items() if processor.multiplies_bytes}


@subroutine
def row_peaks(matrix, peaks):
    for row in loop(matrix.shape[0]):
        peaks[row] = across(maximum, matrix.vector(row, 0, lanes=4))


def test_one_subroutine_serves_arrays_of_different_shapes():
    def body(x, of_pairs, of_fours):
        row_peaks(x.reshape(2, 8), of_pairs)
        row_peaks(x.reshape(4, 4), of_fours)

    x = np.random.default_rng(0).standard_normal((3, 16), np.float32)
    of_pairs, of_fours = Kernel(body, inputs=[(16,)], outputs=[(2,), (4,)])(x)
    assert np.array_equal(of_fours, x.reshape(3, 4, 4).max(axis=2))
    assert np.array_equal(of_pairs, of_fours[:, ::2])


@pytest.mark.parametrize("processor", WITH_BYTES.values(), ids=WITH_BYTES)
def test_the_heaviest_runs_of_bytes_multiply_without_overflow(processor):
    lanes = np.int8(
        [[[43, 0, -128, 0], [1, -2, 3, -4]], [[0, 43, 0, 0], [127, 0, 9, -124]], [[21, 21, 127, 1], [0] * 4]]
    )
    signed = np.tile(lanes, (1, 8, 1))  # (run, lanes, bytes)

    def body(sums):
        weights = constant(signed.view(np.int32)[..., 0])
        for i in loop(16, target().lanes):
            run = [weights.vector(term, i) for term in range(3)]
            sums[i] = to_float(add_byte_products(repeat(7), [repeat(-1)] * 3, run))

    kernel = Kernel(lambda _, sums: body(sums), inputs=[(1,)], outputs=[(16,)], processor=processor)
    assert np.array_equal(kernel(np.zeros((1, 1)))[0][0], 7 + 255 * signed.sum(axis=(0, 2)))


def test_halves_round_to_even():
    def body(x, rounded):
        rounded[0] = to_float(nearest_integer(x.vector(0, lanes=4)))

    assert Kernel(body, inputs=[(4,)], outputs=[(4,)])(np.array([[0.5, 1.5, 2.5, -1.6]]))[0].tolist() == [[0, 2, 2, -2]]


def test_threads_do_not_share_scratch_memory():
    def body(x, reversed_x):
        kept = scratch(4096)
        for i in loop(4096):
            kept[i] = x[i]
        for i in loop(4096):
            reversed_x[i] = kept[4095 - i]

    kernel = Kernel(body, inputs=[(4096,)], outputs=[(4096,)])
    batches = np.random.default_rng(0).random((4, 500, 4096), np.float32)
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal([result for (result,) in pool.map(kernel, batches)], batches[..., ::-1])


@pytest.mark.parametrize("shape", [(2, 15), (16,), (2, 16, 1)])
def test_rows_of_another_shape_are_refused(shape):
    kernel = Kernel(lambda x, peaks: row_peaks(x.reshape(4, 4), peaks), inputs=[(16,)], outputs=[(4,)])
    with pytest.raises(ValueError, match="expected rows shaped"):
        kernel(np.zeros(shape))
