"""Each experiment at toy size, on files generated in its dataset's layout."""

import json
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.io import savemat

from bearingwatch.evaluation.experiments import bench, rtfanet, tfrcnn
from simulator.datasets import cwru
from simulator.synthetic import PLANT, SHAPES, Fault, ramp, render
from tests.support.cli import run
from tests.support.datasets import build_dataset

FAULTS = {"H": None, "I": Fault("inner_race", strength=4), "O": Fault("outer_race", strength=4)}


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Gives an experiment's rows by name, with far fewer windows than the papers use."""
    monkeypatch.setattr(tfrcnn, "_TAUGHT", 60)
    monkeypatch.setattr(tfrcnn, "_TESTED", 10)
    monkeypatch.setattr(rtfanet, "_WINDOWS", 60)
    monkeypatch.setattr(rtfanet, "_SMALL_IMAGES", replace(rtfanet.DESIGNS["H"], taught=30, tested=6))
    for name, design in rtfanet.DESIGNS.items():
        monkeypatch.setitem(rtfanet.DESIGNS, name, replace(design, taught=30, tested=30))
    monkeypatch.setattr("bearingwatch.evaluation.experiments.results.draw_confusions", lambda rows, path: None)

    def evaluate(*arguments, effort=0.001):
        status, output, errors = run("evaluate", *arguments, "--runs", tmp_path / "runs", "--effort", effort, "--json")
        assert status == 0, errors
        return {row["name"]: row for row in json.loads(output)}

    return evaluate


@pytest.fixture(scope="module")
def ottawa(tmp_path_factory):
    folder, time = tmp_path_factory.mktemp("ottawa"), np.arange(80_000) / 200_000
    for health, fault in FAULTS.items():
        for profile, shape in zip("ABCD", SHAPES, strict=True):
            speed = ramp(shape, low=0.7, high=1, seconds=0.4)
            machine = replace(PLANT["hoist"], rate=200_000, fault=fault, speed=speed, seed=ord(profile))
            encoder = 4.0 * (speed.integral(time) * machine.rpm / 60 * 1024 % 1 < 0.5)
            channels = {"Channel_1": render(machine, seconds=0.4)[:, None], "Channel_2": encoder[:, None]}
            savemat(folder / f"{health}-{profile}-1.mat", channels)
    return folder


def test_a_design_learns_on_files_in_ottawas_layout_and_is_not_run_twice(evaluate, ottawa, monkeypatch):
    [(name, row)] = evaluate("ottawa", ottawa, "--only", "design G", effort=0.15).items()
    assert name == "design G (real speed changes)"
    assert np.sum(row["confusion"], axis=1).tolist() == [10, 10, 10]
    assert row["percent"][0] > 50
    monkeypatch.setattr(bench, "fit", None)
    assert evaluate("ottawa", ottawa, "--only", "design G", effort=0.15) == {name: row}


def test_two_designs_that_part_the_same_windows_differently_are_each_run(evaluate, ottawa, monkeypatch):
    for taught in (30, 12):
        monkeypatch.setitem(rtfanet.DESIGNS, "H", replace(rtfanet.DESIGNS["H"], taught=taught, tested=60 - taught))
        [row] = evaluate("ottawa", ottawa, "--only", "design H").values()
        assert row["count"] == 60 - taught


@pytest.mark.parametrize(
    ("experiment", "papers"),
    [
        ("inputs", [99.8, 94.13, 93.51, 85.62]),
        ("attention", [99.8, 97.17, 93.09, 90.34, 81.5]),
        ("ottawa-splits", [99.8, None]),
    ],
)
def test_each_ablation_stands_beside_the_papers_figure(evaluate, ottawa, experiment, papers):
    assert [row["paper"] for row in evaluate(experiment, ottawa).values()] == papers


