"""Each way in which a look can be high, on levels that are made up so that only one applies."""

import numpy as np
import pytest

from agent.diagnosis.history.baseline import COLUMNS, IMPULSIVENESS, LEVEL, LOW, Baseline, Resolution
from agent.diagnosis.parameters import DEFAULTS

ALL = slice(0, IMPULSIVENESS)


def levels(*rises):
    values = np.zeros(len(COLUMNS))
    for where, db in rises:
        values[where] += db
    return values


def learnt(wander_db=0.2):
    baseline = Baseline(Resolution(12000, 2048), speed=1, since=0)
    for signs in np.random.default_rng(0).choice([-1, 1], (48, len(COLUMNS))):
        baseline.learn(signs * levels((slice(1, LOW), wander_db)), seconds=1800)
    return baseline


@pytest.mark.parametrize(
    ("rises", "high"),
    [
        pytest.param([(8, 2.5)], False, id="a band, slightly"),
        pytest.param([(8, 5)], True, id="a band, plainly"),
        pytest.param([(8, 5), (slice(2, 5), -6)], False, id="a band, as others fall in running in"),
        pytest.param([(8, 2.5), (IMPULSIVENESS, 2)], True, id="a band, slightly, with more impacts"),
        pytest.param([(IMPULSIVENESS, 2)], False, id="a few more impacts"),
        pytest.param([(IMPULSIVENESS, 3.5)], True, id="many more impacts"),
        pytest.param([(ALL, 9)], False, id="everything, as by load"),
        pytest.param([(ALL, 12.5)], True, id="everything, beyond any load"),
        pytest.param([(LOW, 14), (LEVEL, 13)], True, id="the shaft's tones, beyond any load"),
    ],
)
def test_what_is_high(rises, high):
    assert learnt().compare(levels(*rises), speed=1, parameters=DEFAULTS).high == high


def test_a_band_far_over_all_that_it_reached_is_high_however_it_wandered():
    restless = learnt(wander_db=6)
    found = [restless.compare(levels((8, db)), speed=1, parameters=DEFAULTS).high for db in (14, 16.5)]
    assert found == [False, True]


def test_many_more_impacts_are_not_learnt():
    exceeded = [learnt().is_far_exceeded(levels((IMPULSIVENESS, db)), speed=1, parameters=DEFAULTS) for db in (2, 4)]
    assert exceeded == [False, True]
