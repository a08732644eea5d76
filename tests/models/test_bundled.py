"""The promises made of the three models that ship."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from bearingwatch.evaluation.experiments.bench import Bench
from bearingwatch.evaluation.experiments.models import by_rig, classify, model
from models.file import BUNDLED, BUNDLED_FOLDER, load_model
from models.inference import load_classifier
from models.resampling import resample
from simulator.synthetic import PLANT, SHAPES, Fault, random_machine, render
from simulator.synthetic.tape import sweep_recording


def opinions(classifier, samples, rate=12000):
    return classify(classifier, resample(samples, rate=rate, target=classifier.model.card.rate))[1]


def cwru(data):
    return [entry for entry in read_manifest(data / "recordings.csv") if entry.rig == "cwru"]


@pytest.fixture(scope="module")
def classifiers():
    return {name: load_classifier(name) for name in BUNDLED}


def test_together_they_stay_under_30_mb_and_know_no_other_rig():
    assert sum(path.stat().st_size for path in BUNDLED_FOLDER.iterdir()) < 30e6
    assert {rig for name in BUNDLED for rig in load_model(name).card.trained_on.rigs} == {"cwru", "synthetic"}


def test_each_was_shown_every_struck_part_and_so_names_them():
    assert [load_model(name).names_parts for name in BUNDLED] == [True, True, True]


@pytest.mark.parametrize("name", ["tfrcnn-small", "rtfanet"])
def test_the_plant_is_familiar_and_named_rightly(classifiers, name):
    for machine in PLANT.values():
        for label in classifiers[name].model.card.labels:
            case = replace(machine, seed=1000, fault=label.fault and Fault(label.fault, strength=3))
            votes = opinions(classifiers[name], render(case, seconds=0.7, start=45))
            assert {(vote.label, vote.familiar) for vote in votes} == {(label, True)}, machine.name


@pytest.mark.parametrize("name", BUNDLED)
def test_noise_tones_silence_and_other_machines_are_unfamiliar(classifiers, name):
    noise, time = np.random.default_rng(0).normal(size=4200), np.arange(4200) / 12000
    signals = [noise, noise.cumsum(), np.diff(noise), (noise / 2).round(), 0 * noise]
    signals += [np.sin(2 * np.pi * hz * time) + 0.05 * noise for hz in (30, 1000, 3000)]
    faults = zip(range(20), cycle([None, Fault("inner_race"), Fault("outer_race")]))
    signals += [render(random_machine(seed, fault=fault), seconds=0.35) for seed, fault in faults]
    votes = [vote for signal in signals for vote in opinions(classifiers[name], signal)]
    assert [vote.familiar for vote in votes] == [False] * len(signals)


@pytest.mark.parametrize("name", ["tfrcnn-small", "tfrcnn"])
def test_both_tfrcnns_name_99_5_per_cent_of_cwrus_last_30(data, tmp_path, name):
    entries = [e for e in cwru(data) if name == "tfrcnn-small" or not any(s in e.note for s in ("028", "@3", "@12"))]
    *accuracies, familiar, wrong = model(entries, Bench(tmp_path, network=name))
    assert min(row.percent[0] for row in accuracies) >= 99.5
    assert familiar.percent[0] >= 98
    assert wrong.percent == [0]


def test_the_healthy_records_roll_off_is_not_what_makes_them_healthy(data, classifiers):
    for entry in cwru(data)[::3]:
        samples = open_recording(entry).part(0.9, 1).read()[0]
        votes = opinions(classifiers["tfrcnn-small"], resample(samples, rate=12000, target=10000), rate=10000)
        assert {vote.label.name for vote in votes} == {entry.label}


def test_rtfanet_follows_cwru_through_a_speed_sweep(data, classifiers):
    votes = [
        (vote.familiar, vote.label.name == entry.label)
        for entry, shape in zip([e for e in cwru(data) if e.label != "ball"][::3], cycle(SHAPES))
        for vote in opinions(
            classifiers["rtfanet"], sweep_recording(open_recording(entry).part(0.7, 1), shape).read()[0]
        )
    ]
    assert votes.count((True, True)) >= 0.9 * len(votes)
    assert (True, False) not in votes


def test_rtfanet_has_no_class_for_a_ball_fault_and_abstains(data, classifiers):
    for entry in [entry for entry in cwru(data) if entry.label == "ball"][::2]:
        votes = opinions(classifiers["rtfanet"], open_recording(entry).part(0.9, 1).read()[0])
        assert not any(vote.familiar for vote in votes), entry.note


def test_every_other_rig_is_unfamiliar(data, classifiers):
    entries = [*read_manifest(data / "recordings.csv"), *read_manifest(data / "lives.csv")]
    strangers = [entry for rig, own in by_rig(entries, 6) if rig != "cwru" for entry in own]
    assert len({entry.rig for entry in strangers}) == 6
    for entry in strangers:
        recording = open_recording(entry)
        samples = recording.read()[0, : int(0.7 * recording.rate)]
        for classifier in classifiers.values():
            assert not any(vote.familiar for vote in opinions(classifier, samples, recording.rate)), entry.name
