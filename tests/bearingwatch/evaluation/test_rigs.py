import io
from pathlib import Path

import pytest
from rich.console import Console

from agent.diagnosis.verdict import Status
from agent.recordings.entry import Entry
from bearingwatch.evaluation.rigs.figures import LIVES, life_figures
from bearingwatch.evaluation.rigs.scorecard import score_rigs
from bearingwatch.evaluation.rigs.table import print_scorecard
from models.errors import UserError


@pytest.fixture(scope="module")
def scorecard(data):
    return score_rigs(data, synthetic_hours=0.25)


@pytest.mark.parametrize("column", ["development", "held_out"])
def test_the_figures_on_the_records_hold(scorecard, column):
    figures = getattr(scorecard, column).records
    assert figures.cwru >= (42, 44) and figures.hard >= (3, 16) and figures.others >= (28, 32)
    assert (figures.wrong, figures.false_alarms, figures.healthy) == ((0, 92), (0, 11), (11, 11))


def test_every_life_is_quiet_until_its_onset_and_then_alarms_in_time(scorecard):
    lives = scorecard.development.lives
    assert lives.keys() == LIVES.keys() and all(life.met and not life.flaps for life in lives.values())
    assert all((lives[f"ims-bearing-{number}"].first_alarm or 700) >= 700 for number in (2, 3, 4))


def test_nine_faults_in_ten_survive_a_wrong_or_swept_speed(scorecard):
    assert [hits >= 0.9 * of > 60 for hits, of in scorecard.still_named.values()] == [True] * 3


def test_healthy_synthetic_machines_raise_no_alarm(scorecard):
    assert scorecard.synthetic_alarms == 0


def test_the_verdicts_beat_both_peers_and_the_network_sits_out_its_own_rig(scorecard):
    ours, plain, network = scorecard.development.records, scorecard.plain_rule.records, scorecard.network.records
    assert 35 < plain.cwru.hits < ours.cwru.hits and network.others.hits < ours.others.hits
    assert network.cwru.of == 0


def test_the_table_shows_every_column_and_what_was_missed(scorecard):
    console = Console(file=io.StringIO(), width=200)
    print_scorecard(scorecard, console)
    for text in ("Development", "Rig left out", "Plain rule", "Network alone", "ims-bearing-4", "cwru/121.mat"):
        assert text in console.file.getvalue()


@pytest.mark.parametrize(
    ("story", "met"),
    [
        ({60: "anomalous"}, True),
        ({50: "anomalous"}, False),
        ({80: "anomalous"}, False),
        ({60: "anomalous", 70: "healthy"}, False),
    ],
)
def test_a_life_is_missed_by_an_early_a_late_or_a_withdrawn_alarm(story, met):
    outcomes = [
        (Entry(Path(), time=60.0 * (minute - 1)), Status(state)) for minute, state in ({1: "healthy"} | story).items()
    ]
    assert life_figures(LIVES["xjtu-1_1"], outcomes).met == met


def test_a_folder_without_the_manifests_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match=r"recordings\.csv"):
        score_rigs(tmp_path)
