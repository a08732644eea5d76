import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from agent.diagnosis.bearings import parse_bearing
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from models.errors import UserError
from simulator.datasets import cwru
from simulator.sources import entries_of
from tests.support.datasets import build_dataset

NOISE = np.random.default_rng(0).normal(size=(8, 200))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_ottawa(path):
    """A second in which the shaft goes from 900 to 1500 rpm."""
    time = np.arange(200_000) / 200_000
    encoder = 4.0 * ((15 * time + 5 * time**2) * 1024 % 1 < 0.5) + 0.2 * np.sin(1e5 * time)
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"Channel_1": np.sin(999 * time)[:, None], "Channel_2": encoder[:, None]})


def test_a_cwru_folder_agrees_with_the_manifest_of_the_same_files(data):
    found = {entry.path: entry for entry in entries_of(data / "cwru")}
    listed = [entry for entry in read_manifest(data / "recordings.csv") if entry.rig == "cwru"]
    assert len(listed) == 64
    for entry in listed:
        assert found[entry.path].rpm == pytest.approx(entry.rpm, rel=0.005)
        assert replace(found[entry.path], source=entry.source, rpm=entry.rpm, note=entry.note) == entry
    official, short = found[data / "cwru/97.mat"], found[data / "cwru/174.mat"]
    assert (official.rate, short.rate, short.channel) == (48000, 48000, "X173_DE_time")


def test_a_cwru_file_that_holds_two_records_gives_its_own(tmp_path):
    savemat(tmp_path / "99.mat", {f"X0{n}_DE_time": np.zeros((250_000, 1), np.float32) for n in (98, 99)})
    (entry,) = entries_of(tmp_path)
    assert (entry.channel, entry.rate, entry.rpm, entry.label) == ("X099_DE_time", 48000, 1750, "healthy")


def test_a_file_that_only_shares_a_cwru_name_is_told_nothing(tmp_path):
    savemat(tmp_path / "105.mat", {"x": NOISE[0]})
    assert [(entry.rate, entry.label) for entry in entries_of(tmp_path)] == [(None, None)]


def test_the_cwru_table_agrees_with_an_independent_one():
    package = pytest.importorskip("bearing_datasets")
    rows = csv.DictReader((Path(package.__file__).parent / "datasets/cwru/files.csv").read_text().splitlines())
    parts = {"": "Normal", "inner_race": "IR", "outer_race": "OR", "rolling_element": "B"}
    theirs = {
        int(Path(row["file"]).stem): (
            parts[row["sub_element"]] + row["fault_size_in"][2:] + f"@{row['or_position'][:-3]}".rstrip("@"),
            int(row["load_hp"]),
            int(row["fs"]),
            row["fault_end"] or "DE",
        )
        for row in rows
    }
    assert theirs == cwru.RECORDS


@pytest.mark.parametrize(("test", "columns", "third"), [("1st_test", 8, [4, 5]), ("2nd_test", 4, [2])])
def test_an_ims_file_is_four_bearings_at_the_time_in_its_name(tmp_path, test, columns, third):
    (tmp_path / test).mkdir()
    np.savetxt(tmp_path / test / "2004.02.12.10.32.39", NOISE[:columns].T, "%.3f", delimiter="\t")
    entries = entries_of(tmp_path)
    assert [(entry.sensor, entry.time) for entry in entries] == [
        (f"ims/{test}/bearing-{n}", 1076581959) for n in "1234"
    ]
    np.testing.assert_allclose(open_recording(entries[2]).read(), NOISE[third], atol=1e-3)


def test_an_ottawa_file_takes_its_speed_from_the_encoder(tmp_path):
    write_ottawa(tmp_path / "2 Data with inner race fault/I-A-1.mat")
    (entry,) = entries_of(tmp_path)
    speeds = [frame.rpm for frame in open_recording(entry).frames("s", 0, 0.1)]
    assert (entry.label, speeds[:-1]) == ("inner_race", pytest.approx(np.arange(930, 1450, 60), rel=0.002))


def test_xjtu_and_femto_bursts_are_ordered_by_number_and_temperatures_are_left_out(tmp_path):
    for number in (10, 2):
        write(tmp_path / f"40Hz10kN/Bearing3_1/{number}.csv", "Horizontal,Vertical\n" + "0.1,0.2\n" * 50)
    rows = "".join(f"8;8;0;{425040 + 39 * n:.4e};{x:.3f};0.1\n" for n, x in enumerate(NOISE[0]))
    write(tmp_path / "Test_set/Bearing1_4/acc_00002.csv", rows)
    write(tmp_path / "Test_set/Bearing1_4/temp_00001.csv", "8;8;0;1;70.1\n")
    second, tenth, femto = entries_of(tmp_path)
    assert (tenth.time - second.time, second.rpm, femto.rpm) == (480, 2400, 1800)
    np.testing.assert_allclose(open_recording(femto).read()[0], NOISE[0], atol=1e-3)


def test_a_csv_is_a_manifest_only_if_it_lists_paths(tmp_path):
    write(tmp_path / "list.csv", "Path;Rate\na.csv;12000\n")
    write(tmp_path / "a.csv", "acc\n0.1\n0.2\n")
    assert [entry.rate for name in ("list.csv", "a.csv") for entry in entries_of(tmp_path / name)] == [12000, None]


def test_a_dataset_built_by_the_package_gives_the_same_as_its_files(tmp_path, monkeypatch):
    write_ottawa(tmp_path / "raw/O-A-1.mat")
    build_dataset("ottawa_2018", tmp_path / "raw", monkeypatch)

    built, published = (open_recording(*entries_of(source)) for source in ("dataset:ottawa_2018", tmp_path / "raw"))
    np.testing.assert_array_equal(built.read(), published.read())
    assert (built.rate, built.speed, built.entry.label) == (published.rate, published.speed, "outer_race")
    assert parse_bearing(built.entry.bearing).orders == pytest.approx(parse_bearing("ER16K").orders, rel=1e-3)
    with pytest.raises(UserError, match="bearing-datasets build ims"):
        entries_of("dataset:ims")
