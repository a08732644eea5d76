from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.recordings.entry import Entry
from agent.recordings.recording import open_recording
from agent.recordings.timing.clock import Clock
from agent.recordings.timing.stretches import stretches_of
from agent.recordings.timing.timekeeper import Timekeeper
from models.errors import UserError

RATE = 4000
COUNT = np.arange(12000)
EVEN = COUNT / RATE
NOISE = np.random.default_rng(0).normal(0, 1, len(COUNT))


@pytest.fixture
def opened(tmp_path):
    def opened(times, style="%.6f", heading="time (s),acc", beside=(), **fields):
        table = np.column_stack([times, NOISE[: len(times)], *beside])
        styles = [style, *["%.4f"] * (table.shape[1] - 1)]
        np.savetxt(path := tmp_path / "log.csv", table, styles, ",", header=heading, comments="")
        return open_recording(Entry(path, **fields))

    return opened


def starts(recording):
    return [next(stretch).time for stretch in recording.stretches("s", 0, 1)]


CLOCKS = {
    "exact": (EVEN, "%.6f"),
    "rounded to less than a step": (EVEN, "%.4f"),
    "rounded to several steps": (EVEN, "%.3f"),
    "six digits": (EVEN + 98, "%.6g"),
    "float32": ((EVEN + 500).astype(np.float32), "%.9f"),
    "epoch": (EVEN + 1.8e9, "%.6f"),
    "slight jitter": (EVEN + 0.05 * NOISE / RATE, "%.7f"),
    "jitter of a step": (np.sort(EVEN + NOISE / RATE), "%.7f"),
    "a stamp for each packet": (COUNT // 32 * 32 / RATE, "%.6f"),
    "stamped on arrival": (np.sort(COUNT // 64 * 64 / RATE + np.abs(NOISE) * 1e-3), "%.6f"),
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("pause_at", [None, 700, 9000])
def test_any_clock_gives_the_rate_and_shows_a_pause(opened, clock, pause_at):
    times, style = CLOCKS[clock]
    recording = opened(times + 5 * ((pause_at or np.inf) <= COUNT), style)
    assert recording.rate == pytest.approx(RATE, rel=2e-3)
    assert starts(recording) == pytest.approx([0, 5 + pause_at / RATE] if pause_at else [0], abs=0.03)
    assert recording.read().shape == (1, len(COUNT))


@pytest.mark.parametrize("style", ["%.6f", "%.4f"])
def test_short_dropouts_leave_the_rate_true(opened, style):
    recording = opened(EVEN + COUNT // 200 * 0.005, style)
    assert (recording.rate, len(starts(recording))) == (pytest.approx(RATE, abs=0.5), 60)
    assert "60 stretches" in recording.notes[0]


def test_a_few_lost_samples_are_bridged(opened):
    recording = opened(EVEN + COUNT // 1000 * 2 / RATE)
    assert (recording.rate, recording.read().shape, starts(recording)) == (RATE, (1, len(COUNT) + 22), [0])
    assert recording.notes == ["22 missing samples were interpolated"]


def test_rows_that_may_be_axes_in_turn_are_noted(opened):
    assert "shared by 3 rows" in opened(COUNT // 3 / RATE).notes[0]


def test_a_phone_may_fall_short_of_100_hz(opened):
    assert opened(COUNT / 99.4).rate == 99.4


def test_a_time_without_a_unit_still_shows_a_pause(opened):
    recording = opened(1000 * (EVEN + 5 * (COUNT >= 400)), heading="time,acc", rate=RATE)
    assert starts(recording) == pytest.approx([0, 5.1])


def test_whole_seconds_still_check_the_rate(opened):
    times = COUNT // 1000
    assert opened(times, rate=1000).read().shape == (1, len(COUNT))
    with pytest.raises(UserError, match=r"not 4000|given as 4000"):
        opened(times, rate=4000).read()


@pytest.mark.parametrize("later", [2000, 8000])
def test_a_rate_that_changes_is_refused(opened, later):
    with pytest.raises(UserError, match=r"not (sampled evenly at )?4000"):
        opened(np.cumsum(1 / np.where(COUNT < 6000, RATE, later))).read()


def test_speed_and_parts_keep_their_time_across_a_gap(opened):
    late = COUNT >= 4000
    recording = opened(EVEN + 5 * late, heading="t,acc,rpm", beside=[1000 + 500 * late], time=0)
    assert [(frame.time, frame.rpm) for frame in recording.frames("s", 0, 1)] == [(0, 1000), (6, 1500), (7, 1500)]
    assert recording.part(0.5, 1).entry.time == pytest.approx(6.5)
    assert starts(recording.part(0.25, 1)) == pytest.approx([0, 5.25])


@given(st.sets(st.integers(1, 498), max_size=10), st.sets(st.integers(2, 40), max_size=3), st.sets(st.integers(1, 400)))
def test_every_sample_keeps_its_time_however_the_blocks_fall(dropped, holes, cuts):
    kept = np.array([n for n in range(500) if n not in dropped and n // 10 not in holes], float)
    blocks = [block for block in np.split(np.stack([kept, kept / 100]), sorted(cuts), axis=1) if block.size]
    followed = Timekeeper(Clock(0.01, 0.005), seconds=1, rate=100).follow(blocks)
    stretches = [(begins, np.hstack(list(stretch))[0]) for begins, stretch in stretches_of(followed, rate=100)]
    for begins, samples in stretches:  # each sample's value is its true place
        np.testing.assert_allclose(samples, 100 * begins + np.arange(len(samples)), atol=1e-6)
    assert set(kept) <= {sample for _, samples in stretches for sample in samples}
    assert all(after[0] - before[-1] > 5 for (_, before), (_, after) in pairwise(stretches))
