import re
import tracemalloc
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.recordings.entry import Entry
from agent.recordings.recording import open_recording
from models.errors import UserError

RATE = 12000
X, Y = np.random.default_rng(0).normal(0, 0.5, (2, 4000)).round(5)
ROWS = [f"{n / RATE:.7f},{x:.5f}" for n, x in enumerate(X)]
TIMED = "\n".join(["Time (s),Pump (g)", *ROWS, ""])
SINGLE = "".join(f"{x:.5f}\n" for x in X)
EUROPEAN = TIMED.replace(",", ";").replace(".", ",")


@pytest.fixture
def opened(tmp_path):
    def opened(text, encoding="utf-8", **fields):
        (path := tmp_path / "export.csv").write_bytes(text.encode(encoding))
        return open_recording(Entry(path, "export.csv", **fields))

    return opened


def table(heading, *columns):
    return "\n".join([heading, *(",".join(map(str, row)) for row in zip(*columns, strict=True)), ""])


SPELLINGS = {
    "clean": TIMED,
    "semicolons and decimal commas": EUROPEAN,
    "quoted decimal commas": "".join(f'"{row}"\n'.replace(";", '","') for row in EUROPEAN.splitlines()),
    "tabs": TIMED.replace(",", "\t"),
    "aligned with spaces": TIMED.replace(",", "    "),
    "spaces and decimal commas": EUROPEAN.replace(";", "  "),
    "windows": "\ufeffsep=,\r\n" + TIMED.replace("\n", "\r\n"),
    "old mac": TIMED.replace("\n", "\r"),
    "titles": "Route 7, point 3\n25,2\nOperator,Ann\n\n" + TIMED,
    "blank rows": TIMED.replace("0\n", "0\n,\n\n"),
    "trailing separator": TIMED.replace("\n", ",\n"),
    "no last newline": TIMED.rstrip(),
    "footer": TIMED + "\nTotal,812.5\nEnd of export\n",
    "row of units": TIMED.replace("Time (s),Pump (g)", "Time,Pump\ns,g"),
    "unit in a title": "Y Axis Unit:,(g)\n" + TIMED.replace(" (g)", ""),
    "numpy's header": "# " + TIMED.replace("Time (s),Pump (g)", "t,acc_g").replace(",", " "),
    "typographic minus": TIMED.replace("-", "\N{MINUS SIGN}"),
    "milliseconds": table("time_ms,Pump (g)", np.arange(len(X)) / 12, X),
    "epoch seconds": table("timestamp,Pump (g)", 1.8e9 + np.arange(len(X)) / RATE, X),
    "epoch nanoseconds": table("timestamp,Pump (g)", 18 * 10**17 + np.arange(len(X)) * 10**9 // RATE, X),
    "labview": "Y_Unit_Label\tg\t\nDelta_X\t8.333333E-5\t\nX_Value\tPump\tComment\n" + "".join(f"\t{x}\n" for x in X),
    "milli-g": table("Time (s),Pump [mg]", np.arange(len(X)) / RATE, X * 1000),
    "index column": table(",Time (s),Pump (g)", range(len(X)), np.arange(len(X)) / RATE, X),
    "dates over midnight": table(
        "Date,Pump (g)", [datetime(2027, 1, 1, 23, 59, 59, 900_000) + timedelta(0, n / RATE) for n in range(len(X))], X
    ),
    "rate in a title": "Sampling frequency = 12 kHz\nPump (g)\n" + SINGLE,
    "kilosamples": "Sample Rate,12kSa/s\nPump (g)\n" + SINGLE,
    "megasamples": "Sample Rate: 0.012 MS/s\nPump (g)\n" + SINGLE,
    "the rate's unit in a cell": "Sample Rate,12,kHz\n" + table("n,Pump (g)", range(len(X)), X),
    "unit inside a heading": TIMED.replace("Pump (g)", "Pump (g) [CH1]"),
    "a status that changes": table("t,Pump (g),status", np.arange(len(X)) / RATE, X, np.where(X > 1, "warn", "ok")),
    "two clocks": table(
        "time,seconds_elapsed,a (g)", 18 * 10**17 + np.arange(len(X)) * 10**9 // RATE, np.arange(len(X)) / RATE, X
    ),
    "labels": "".join(f"t={n / RATE:.7f} acc(g)={x}\n" for n, x in enumerate(X)),
    "segments": "".join(
        f"Samples,{len(rows)}\nX0,{rows[0][:9]}\nTime (s),Pump (g)\n" + "\n".join(rows) + "\n\n"
        for rows in (ROWS[:900], ROWS[900:])
    ),
    "grouped rate in a title": "Sample rate (Hz): 12,000\nUnits: g\n" + SINGLE,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_recording(opened, spelling):
    recording = opened(SPELLINGS[spelling])
    assert (recording.rate, recording.unit) == (RATE, "g")
    np.testing.assert_allclose(recording.read(), [X], atol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_headings_survive_any_usual_encoding(opened, encoding):
    recording = opened(EUROPEAN.replace("Pump (g)", "Lüfter (m/s²)"), encoding, channel="lüfter")
    assert (recording.unit, recording.read().shape) == ("m/s2", (1, len(X)))


@given(
    st.sampled_from(["\t", ";", " ", " ; "]),
    st.sampled_from(".,"),
    st.sampled_from([".1f", ".3f", ".6e", "g"]),
    st.integers(1, 3),
)
def test_a_bare_table_is_read_back_as_written(tmp_path_factory, separator, decimal, style, width):
    cells = [[f"{x * n:{style}}" for n in range(1, width + 1)] for x in X[:300]]
    path = tmp_path_factory.mktemp("table") / "bare"
    path.write_text("".join(separator.join(row).replace(".", decimal) + "\n" for row in cells))
    samples = open_recording(Entry(path, channel=str(width), rate=RATE)).read()
    np.testing.assert_array_equal(samples, np.float32([[row[-1] for row in cells]]))


def test_integer_columns_are_not_taken_for_a_decimal_comma(opened):
    counts = (X * 3000).astype(int)
    np.testing.assert_array_equal(opened(table("n,counts", range(len(X)), counts), rate=RATE).read(), [counts])


@pytest.mark.parametrize(
    ("heading", "samples"), [("x,z", [1500, 1401]), ("acc", [25.15, 26.1401]), ("acc, g", [25.15, 26.1401])]
)
def test_the_heading_says_whether_a_comma_parts_two_columns(opened, heading, samples):
    recording = opened(
        f"{heading}\n" + "25,1500\n26,1401\n26,1401\n" * 500, rate=RATE, channel="z" if "z" in heading else None
    )
    np.testing.assert_allclose(recording.read()[0, :2], samples)


@pytest.mark.parametrize("row", ["{} -> {},{}", "[{}] {},{}", "{}\t{},{}", "{} -> ax:{},ay:{}", "{}: ax: {}, ay: {}"])
def test_a_time_stamp_is_a_column_of_its_own(opened, row):
    text = "".join(row.format(f"12:00:{n / RATE:06.3f}", X[n], Y[n]) + "\n" for n in range(len(X)))
    recording = opened(text, channel="2,3")
    assert recording.rate == RATE
    np.testing.assert_allclose(recording.read(), [X, Y], atol=1e-6)


@pytest.mark.parametrize("text", [TIMED + "0.33", TIMED + "0.33\n", TIMED + "0.3333333,0.1", TIMED + "0.3333333,1.5e-"])
def test_a_cut_last_row_is_left_out_with_a_note(opened, text):
    recording = opened(text)
    np.testing.assert_allclose(recording.read(), [X], atol=1e-6)
    assert recording.notes == ["the last row is cut short, and was left out"]


def test_a_decimal_comma_may_follow_a_time_stamp(opened):
    text = "".join(f"12:00:{n / RATE:06.3f} " + f"{x:.5f}\n".replace(".", ",") for n, x in enumerate(X))
    np.testing.assert_allclose(opened(text).read(), [X], atol=1e-6)


def test_a_repeated_header_holds_no_samples(opened):
    header = "Samples\t2000\t\nY_Unit_Label\tg\t\nDelta_X\t0.00025\t\nX_Value\tPump\tComment\n"
    recording = opened("".join(header + "".join(f"\t{x}\n" for x in half) for half in np.split(X, 2)))
    np.testing.assert_allclose(recording.read(), [X], atol=1e-6)
    assert "header is repeated" in recording.notes[0]


@pytest.mark.parametrize(
    "header",
    ["Y_Unit_Label,g,Volts\nn,a,b", "Unit: g\nUnit: V\nn,a,b", "n,a_g,b_mV", "n,a,b\n,G,V", "n,a_mps2_1,b_voltage_1"],
)
def test_volts_beside_g_stay_raw(opened, header):
    text = table(header, range(len(X)), X, Y)
    calibrated, volts = opened(text, rate=RATE, channel="a"), opened(text, rate=RATE, channel="b", unit="g")
    assert calibrated.unit != "raw"
    assert (calibrated.notes, volts.unit) == ([], "raw")
    assert "the unit g was not used" in volts.notes[0]


@pytest.mark.parametrize("heading", ["gyro_x,gyro_y,accX,accY", "gx,gy,ax,ay", "X (deg/s),Y (deg/s),X (g),Y (g)"])
def test_an_axis_is_the_accelerometers_and_not_the_gyroscopes(opened, heading):
    recording = opened(table(heading, 9 * Y, 9 * X, X, Y), rate=RATE, channel="x,y")
    np.testing.assert_allclose(recording.read(), [X, Y], atol=1e-6)


def test_whole_numbers_may_be_milli_g(opened):
    recording = opened(table("x", (X * 1000).astype(int)), rate=RATE, unit="mg")
    assert recording.unit == "g"
    np.testing.assert_allclose(recording.read(), [X], atol=1e-3)


def test_grouped_thousands_are_not_taken_for_decimals(opened):
    counts = (X * 3000).astype(int)
    text = "".join(f"{n};{count:,}\n".replace(",", ".") for n, count in enumerate(counts))
    np.testing.assert_array_equal(opened(text, rate=RATE).read(), [counts])


def test_grouped_thousands_may_stand_beside_dates(opened):
    counts = (X * 3000).astype(int)
    rows = (f"02.01.2027 03:04:{n / RATE:09.6f};" + f"{count:,}\n".replace(",", ".") for n, count in enumerate(counts))
    np.testing.assert_array_equal(opened("".join(rows)).read(), [counts])


def test_a_line_for_each_channel_is_read_across(opened):
    text = "\n".join(",".join(map(str, row)) for row in (X, Y))
    np.testing.assert_allclose(opened(text, rate=RATE, channel="2").read(), [Y], atol=1e-6)


def test_three_axes_are_named_as_they_were_asked_for(opened):
    text = table("t,Acc X (g),Acc Y (g),Acc Z (g)", np.arange(len(X)) / RATE, X, Y, -X)
    recording = opened(text, channel="z,y,axial=2")
    assert recording.axes == ("z", "y", "axial")
    np.testing.assert_allclose(recording.read(), [-X, Y, X], atol=1e-6)


def test_a_column_of_rpm_becomes_the_frames_speed(opened):
    text = table("t,acc,Speed (rpm)", np.arange(len(X)) / RATE, X, 1000 + np.arange(len(X)) / 12)
    assert [frame.rpm for frame in opened(text).frames("s", 0, 0.1)][:3] == pytest.approx([1050, 1150, 1250])


def test_each_channel_may_have_its_settings_below_its_name(opened):
    recording = opened(table("Channel,DE,FE\nUnit,g,m/s2\nSample rate,12000,12000", range(len(X)), X, Y), channel="FE")
    assert (recording.rate, recording.unit) == (RATE, "m/s2")


def test_a_velocity_is_never_taken_for_an_acceleration(opened):
    assert opened(TIMED.replace("(g)", "(mm/s)"), unit="g").unit == "raw"


def test_a_flat_signal_is_still_a_signal(opened):
    assert not opened("0.0\n" * 500, rate=RATE).read().any()


REFUSALS = {
    "two channels": (table("t,DE,FE", np.arange(len(X)) / RATE, X, Y), {}, r"2 \('DE'\), 3 \('FE'\)"),
    "unknown channel": (TIMED, {"channel": "fan"}, r"no channel 'fan'.*Pump"),
    "the time as a channel": (TIMED, {"channel": "1"}, "holds the time"),
    "no rate": (SINGLE, {}, "--rate"),
    "time without a unit": (table("time,acc", np.arange(len(X)) / 12, X), {}, "12 Hz if it is in s, or 12000 Hz"),
    "two rates": ("Sample rate: 25600\n" + TIMED, {}, "25600 or 12000"),
    "another rate": (TIMED, {"rate": 48000}, "48000 Hz, but the file says 12000"),
    "another unit": (TIMED, {"unit": "m/s2"}, "the file says g"),
    "spectrum": (
        "Sample rate: 12000\n" + table("Frequency (Hz),Peak (g)", np.arange(len(X)) * 1.5, abs(X)),
        {},
        "spectrum",
    ),
    "spectrum by its title": ("X Axis Unit:\tHz\n" + SINGLE, {"rate": RATE}, "spectrum"),
    "bare spectrum": (table("", np.arange(len(X)) * 1.5, abs(X)), {"rate": RATE}, "spectrum"),
    "shorter than promised": ("Block Size:,5000\n" + TIMED, {}, "4000 of the 5000"),
    "missing sample": (TIMED.replace(ROWS[3000], "0.25,"), {}, "line 3002 has no number"),
    "not a number": (TIMED.replace(ROWS[3000], "0.25,NaN"), {}, "line 3002 has no number"),
    "flawed first row": (TIMED.replace(ROWS[0], "0,ca. 0.1"), {}, "line 2 has no number"),
    "commas for everything": (
        table("a,b", X, Y).replace(".", ","),
        {"rate": RATE, "channel": "1"},
        "commas serve both",
    ),
    "stacked sensors": (table("sensor,acc", ["a", "b"] * 2000, X), {"rate": RATE}, "several values of 'sensor'"),
    "axes in turn": (table("_field,_value", ["x", "y"] * 2000, X), {"rate": RATE}, "values of '_field'"),
    "numbered axes": (table("k,acc", [101, 205] * 2000, X), {"rate": RATE, "channel": "acc"}, "values of 'k'"),
    "a late sensor": (table("where,acc", ["de"] * 19999 + ["fe"], np.tile(X, 5)), {"rate": RATE}, "'de' and 'fe'"),
    "a label to a line": ("".join(f"x:{x}\ny:{-x}\n" for x in X), {"rate": RATE}, "values of the labels"),
    "one number or two": ("25,1500\n26,1401\n" * 500, {"rate": RATE}, "one number or two"),
    "a flawed first count": (
        "n,x\n0,about 7\n" + table("1,5", range(2, 99), range(97, 0, -1)),
        {"rate": RATE},
        "line 2",
    ),
    "a time with a value": ("".join(f"12:00:00.{n:04}/{x},{x}\n" for n, x in enumerate(X)), {}, "a time and a value"),
    "a flawed first time": (TIMED.replace(ROWS[0], "about 0,0.1"), {}, "line 2 has no number"),
    "a short row": (TIMED.replace(ROWS[3000], "0.25"), {}, "line 3002 has 1 columns where the others have 2"),
    "accountants' negatives": (re.sub(r",-(.*)", r",(\1)", TIMED), {}, r"line 3 has no number.*\(0"),
    "a unit that changes": (f"Unit,g\n{TIMED}Unit,V\n{TIMED}", {}, "line 4003 changes a setting"),
    "two rates of channels": (
        table("Rate,4000,1000\nn,x,y", range(len(X)), X, Y),
        {"channel": "x,y"},
        "differ in rate",
    ),
    "a rate in baud": ("Data rate: 115200 baud\n" + SINGLE, {}, "no sample rate"),
    "prose": ("Dear Ann,\nthe pump is loud.\n", {}, "no rows of numbers"),
    "archive": ("PK\x03\x04", {}, "unpack it"),
    "empty": ("", {}, "empty"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_the_file_and_the_cause(opened, case):
    text, fields, cause = REFUSALS[case]
    with pytest.raises(UserError, match=rf"^export\.csv: .*{cause}"):
        opened(text, **fields).read()


def test_memory_does_not_grow_with_the_file(opened):
    peaks = []
    for repeats in (70, 210):
        recording = opened(SINGLE * repeats, rate=RATE)
        tracemalloc.start()
        assert sum(block.size for block in recording.blocks()) == repeats * len(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_real_analyser_export_gives_its_rate_and_unit(data):
    recording = open_recording(Entry(data / "formats/coco-export-machine-stopped.txt"))
    samples = recording.read()
    assert (recording.rate, recording.unit, samples.shape) == (25600, "g", (1, 37888))
    assert samples[0, 0] == pytest.approx(-2.41609624e-3)


@pytest.mark.parametrize(("heading", "unit"), [("accel", "raw"), ("accel (mg)", "g")])
def test_whole_numbers_are_counts_unless_the_file_names_their_unit(tmp_path, heading, unit):
    counts = np.random.default_rng(0).integers(-900, 900, 500)
    np.savetxt(path := tmp_path / "counts.csv", counts, fmt="%d", header=heading, comments="")
    assert open_recording(Entry(path, rate=1000, unit="g")).unit == unit


def three_channels(flaw=None):
    """With another `flaw` in the last cell of the middle column."""
    middle = [*Y[:-1], Y[-1] if flaw is None else flaw]
    return table("a,b,c", X, middle, -X)


@given(st.lists(st.tuples(st.sampled_from([None, "", "nan", 7]), st.sampled_from("abc")), min_size=2, max_size=8))
def test_a_channel_reads_the_same_whatever_was_read_before_it(tmp_path_factory, wanted):
    path = tmp_path_factory.getbasetemp() / "channels.csv"
    for flaw, channel in wanted:
        path.write_text(three_channels(flaw))
        samples = open_recording(Entry(path, rate=RATE, channel=channel)).read()[0]
        last = {None: Y[-1:], 7: [7]}.get(flaw, [])  # a last row without a number is a footer
        assert np.array_equal(samples, {"a": X, "b": np.append(Y[:-1], last), "c": -X}[channel].astype(np.float32))


def test_files_that_are_listed_for_each_channel_are_parsed_once(tmp_path, monkeypatch):
    parsed, loadtxt = [], np.loadtxt
    monkeypatch.setattr(np, "loadtxt", lambda lines, **how: parsed.append(len(lines)) or loadtxt(lines, **how))
    for number in range(3):
        (path := tmp_path / f"{number}.csv").write_text(table("a,b,c", X + number, Y, -X))
        parsed.clear()
        for channel in "abc":
            open_recording(Entry(path, rate=RATE, channel=channel)).read()
    assert sum(lines > len(X) for lines in parsed) == 1
