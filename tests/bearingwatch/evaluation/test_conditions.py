import json
from dataclasses import replace

import numpy as np

from simulator.synthetic import PLANT, Trouble, render
from tests.support.cli import run


def test_records_are_judged_against_the_healthy_ones_of_their_speed(tmp_path):
    records = [(1470, "healthy", None), (1470, "unbalance", "unbalance"), (1470, "looseness", "misalignment")]
    records += [(1780, "healthy", None), (1780, "cavitation", "friction")]
    rows = ["path,rate,unit,rpm,rig,label"]
    for number, (rpm, label, condition) in enumerate(records):
        machine = replace(PLANT["fan"], rpm=rpm, trouble=condition and Trouble(condition))
        np.save(tmp_path / f"{number}.npy", render(machine, seconds=2))
        rows.append(f"{number}.npy,12000,raw,{rpm},fan,{label}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))

    status, output, errors = run("evaluate", "conditions", tmp_path / "manifest.csv", "--json")
    assert status == 0, errors
    scored = [row for row in json.loads(output) if (row["trial"], row["given"]) == ("after healthy", "speed only")]
    assert [(row["split"], row["label"], row["right"], row["named"]) for row in scored] == [
        ("development", "looseness", 0, {"misalignment": 1}),
        ("development", "unbalance", 1, {"unbalance": 1}),
        ("held out", "cavitation", 1, {"friction": 1}),
    ]


def test_recordings_without_a_condition_are_refused(tmp_path):
    np.save(tmp_path / "0.npy", np.zeros(100))
    status, _, errors = run("evaluate", "conditions", tmp_path / "0.npy")
    assert status == 2
    assert "no recording has an rpm" in errors
