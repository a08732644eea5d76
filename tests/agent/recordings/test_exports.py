"""Whole exports of a known rate, unit and level, with the time or the unit written in an unusual place."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import xlwt
from scipy.io import savemat

from agent.recordings.entry import Entry
from agent.recordings.recording import open_recording
from models.errors import UserError

RATE = 500
COUNT = np.arange(3000)
TIME = COUNT / RATE
SKIPPING = COUNT + 1000 * (COUNT >= 2000)
X = np.random.default_rng(0).normal(0, 0.1, len(COUNT)).round(4)


@pytest.fixture
def opened(tmp_path):
    def opened(header, rows, **fields):
        (path := tmp_path / "log.csv").write_text("\n".join([header, *rows, ""]).lstrip(), encoding="utf-8")
        return open_recording(Entry(path, **fields))

    return opened


def starts(recording):
    return [next(stretch).time for stretch in recording.stretches("s", 0, 1)]


def moment(seconds):
    return datetime(2027, 1, 31, 23, 59, 58) + timedelta(seconds=float(seconds))


def beside(firsts):
    return [f"{first},{x}" for first, x in zip(firsts, X, strict=True)]


STAMPS = {
    "minutes and seconds": lambda t: f"{moment(t):%M:%S.%f}",
    "a unit in each cell": lambda t: f"{1000 * t:.1f} ms",
    "a timer that overflows": lambda t: (round(1e6 * t) - 10**6) % 2**32,
    "epoch milliseconds": lambda t: 18 * 10**11 + round(1000 * t),
}


@pytest.mark.parametrize("style", STAMPS)
def test_times_give_the_rate_and_the_gaps_and_refuse_another_rate(opened, style):
    header = "micros,acc" if "overflows" in style else "ts,acc"
    rows = beside(map(STAMPS[style], SKIPPING / RATE))
    recording = opened(header, rows)
    assert (recording.rate, starts(recording)) == (RATE, pytest.approx([0, 6]))
    with pytest.raises(UserError, match="given as 1000 Hz"):
        opened(header, rows, rate=1000)


@pytest.mark.parametrize("style", ["%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d,%H:%M:%S.%f", '"%d.%m.%Y","%H:%M:%S.%f"'])
@pytest.mark.parametrize("pause", [86400, 86395])
def test_a_pause_of_a_day_shows_by_the_date(opened, style, pause):
    rows = beside(moment(t).strftime(style) for t in TIME + pause * (COUNT >= 2000))
    assert starts(opened("", rows)) == pytest.approx([0, 4 + pause], abs=0.01)


@pytest.mark.parametrize(("header", "style"), [("time,acc", "{:.3f}sek"), ("", "00:{:02.0f}")])
def test_times_that_cannot_be_read_are_not_passed_over(opened, header, style):
    rows = beside(map(style.format, TIME))
    assert "could not be read" in opened(header, rows, rate=RATE).notes[0]
    with pytest.raises(UserError, match="no form that is known"):
        opened(header, rows)


@pytest.mark.parametrize("numbers", [SKIPPING, SKIPPING + 10**6, (SKIPPING + 65000) % 2**16, SKIPPING % 2048])
def test_a_counter_shows_gaps(opened, numbers):
    assert starts(opened("seq,acc", beside(numbers), rate=RATE)) == pytest.approx([0, 6])


def test_a_counter_shows_one_lost_sample(opened):
    recording = opened("seq,acc", beside(20000 + COUNT + (COUNT >= 1500)), rate=RATE)
    assert recording.read().shape == (1, len(X) + 1)


@pytest.mark.parametrize(("period", "notes"), [(256, 0), (1000, 1)])
def test_a_counter_that_starts_again_makes_no_gap(opened, period, notes):
    recording = opened("seq,acc", beside(COUNT % period), rate=RATE)
    assert (starts(recording), len(recording.notes)) == ([0], notes)


@pytest.mark.parametrize(("numbers", "notes"), [(COUNT, 0), (SKIPPING, 1)])
def test_skips_that_the_times_hide_are_noted(opened, numbers, notes):
    recording = opened("seq,t,acc", beside(map("{},{}".format, numbers, TIME)))
    np.testing.assert_allclose(recording.read(), [X], atol=1e-6)
    assert sum("skips 1000 samples" in note for note in recording.notes) == len(recording.notes) == notes


def test_time_may_start_again_only_after_a_repeated_header(opened):
    rows = beside(COUNT % 1000 / RATE)
    assert starts(opened("t,x", [*rows[:1000], "t,x", *rows[1000:2000], "t,x", *rows[2000:]])) == [0, 2, 4]
    with pytest.raises(UserError, match="goes back"):
        opened("t,x", [*rows[:1000], "t,x", *rows[1000:]]).read()


def test_an_encoders_count_is_no_sample_counter(opened):
    counts = np.cumsum(np.where(COUNT < 2900, 2.3, 9.1)).astype(int)
    assert starts(opened("encoder,acc", beside(counts), channel="acc", rate=RATE)) == [0]


def test_joining_stretches_is_warned_of(opened, caplog):
    opened("seq,acc", beside(COUNT), rate=RATE).read()
    assert not caplog.text
    opened("seq,acc", beside(SKIPPING), rate=RATE).read()
    assert "2 stretches were joined" in caplog.text


@pytest.mark.parametrize(
    ("header", "row", "unit"),
    [
        ("t,ax", "{t}s,{x} m/s²", "m/s2"),
        ("", "t={t}s ax={x}g", "g"),
        ("t,ax,unit", "{t},{x},m/s2", "m/s2"),
        ("", '"t:{t}","ax:{x}"', "raw"),
    ],
)
def test_units_and_labels_in_the_rows(opened, header, row, unit):
    recording = opened(header, [row.format(t=t, x=x) for t, x in zip(TIME, X, strict=True)], channel="ax")
    assert (recording.rate, recording.unit) == (RATE, unit)
    np.testing.assert_allclose(recording.read(), [X], atol=1e-6)


def test_a_unit_that_changes_along_a_column_is_refused(opened):
    rows = [f"{t},{x} {'mg' if n == 5 else 'g'}" for n, (t, x) in enumerate(zip(TIME, X, strict=True))]
    with pytest.raises(UserError, match="line 7"):
        opened("t,acc", rows).read()


@pytest.mark.parametrize("title", ["Acceleration in m/s^2, drive end", "Channel: Acc [m/s²]", "Physical unit: m/s2"])
def test_a_title_in_prose_refuses_another_unit(opened, title):
    assert opened(f"{title}\nt,x", beside(TIME), unit="m/s2").unit == "m/s2"
    with pytest.raises(UserError, match="a title says m/s2"):
        opened(f"{title}\nt,x", beside(TIME), unit="g")


@pytest.mark.parametrize("title", ["Range (g): 16", "Range: +-16 g", "Sensitivity in mV/g: 100", "Logged in Graz"])
def test_the_unit_of_a_setting_is_not_the_signals(opened, title):
    recording = opened(f"{title}\nt,x", beside(TIME), unit="m/s2")
    assert (recording.unit, recording.notes) == ("m/s2", [])


@pytest.mark.parametrize("header", ["All values are in volts\nt,x", "t,x (µm/s²)", "t,x (gal)"])
def test_a_doubt_about_the_unit_is_noted(opened, header):
    assert len(opened(header, beside(TIME), unit="g").notes) == 1


@pytest.mark.parametrize(("header", "row"), [("x,z\n# begin", "{},{}"), ("x,z,", "{},{}"), ("x,z", "{},{:05d}")])
def test_two_counts_under_two_headings_stay_two(opened, header, row):
    counts = (1500 + 1000 * X).astype(int)
    recording = opened(header, [row.format(25 + count % 3, count) for count in counts], channel="2", rate=RATE)
    np.testing.assert_array_equal(recording.read(), [counts])


def test_numbered_segments_are_passed_over(opened):
    rows = beside(TIME)
    recording = opened("Segment 1\nt,x", [*rows[:1000], "Segment 2", "t,x", *rows[1000:]])
    assert recording.read().shape == (1, len(X))


@pytest.mark.parametrize(("changes_at", "notes"), [(100, 1), (2900, 1), (len(X), 0)])
def test_numbers_that_may_name_sensors_are_noted_if_they_change(opened, changes_at, notes):
    recording = opened("pos,acc", beside(1 + (changes_at <= COUNT)), channel="acc", rate=RATE)
    recording.read()
    assert sum("'pos' changes from 1 to 2" in note for note in recording.notes) == notes


def test_times_in_arrays_and_in_parquet_text(tmp_path):
    moments = [moment(t) for t in SKIPPING / RATE]
    np.savez(tmp_path / "a.npz", t=np.array(moments, "M8[us]"), acc=X)
    pd.DataFrame({"t": [f"{each:%F %T.%f}" for each in moments], "acc": X}).to_parquet(tmp_path / "a.parquet")
    for name in ("a.npz", "a.parquet"):
        assert starts(open_recording(Entry(tmp_path / name))) == pytest.approx([0, 6], abs=1e-3)


@pytest.mark.parametrize("axis", [COUNT % 3, np.where(COUNT < 2900, "x", "y")])
def test_axes_stacked_in_an_array_are_refused(tmp_path, axis):
    np.savez(path := tmp_path / "long.npz", axis=axis, acc=X, fs=RATE)
    with pytest.raises(UserError, match="several values of 'axis'"):
        open_recording(Entry(path, channel="acc"))


def test_a_setting_may_end_in_its_signals_name(tmp_path):
    savemat(path := tmp_path / "two.mat", {"a": X, "b": X, "fs_a": 2000, "fs_b": 1000, "unit_a": "V", "unit_b": "g"})
    recording = open_recording(Entry(path, channel="b"))
    assert (recording.rate, recording.unit) == (1000, "g")


def write_xls(path, table):
    book, style = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm:ss.000")
    sheet = book.add_sheet("Pump")
    days = (table["time"] - datetime(1899, 12, 30)) / timedelta(days=1)  # xlwt would drop a date's milliseconds
    for number, (time, value) in enumerate([table.columns, *zip(days, table["acc (g)"], strict=True)]):
        sheet.write(number, 0, time, style)
        sheet.write(number, 1, value)
    book.save(path)


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_workbooks_with_dates_across_midnight(tmp_path, suffix):
    table = pd.DataFrame({"time": [moment(1.8 + t) for t in TIME[:300]], "acc (g)": X[:300]})
    path = tmp_path / f"route.{suffix}"
    write_xls(path, table) if suffix == "xls" else table.to_excel(path, index=False)
    recording = open_recording(Entry(path))
    assert (recording.rate, recording.unit) == (RATE, "g")
    np.testing.assert_allclose(recording.read(), [X[:300]], atol=1e-6)
