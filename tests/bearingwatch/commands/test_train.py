import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from agent.recordings.manifest import read_manifest
from bearingwatch.teaching.custom import plan_lesson
from models.file import load_model
from models.inference.classifier import has_gpu
from simulator.synthetic import Fault, random_machine, render
from tests.support.cli import run

MACHINE = random_machine(3, rate=16000)
FAULTS = {"Good": None, "inner race": Fault("inner_race", strength=4)}
TRAIN = ("train", "--manifest", "list.csv", "--out", "mine.safetensors")


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    """Good1.npy to Good3.npy and likewise for the fault; the manifest lists the first two of each."""
    monkeypatch.chdir(tmp_path)
    for label, fault in FAULTS.items():
        for seed in (1, 2, 3):
            np.save(f"{label}{seed}.npy", render(replace(MACHINE, seed=seed, fault=fault), seconds=6))
    write_manifest([(f"{label}{seed}", label) for label in FAULTS for seed in (1, 2)])


def write_manifest(rows):
    with open("list.csv", "w") as file:  # noqa: PTH123
        file.writelines(["path,rate,label\n", *(f"{name}.npy,16000,{label}\n" for name, label in rows)])


def test_a_fine_tuned_model_knows_its_machine_and_abstains_on_another(tmp_path):
    status, output, _ = run(*TRAIN, "--from", "tfrcnn-small", "--steps", 80)
    assert status == 0
    assert "other recordings" in output
    assert "Too little" not in output
    assert re.search("inner_race will raise only `anomalous`.* labelled outer_race, ball", output)
    assert re.search("inner_race +anomalous", output)
    card = load_model("mine.safetensors").card
    assert (card.rate, card.trained_on.parent) == (16000, "tfrcnn-small")
    assert not list(tmp_path.glob("*.resume"))

    np.save("other.npy", render(random_machine(4, rate=16000), seconds=4))
    files = ("Good3.npy", "inner race3.npy", "other.npy")
    _, output, _ = run("diagnose", *files, "--rate", 16000, "--model", "mine.safetensors", "--json")
    verdicts = [json.loads(line) for line in output.splitlines()]
    assert [verdict["classifier"]["familiar"] for verdict in verdicts] == [True, True, False]
    assert [verdict["severity"] for verdict in verdicts] == [None, "warning", None]
    assert "recognises inner race damage, but was not shown every part" in verdicts[1]["reason"]
    assert verdicts[1]["classifier"]["label"] == "inner_race"


@pytest.mark.parametrize(
    ("labels", "advice"),
    [
        (("inner race", "OR007", "ball"), []),
        (("cavitation",), []),
        (("inner race", "OR007"), [("inner_race, or007", "ball")]),
        (("cage", "cavitation"), [("cage", "inner_race, outer_race, ball")]),
    ],
)
def test_the_plan_says_which_labels_will_name_no_part_and_what_to_add(labels, advice):
    write_manifest([("Good1", "healthy"), *(("inner race1", label) for label in labels)])
    plan = plan_lesson(read_manifest(Path("list.csv")), name="mine", start="tfrcnn-small")
    assert re.findall(r"Alone, (.*) will raise only .* labelled (.*)\.", "\n".join(plan.notes)) == advice


def test_one_recording_of_a_label_is_too_little_to_tell_and_blank_labels_are_counted():
    write_manifest([("Good1", "healthy"), ("inner race1", "[red]odd"), ("Good2", "")])
    status, output, _ = run(*TRAIN, "--steps", 2, "--rate", 8000)
    assert status == 0
    assert "Too little data to tell for [red]odd" in output
    assert "no label: 1" in output
    assert load_model("mine.safetensors").card.rate == 8000


def test_dropouts_dead_axes_and_a_stub_are_named_and_change_nothing():
    assert run(*TRAIN, "--steps", 2)[0] == 0
    clean = load_model("mine.safetensors")
    np.save("Good1.npy", np.insert(np.load("Good1.npy"), 9000, np.zeros(8000)))
    np.save("stub.npy", np.load("Good3.npy")[:900])
    np.save("Good2.npy", np.stack([samples := np.load("Good2.npy"), 0 * samples], axis=1))
    rows = ["Good1.npy,16000,Good,", 'Good2.npy,16000,Good,"x=1,y=2"', "stub.npy,16000,Good,"]
    rows += [f"inner race{seed}.npy,16000,inner race," for seed in (1, 2)]
    Path("list.csv").write_text("\n".join(["path,rate,label,channel", *rows]))
    status, output, errors = run(*TRAIN, "--steps", 2, "--overwrite")
    assert status == 0, errors
    assert "left out of: Good1.npy, Good2.npy\nLeft out as much too short: stub.npy" in output
    assert load_model("mine.safetensors").digest == clean.digest


def test_bursts_among_long_recordings_set_the_window_and_are_familiar(tmp_path):
    bursts = [(f"{label}-burst{n}", label) for label in FAULTS for n in range(3)]
    for seed, (name, label) in enumerate(bursts):
        np.save(name, render(replace(random_machine(4, rate=16000), seed=seed, fault=FAULTS[label]), seconds=0.14))
    write_manifest([*bursts, *((f"{label}{seed}", label) for label in FAULTS for seed in (1, 2, 3))])
    assert "windows of only 0.13 s" in run(*TRAIN, "--from", "tfrcnn-small", "--steps", 80, "--seed", 1)[1]
    model = tmp_path / "mine.safetensors"
    _, output, _ = run("diagnose", "inner race-burst0.npy", "--rate", 16000, "--model", model, "--json")
    verdict = json.loads(output)
    assert (verdict["state"], verdict["classifier"]["label"]) == ("anomalous", "inner_race")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("Good1", ""), ("Good2", "")], "no row has a `label`"),
        ([("Good1", "healthy"), ("Good2", "Healthy")], "at least two labels"),
        ([("Good1", "monday"), ("Good2", "tuesday")], "says healthy"),
        ([("Good1", "healthy"), ("absent", "ball")], "absent.npy"),
        ([("Good1", "healthy"), ("short", "ball")], "short.npy is shorter"),
        ([("Good1", "healthy"), ("brief", "ball")], "ball has too little data"),
        ([("Good1", "healthy"), ("flat", "ball")], "flat.npy is flat"),
    ],
)
def test_what_cannot_be_learnt_is_refused_with_its_cause(rows, message, tmp_path):
    for name, samples in {"short": np.sin(range(100)), "brief": np.sin(range(900)), "flat": np.ones(9000)}.items():
        np.save(name, samples)
    write_manifest(rows)
    status, _, errors = run(*TRAIN)
    assert (status, message in errors) == (2, True), errors
    assert not list(tmp_path.glob("mine*"))


def test_an_existing_file_is_not_overwritten(tmp_path):
    (tmp_path / "mine.safetensors").write_text("a week's work")
    status, _, errors = run(*TRAIN)
    assert (status, "--overwrite" in errors) == (2, True)
    assert (tmp_path / "mine.safetensors").read_text() == "a week's work"


@pytest.mark.skipif(has_gpu(), reason="needs a machine without a GPU")
def test_a_gpu_that_is_not_there_is_refused_before_anything_is_written(tmp_path):
    status, _, errors = run(*TRAIN, "--device", "cuda")
    assert (status, list(tmp_path.glob("mine*"))) == (2, [])
    assert "no usable NVIDIA GPU" in errors
