import multiprocessing

import numpy as np

from agent.config.sensors import SensorConfig
from agent.recordings.entry import Entry
from bearingwatch.offline import diagnoser, read_ahead
from bearingwatch.offline.diagnoser import Diagnoser


def outcomes(entries):
    results = Diagnoser(model=None).history(entries)
    return [str(result) if isinstance(result, Exception) else (result.verdict, result.events) for result in results]


def test_a_history_that_is_read_ahead_gives_the_same_results_notes_and_errors(tmp_path, monkeypatch):
    signal = np.random.default_rng(0).normal(size=(6000, 2))
    rows = "".join(f"{x:.4f},{y:.4f}\n" for x, y in signal)
    texts = {"plain": rows, "cut": rows + "0.5", "flawed": rows + "oops,oops\n" + rows, "later": rows}
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text)
    entries = [
        Entry(tmp_path / f"{name}.csv", channel=channel, rate=12000, unit="mg", time=1.8e9 + 600 * number)
        for channel in "12"
        for number, name in enumerate([*texts, "missing"])
    ]
    expected = outcomes(entries)
    assert [isinstance(outcome, str) for outcome in expected[:5]] == [False, False, True, False, True]
    assert "cut short" in expected[1][0].reason

    opened, open_recording = [], diagnoser.open_recording
    monkeypatch.setattr(diagnoser, "open_recording", lambda *given: opened.append(given[0]) or open_recording(*given))
    monkeypatch.setattr(diagnoser, "usable_cores", lambda: 2)
    monkeypatch.setattr(diagnoser, "_LONG_HISTORY", 1)
    monkeypatch.setattr(read_ahead, "_AT_ONCE", 3)
    monkeypatch.setattr(read_ahead, "_AHEAD", 2)
    assert outcomes(entries) == expected
    assert {entry.path.stem for entry in opened} == {"flawed", "missing"}


def test_the_caller_opens_the_rest_if_the_reading_process_dies(tmp_path):
    np.save(path := tmp_path / "burst.npy", np.zeros(1000))
    before = set(multiprocessing.active_children())
    with read_ahead.read_ahead([(Entry(path, rate=12000), SensorConfig())] * 100) as recordings:
        assert next(recordings)
        (reader,) = set(multiprocessing.active_children()) - before
        reader.kill()
        reader.join()
        rest = list(recordings)
    assert len(rest) == 99 and rest[-1] is None


def test_what_is_read_at_once_is_bounded_in_bytes_too(tmp_path):
    sizes = [2**10] * 9 + [3 * 2**20] * 2 + [5 * 2**20, 2**10]
    for number, size in enumerate(sizes):
        (tmp_path / str(number)).write_bytes(bytes(size))
    wanted = [(Entry(tmp_path / str(number)), SensorConfig()) for number in range(len(sizes))]
    assert [len(group) for group in read_ahead._groups(wanted)] == [8, 2, 1, 1, 1]
