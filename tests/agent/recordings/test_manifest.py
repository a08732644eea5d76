import csv
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.recordings.entry import Entry
from agent.recordings.manifest import read_manifest, write_manifest
from models.errors import UserError

CLEAN = """path,channel,rate,unit,rpm,bearing,label,sensor,time
day 1/a.csv,2,12000,m/s2,1796.5,6205,inner_race,Lüfter,2027-01-03T14:05:00Z
b.wav,,,,,,,,2027-01-15T14:05:00Z
"""
DATES = ("2027-01-03T14:05:00Z", "2027-01-15T14:05:00Z")


def dated(*dates):
    return CLEAN.replace(DATES[0], dates[0]).replace(DATES[1], dates[1])


SPELLINGS = {
    "european": CLEAN.replace(",", ";").replace("1796.5", "1.796,5").replace("12000", "12.000"),
    "tabs": CLEAN.replace(",", "\t"),
    "title and blank rows": "Route 7,,\n\n" + CLEAN.replace("\n", ",,\r\n,,,\r\n"),
    "headings by hand": CLEAN.replace("path,channel,rate", "Path , CHANNEL, Rate (Hz)"),
    "cells by hand": CLEAN.replace("12000,m/s2", " 12 kHz, m/s²").replace("inner_race", "Inner Race"),
    "through pandas": CLEAN.replace(",2,", ",2.0,").replace("6205", "6205.0").replace("b.wav,,,", "b.wav,,NaN,"),
    "thousands": CLEAN.replace("12000", '"12,000"'),
    "day first": dated("03/01/2027 14:05", "15/01/2027 14:05"),
    "month first": dated("1/3/27 2:05 PM", "1/15/27 2:05 PM"),
    "dotted dates": dated("03.01.2027 14:05:00", "15.01.2027 14:05:00"),
    "zones": dated("2027-01-03 16:05 UTC+2", "15 Jan 2027 15:05 +01:00"),
    "numbers for dates": dated("46390.586805555555", "1800021900"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return read_manifest(tmp_path / "list.csv")

    return read


def test_rows_become_entries_with_paths_relative_to_the_manifest(read, tmp_path):
    full = {"channel": "2", "rate": 12000, "unit": "m/s2", "rpm": 1796.5, "bearing": "6205", "label": "inner_race"}
    assert read(CLEAN) == [
        Entry(tmp_path / "day 1/a.csv", "day 1/a.csv", **full, sensor="Lüfter", time=1798985100),
        Entry(tmp_path / "b.wav", "b.wav", time=1800021900),
    ]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_entries(read, spelling):
    assert read(SPELLINGS[spelling]) == read(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings_and_paths_are_read(read, encoding):
    entry = read(CLEAN.replace("1/a", "1\\a"), encoding)[0]
    assert replace(entry, source="day 1/a.csv") == read(CLEAN)[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dated("03/01/2027 14:05", "04/01/2027 14:05"), "line 2: .*day or the month"),
        (dated("14:05", "14:06"), "line 2: .*not a whole date"),
        (dated("2027-01-03 14:05 CST", DATES[1]), "line 2: .*known zone"),
        (dated("1.8E+09", DATES[1]), "line 2: .*lost its last digits"),
        ("path;rpm\na.csv;1.797", "line 2: .*1.797 or 1797"),
        (CLEAN.replace("12000", "fast"), "line 2: rate 'fast'"),
        (CLEAN.replace("m/s2", "mm/s"), "line 2: unit"),
        (CLEAN.replace("1796.5", "1796,5"), "line 2 has more cells"),
        (CLEAN.replace("b.wav", ""), "line 3: it has no path"),
        (CLEAN.replace("path", "file"), "needs a heading `path`"),
        (CLEAN.replace("rpm", "rate"), "two columns"),
        ("path,rate\n", "no recordings"),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_line(read, text, cause):
    with pytest.raises(UserError, match=rf"list\.csv.*{cause}"):
        read(text)


@given(
    st.from_regex(r"[-=+@'0-9a-zé;,\" ]{0,8}[a-z0-9]", fullmatch=True),
    st.floats(0, 5000).map(lambda rpm: round(rpm, 3)),
)
def test_a_written_manifest_reads_back_and_holds_no_formula(tmp_path_factory, sensor, rpm):
    folder = tmp_path_factory.mktemp("written")
    entry = Entry(folder / "a.wav", "a.wav", sensor=sensor, rpm=rpm, time=1798985100.25)
    write_manifest(folder / "manifest.csv", [entry])
    assert read_manifest(folder / "manifest.csv") == [entry]
    (row,) = csv.DictReader((folder / "manifest.csv").read_text("utf-8-sig").splitlines())
    assert row["sensor"][0] not in "-=+@0123456789" and row["label"] == ""


def test_a_row_of_totals_is_no_recording(tmp_path):
    (path := tmp_path / "route.csv").write_text("path,rpm,unit\ntotal.csv,1480,mm/s²\nTotal,1480000000,\n")
    assert [(entry.source, entry.unit) for entry in read_manifest(path)] == [("total.csv", "mm/s2")]