@pytest.mark.parametrize("built", [False, True])
def test_the_four_ims_classes_come_from_the_right_bearings_and_times(evaluate, tmp_path, monkeypatch, built):
    """Only the sources that the experiment should use carry a tone, each its own."""
    rng = np.random.default_rng(0)
    tones = {"1st_test": {(4, False): 0.3, (4, True): 1.0, (6, True): 1.7}, "2nd_test": {(0, True): 2.4}}
    for test, columns in (("1st_test", 8), ("2nd_test", 4), ("3rd_test", 4)):
        (folder := tmp_path / "ims/4. Bearings/4. Bearings/IMS" / test).mkdir(parents=True)
        for burst in range(12):
            samples = rng.normal(0, 0.1, (1024, columns))
            for (column, late), pitch in tones.get(test, {}).items():
                samples[:, column] += np.sin(pitch * np.arange(1024)) * (late == (burst >= 5))
            name = f"{datetime(2003, 10, 22) + timedelta(minutes=10 * burst):%Y.%m.%d.%H.%M.%S}"
            np.savetxt(folder / name, samples, "%.3f", "\t")
    if built:
        build_dataset("ims", tmp_path / "ims", monkeypatch)
    source = "dataset:ims" if built else tmp_path / "ims"
    [row] = evaluate("ims", source, "--network", "tfrcnn-small", effort=0.06).values()
    assert (row["percent"], row["count"]) == ([100], 267)


def test_a_built_cwru_gives_each_class_its_drive_end_record(evaluate, tmp_path, monkeypatch):
    """The fan end's bearings and sensor, and the 48 kHz faults, have records of the same names."""
    (raw := tmp_path / "raw").mkdir()
    conditions, rng = sorted({record.condition for record in cwru.RECORDS.values()}), np.random.default_rng(0)
    for number, record in cwru.RECORDS.items():
        time, noise = np.arange(record.rate // 10) / record.rate, rng.normal(0, 0.1, record.rate // 10)
        wanted = record.end == "DE" and (record.rate == 12000 or record.condition == "Normal")
        tone = np.sin(2 * np.pi * (300 + 230 * conditions.index(record.condition)) * time) * wanted
        savemat(raw / f"{number}.mat", {f"X{number:03}_DE_time": noise + tone, f"X{number:03}_FE_time": noise})
    build_dataset("cwru", raw, monkeypatch)
    [row] = evaluate("cwru", "dataset:cwru", "--network", "tfrcnn-small", "--only", "DS4", effort=0.06).values()
    assert row["percent"] == [100]


def test_cwru_is_tested_across_loads_branches_and_splits(evaluate, data):
    small = (data / "recordings.csv", "--network", "tfrcnn-small")
    rows = evaluate("cwru", *small, "--only", "DS1", "--seeds", 2)
    assert list(rows) == [f"DS1, tested on DS{load}" for load in range(4)]
    assert {(len(row["percent"]), row["count"]) for row in rows.values()} == {(2, 20)}
    assert list(evaluate("branches", *small)) == ["TSRCNN on DS4", "FSRCNN on DS4", "VGG13 on DS4"]
    assert [len(row["labels"]) for row in evaluate("cwru-splits", *small).values()] == [10, 10, 3, 3]


def test_teaching_holds_out_a_whole_speed(evaluate, tmp_path):
    rows = ["path,rate,rpm,label,rig", "fan.npy,12000,1470,,fan"]
    np.save(tmp_path / "fan.npy", render(PLANT["fan"], seconds=1))
    for rpm in (1500, 1780):
        for fault in (None, Fault("outer_race", strength=4)):
            label = fault.part if fault else "healthy"
            np.save(tmp_path / f"{label}{rpm}.npy", render(replace(PLANT["pump"], rpm=rpm, fault=fault), seconds=2))
            rows.append(f"{label}{rpm}.npy,12000,{rpm},{label},pump")
    (tmp_path / "list.csv").write_text("\n".join(rows))
    named, _, wrong, strangers = evaluate("teaching", tmp_path / "list.csv", "--only", "1500", effort=0.02).values()
    assert named["confusion"] == [[2, 0], [0, 2]]
    assert (wrong["percent"], strangers["percent"]) == ([0], [0])


def test_confusion_matrices_and_grad_cam_are_drawn(ottawa, tmp_path):
    status, output, _ = run("evaluate", "model", ottawa, "--runs", tmp_path)
    assert (status, "ottawa: votes familiar" in output) == (0, True)
    assert run("evaluate", "gradcam", ottawa / "I-A-1.mat", "--out", tmp_path / "cam.png")[0] == 0
    assert {(tmp_path / name).read_bytes()[:4] for name in ("model.png", "cam.png")} == {b"\x89PNG"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["cwru"], "needs the CWRU"), (["ims"], "1st_test"), (["ottawa", "--network", "tfrcnn"], "rtfanet-paper")],
)
def test_an_experiment_says_what_it_lacks(ottawa, arguments, message):
    status, _, errors = run("evaluate", *arguments, ottawa)
    assert (status, message in errors) == (2, True)
