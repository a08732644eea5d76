import numpy as np
import pytest

from agent.state.schema import CheckpointError, load_array, load_table, store_array, store_table

ROWS = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])


def test_a_table_is_read_by_the_names_of_its_columns():
    stored = store_table(ROWS, "float32", ("rms", "peak"))
    assert load_table(stored, ("peak", "rms")).tolist() == ROWS[:, ::-1].tolist()
    with pytest.raises(CheckpointError, match="columns"):
        load_table(stored, ("rms", "kurtosis"))


def test_an_empty_table_keeps_its_columns():
    assert load_table(store_table(np.array([]), "float64", ("a", "b")), ("a", "b")).shape == (0, 2)


def test_an_array_is_refused_under_other_dimensions():
    stored = store_array(ROWS.T, "float16", "axis", "sample")
    assert load_array(stored, "axis", "sample").tolist() == ROWS.T.tolist()
    with pytest.raises(CheckpointError, match="dimensions"):
        load_array(stored, "sample", "axis")
