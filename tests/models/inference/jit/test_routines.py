import numpy as np
import pytest

from models.inference.jit.routines import Integer, Matrix, Real, Routines, Vector
from models.inference.jit.values import loop

routine = Routines()


@routine
def scale_column(table: Matrix, column: Integer, gain: Real, scaled: Vector) -> None:
    for row in loop(table.shape[0]):
        scaled[row] = table[row, column] * gain


@pytest.mark.parametrize("shape", [(1, 3), (7, 5)])
def test_one_routine_takes_any_shape(shape):
    table, scaled = np.random.default_rng(0).random(shape, np.float32), np.empty(shape[0], np.float32)
    scale_column(table, 2, 4.0, scaled)
    assert np.array_equal(scaled, 4 * table[:, 2])


@pytest.mark.parametrize(
    "table",
    [
        np.ones((2, 3)),
        np.ones(6, np.float32),
        np.ones((2, 6), np.float32)[:, ::2],
        [[1.0] * 3] * 2,
        np.ones((2, 3), np.dtype("f4").newbyteorder()),
    ],
)
def test_anything_but_the_declared_array_is_refused(table):
    with pytest.raises(ValueError, match="table must be a contiguous array of float32 with 2 axes"):
        scale_column(table, 2, 4.0, np.empty(2, np.float32))
