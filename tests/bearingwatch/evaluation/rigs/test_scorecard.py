"""The scorecard's own workings, on made-up rigs whose answers are known."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from agent.diagnosis.verdict import Status
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from bearingwatch.evaluation.rigs import judges
from bearingwatch.evaluation.rigs.data import RECORD_CASES, Life, Rigs, read_rigs, told
from bearingwatch.evaluation.rigs.figures import Counts, LifeFigures, life_figures, record_figures, score
from bearingwatch.evaluation.rigs.held_out import CANDIDATES, best_without, rig_costs
from bearingwatch.evaluation.rigs.judges import Core, Peer
from bearingwatch.evaluation.rigs.peers import plain_rule
from models.errors import UserError
from simulator.sources import recording_of
from simulator.synthetic import PLANT, Fault, render
from tests.support.cli import run

HEALTHY, SUSPECT, ANOMALOUS = Status("healthy"), Status("suspect"), Status("anomalous", None, "warning")
OUTER, BALL = Status("fault", "outer_race", "warning"), Status("fault", "ball", "critical")
PUMP = PLANT["pump"]
DAMAGED = replace(PUMP, fault=Fault("outer_race"))


def burst(**entry):
    return Recording.of(np.zeros(8), Entry(**{"path": Path(), "rate": 1000.0} | entry))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three records and a life that fails in its last third; a second manifest adds two odd records."""
    folder = tmp_path_factory.mktemp("rigs")

    def row(name, machine, start=0, **fields):
        np.save(folder / f"{name}.npy", render(machine, seconds=1.5, start=start))
        return {"path": f"{name}.npy", "rate": 12000, "unit": "g", "rpm": 1780, "bearing": "6205"} | fields

    manifests = {
        "recordings": [
            row("a", DAMAGED, label="outer_race", rig="[/one]"),
            row("b", PUMP, label="unbalance", rig="[/one]"),
            row("c", DAMAGED, label="inner_race", rig="cwru"),
        ],
        "more-recordings": [
            row("d", PUMP, label="", rig="engine"),
            row("e", DAMAGED, label="damaged", rig="field", bearing="no such bearing"),
        ],
        "lives": [
            row(n, DAMAGED if n >= 10 else PUMP, 2 * n, rig="run", sensor="s", time=1.6e9 + 600 * n) for n in range(15)
        ],
    }
    for name, rows in manifests.items():
        with (folder / f"{name}.csv").open("w") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    return folder


def test_the_command_scores_every_judge_and_the_network_sits_out_its_own_rig(folder):
    scorecard = json.loads(run("evaluate", "rigs", folder, "--synthetic-hours", "0.03", "--json")[1])
    for judge in ("development", "left_out", "plain_rule"):
        assert tuple(scorecard[judge]["records"]) == RECORD_CASES
        records = scorecard[judge]["records"]["geometry and speed"]
        assert Counts(**records["total"]["damaged"]) == Counts(2, 2, 1, 1, 0, 0)
        assert records["others"] == {"e.npy": ["unknown", None, None]}
        assert 10 <= scorecard[judge]["lives"]["geometry and speed"]["s"]["first_alarm"] <= 13
    assert list(scorecard["network"]["records"]["geometry and speed"]["by_rig"]) == ["[/one]"]
    assert list(scorecard["chosen"]) == ["[/one]", "cwru", "engine", "field", "run"]
    assert scorecard["chosen"]["run"].keys() == CANDIDATES.keys()
    assert scorecard["disturbed"]["swept by 30%"]["damaged"]["right_part"] == 1
    assert scorecard["synthetic"]["records"]["geometry and speed"]["by_rig"]["drive"]["sound"]["records"] == 1
    assert {"drive", "belt", "gearbox", "reciprocating"} <= scorecard["synthetic"]["alarms"]["nothing"].keys()


