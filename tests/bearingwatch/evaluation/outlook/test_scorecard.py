import json
import math

import numpy as np
import pytest

from agent.diagnosis.parameters import DEFAULTS
from agent.diagnosis.verdict import Outlook, Verdict
from bearingwatch.evaluation.outlook.scorecard import score_stories
from bearingwatch.evaluation.outlook.scores import Range, age_ranges, score_lives, score_pooled
from bearingwatch.evaluation.outlook.stories import Moment, moments_of
from simulator.synthetic import render
from tests.support.cli import run
from tests.support.judging import RATE, RPM, SOUND, damaged

HEALTHY, STOPPED = Verdict("healthy", None, None, ""), Verdict("stopped", "ball", "warning", "")
GROWING = Verdict("fault", "ball", "warning", "", outlook=Outlook("growing", 5.0, (1.0, 14.0)))


def story(truth_over_earliest):
    return [
        Moment("warning", (left / truth_over_earliest, 14 * left / truth_over_earliest), 9, left, 1)
        for left in (3, 2, 1)
    ]


def test_a_life_is_told_in_running_hours_and_ends_when_the_machine_last_ran():
    verdicts = [HEALTHY, GROWING, STOPPED, STOPPED, GROWING, GROWING, STOPPED]
    moments = moments_of([(3600.0 * hour, verdict) for hour, verdict in enumerate(verdicts)])
    assert moments == [Moment("warning", (1, 14), age=0, left=2, lasts=1), Moment("warning", (1, 14), 1, 1, 1)]


def test_lives_weigh_the_same_and_a_forecast_as_long_as_it_stood():
    lives = [[Range(1, 10, 5, 1)] * 7, [Range(1, 10, 0.5, 3), Range(1, 10, 20, 1)], []]
    score = score_lives(lives)
    assert (score.forecasts, score.in_time, score.inside, score.spread) == pytest.approx((9, 5 / 8, 1 / 2, 10))
    assert score.loss == pytest.approx(math.log(10) + (3 / 8 * 10 + 1 / 8 * 5) * math.log(2))
    assert score_pooled(lives).inside == pytest.approx(7 / 9)
    assert score_lives([[]]) is None


def test_the_rule_is_tried_only_where_there_is_a_forecast():
    assert age_ranges([Moment("warning", None, 3, 5, 1), Moment("warning", (1, 14), 9, 4, 1)]) == [Range(1, 81, 4, 1)]


def test_neither_a_life_nor_its_machine_has_a_say_in_its_own_forecasts():
    stories = {"a": story(1 / 2), "b": story(1 / 2), "odd": story(60), "beside odd": story(60)}
    figures = score_stories(stories, failed={"a": "a", "b": "b", "odd": "odd", "beside odd": "odd"})
    odd, beside = figures.lives["odd"], figures.lives["beside odd"]
    assert odd.earliest_share == beside.earliest_share <= DEFAULTS.earliest_share / 2
    assert odd.left_out.inside == 0 and beside.neighbour and figures.totals["life left out"].forecasts == 9


def test_the_command_scores_a_folder_of_lives(tmp_path):
    rows = ["path,rate,unit,rpm,bearing,sensor,time"]
    for burst in range(24):
        machine = damaged("outer_race", 2 ** (burst / 6) / 2) if burst >= 10 else SOUND
        np.save(tmp_path / f"{burst}.npy", render(machine, seconds=1, start=7 * burst))
        rows.append(f"{burst}.npy,{RATE},g,{RPM},6205,[/pump],2026-01-01T{burst:02}:00:00Z")
    (tmp_path / "lives.csv").write_text("\n".join(rows))
    figures = json.loads(run("evaluate", "outlook", tmp_path, "--json")[1])["geometry and speed"]
    assert figures["totals"]["development"]["forecasts"] > 3
    assert figures["totals"]["life left out"] is None  # there is no other life to choose on
    assert 0 < figures["lives"]["[/pump]"]["critical_hours"] < figures["lives"]["[/pump]"]["alarm_hours"]
    assert "[/pump]" in run("evaluate", "outlook", tmp_path)[1]


def test_a_folder_without_lives_is_refused(tmp_path):
    code, _, error = run("evaluate", "outlook", tmp_path)
    assert code and "has no lives.csv" in error
