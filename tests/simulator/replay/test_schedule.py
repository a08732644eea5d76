from dataclasses import replace

import numpy as np
import pytest

from agent.core.cutting.continuity import Continuity
from agent.recordings.entry import Entry
from models.errors import UserError
from simulator.replay.schedule import Take, Track, schedule
from simulator.replay.tracks import machines_of, parse_part, tracks_of

START = 1.8e9


@pytest.fixture
def second(tmp_path):
    """An entry of one second."""
    np.save(tmp_path / "pump.npy", np.random.default_rng(0).normal(size=1000))
    return Entry(tmp_path / "pump.npy", rate=1000)


def play(tracks, start=START, on_error=pytest.fail, **options):
    return list(schedule(tracks, start=start, frame=0.5, on_error=on_error, **options))


def test_bursts_keep_their_times_and_come_in_order(second):
    entries = [replace(second, sensor=sensor, time=time) for sensor, time in [("a", 700), ("a", 100), ("b", 400)]]
    frames = [(due, frame.sensor, frame.time) for due, frame in play(tracks_of(entries, []))]
    assert frames[::2] == [(0.5, "a", 100), (300.5, "b", 400), (600.5, "a", 700)]


def test_the_agent_sees_a_gap_between_recordings_and_between_replays(second):
    tracks, place = tracks_of([second, second], [], sensor="a"), Continuity().place
    steps = [place(frame) for start in (START, START + 0.01) for _, frame in play(tracks, start)]
    assert steps == ["first", "next", *["gap", "next"] * 3]


def test_a_loop_lasts_for_the_duration(second):
    frames = play(tracks_of([second], [], loop=True), duration=3.5)
    assert [frame.time - START for _, frame in frames] == [0, 0.5, 1, 1.5, 2, 2.5, 3]


def test_a_bad_file_is_reported_and_the_rest_are_played(second, tmp_path):
    errors = []
    frames = play(tracks_of([Entry(tmp_path / "gone"), second], [], sensor="a"), on_error=errors.append)
    assert (len(frames), len(errors)) == (2, 1)


def test_any_number_of_sensors_get_different_ids(second):
    tracks = tracks_of([second], machines_of("synthetic:fan"), sensors=5)
    assert [frame.sensor for _, frame in play(tracks, duration=0.5)] == ["fan-1", "fan-2", "fan-3", "pump-1", "pump-2"]


def test_files_of_one_name_stay_different_sensors(second):
    entries = [
        replace(second, source=source, channel=channel)
        for source, channel in [("a/x", "1"), ("b/x", "1"), ("b/x", "2")]
    ]
    assert [track.sensors for track in tracks_of(entries, [])] == [("a/x",), ("b/x/1",), ("b/x/2",)]


def test_only_so_many_files_of_a_large_dataset_are_open_at_once(second):
    (take,), opened = tracks_of([second], [])[0].takes, []
    tracks = [Track((str(n),), (Take(lambda: opened.append(1) or take.open()),)) for n in range(300)]
    assert len(play(tracks, duration=0.9)) == len(opened) == 256
    assert len({frame.sensor for _, frame in play(tracks)}) == 300


@pytest.mark.parametrize(("text", "shares"), [("70-100%", (0.7, 1)), ("70%-", (0.7, 1)), ("0%-12.5%", (0, 0.125))])
def test_a_part_is_a_range_of_per_cents(text, shares):
    assert parse_part(text) == shares


@pytest.mark.parametrize("text", ["30%", "0.7-1", "80-20%", "-30%"])
def test_a_part_that_could_mean_something_else_is_refused(text):
    with pytest.raises(UserError, match="70-100%"):
        parse_part(text)


def test_a_gap_in_a_file_is_a_gap_in_the_stream(second):
    count = np.arange(1000)
    np.save(second.path, [count / 1000 + 0.01 * (count >= 700), np.random.default_rng(0).normal(size=1000)])
    notes, continuity = [], Continuity()
    frames = [frame for _, frame in play(tracks_of([second], []), on_note=notes.append)]
    assert [continuity.place(frame) for frame in frames] == ["first", "next", "gap"]
    assert [frame.time - START for frame in frames] == pytest.approx([0, 0.5, 0.71], abs=1e-5)
    assert "2 stretches" in notes[0]