def test_the_tables_hold_every_part_and_a_name_stays_text(folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    output = run("evaluate", "rigs", folder, "--synthetic-hours", "0.01", "--no-left-out")[1]
    titles = ["Records, given speed only", "By rig", "Unlabelled", "Lives, given nothing", "Synthetic records"]
    for text in (*titles, "plain rule", "network alone", "[/one]", "e.npy", "stated 3% low", "reciprocating"):
        assert text in output
    assert "left out" not in output


def test_the_two_manifests_are_needed_and_the_further_ones_are_not(folder, tmp_path):
    with pytest.raises(UserError, match=r"no recordings\.csv and no lives\.csv"):
        read_rigs(tmp_path)
    for path in folder.glob("[!m]*"):
        (tmp_path / path.name).symlink_to(path)
    assert (len(read_rigs(tmp_path).records), len(read_rigs(folder).records)) == (3, 5)


def test_a_look_is_measured_once_for_each_thing_told_and_judging_does_not_spoil_it(folder, monkeypatch):
    rigs, measured, measure = read_rigs(folder), [], judges.measure
    monkeypatch.setattr(judges, "measure", lambda *arguments: measured.append(1) or measure(*arguments))
    core = Core()
    first, looks = score(core, rigs), len(measured)
    assert score(core, rigs) == first == score(Core(measure=measure), rigs)
    assert len(measured) == looks > 30


def test_nothing_given_hides_a_changing_speed_too():
    hidden = told(recording_of(PLANT["hoist"], seconds=1), "nothing")
    assert hidden.entry.bearing is None and {frame.rpm for frame in hidden.frames("", 0, 0.1)} == {None}


@pytest.mark.parametrize("given", RECORD_CASES)
def test_the_plain_rule_finds_a_plain_fault_in_every_case(given):
    statuses = [plain_rule(told(recording_of(machine, seconds=3), given)) for machine in (PUMP, DAMAGED)]
    assert statuses == [HEALTHY, Status("fault", "outer_race")]


def test_records_are_counted_by_their_label():
    damaged = [("ball", status) for status in (BALL, OUTER, ANOMALOUS, SUSPECT, HEALTHY, Status())]
    rest = [("cavitation", OUTER), ("healthy", HEALTHY), (None, SUSPECT), ("damaged", BALL)]
    figures = record_figures([(Entry(Path("x"), label=label, rig="r"), status) for label, status in damaged + rest])
    assert figures.total.damaged == Counts(records=6, alarm=3, right_part=1, wrong_part=1, suspect=1, healthy=1)
    assert figures.total.sound == Counts(records=2, alarm=1, right_part=0, wrong_part=0, suspect=0, healthy=1)
    assert (figures.unlabelled["r"].suspect, figures.others) == (1, {"x": BALL})


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ([HEALTHY, SUSPECT, HEALTHY, HEALTHY], LifeFigures(90, None, None, None, None, 0, False)),
        ([HEALTHY, HEALTHY, ANOMALOUS, BALL], LifeFigures(90, 30, 90, "ball", 90, 0, False)),
        ([HEALTHY, ANOMALOUS, SUSPECT, OUTER], LifeFigures(90, 29, 90, "outer_race", None, 1, True)),
        ([HEALTHY, HEALTHY, OUTER, BALL], LifeFigures(90, 30, 30, "outer_race", 90, 1, False)),
    ],
)
def test_a_lifes_figures(story, expected):
    assert life_figures([0, 29, 30, 90], story) == expected


@pytest.mark.parametrize(("step", "learn"), [(40_000, 86400), (600, 1800), (60, 180)])
def test_a_life_is_numbered_and_learnt_by_its_own_times(step, learn):
    life = Life(tuple(burst(time=1e9 + step * number) for number in (0, 4, 5, 6)))
    assert (life.numbers, life.learn) == ([0, 4, 5, 6], learn)


def test_a_rig_has_no_say_in_its_own_parameters_and_a_tie_goes_to_the_middle():
    costs = {1: {"a": 0, "b": 9}, 2: {"a": 5, "b": 1}, 3: {"a": 5, "b": 1}, 4: {"a": 5, "b": 1}, 5: {"a": 0.5, "b": 2}}
    assert [best_without(rig, costs) for rig in "abc"] == [3, 1, 5]


def test_a_false_alarm_costs_most_then_a_wrong_part_then_damage_called_healthy():
    def cost(label, status):
        rigs = Rigs([burst(label=label, rig="r")], {})
        return rig_costs(score(Peer(lambda _: status), rigs), rigs)["r"]

    assert cost("healthy", BALL) > cost("ball", OUTER) > cost("ball", HEALTHY) > cost("ball", SUSPECT)
    assert cost("ball", SUSPECT) > cost("healthy", SUSPECT) > cost("healthy", HEALTHY) == cost("ball", BALL) == 0


def test_a_life_costs_for_a_late_or_an_early_alarm_but_not_for_a_quiet_neighbour():
    def cost(**onsets):
        lives = {name: Life(tuple(burst(rig="r", sensor=name, time=n) for n in range(10))) for name in onsets}
        rigs = Rigs([], lives)
        peer = Peer(lambda one: ANOMALOUS if one.entry.time >= onsets[one.entry.sensor] else HEALTHY)
        return rig_costs(score(peer, rigs), rigs)["r"]

    assert cost(a=5) == cost(a=5, b=99) < cost(a=8) < cost(a=99) < cost(a=1)
