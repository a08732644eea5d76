"""The course and what is read from it, on made-up levels, so that months take milliseconds."""

import numpy as np
import pytest

from agent.diagnosis.history.baseline import COLUMNS, IMPULSIVENESS, LEVEL, Resolution
from agent.diagnosis.outlook.course import MOST_POINTS, MOST_REFERENCES, Course
from agent.diagnosis.outlook.forecast import give_outlook
from agent.diagnosis.outlook.growth import has_surged
from agent.diagnosis.parameters import DEFAULTS

RESOLUTION = Resolution(12000.0, 2048)
RINGING = [5, 6, 7, 8, LEVEL]  # where damage shows


def follow(hours, damage_db, *, load_db=0.0, speed=1.0, scatter_db=0.3, seed=0):
    """The course after each look. The arguments are one value, or one for each of `hours`."""
    random, course = np.random.default_rng(seed), Course()
    course.see_calm(np.zeros(len(COLUMNS)), RESOLUTION, speed=1.0, parameters=DEFAULTS)
    for hour, damage, load, factor in np.broadcast(hours, damage_db, load_db, speed):
        levels = random.normal(0, scatter_db, len(COLUMNS))
        levels[:IMPULSIVENESS] += load + 40 * np.log10(factor)
        levels[RINGING] += damage
        course.pass_time(3600 * hour, running=True)
        course.see_alarmed(levels, RESOLUTION, speed=factor, parameters=DEFAULTS)
        yield course


def outlooks(*arguments, **options):
    return [give_outlook(course.points, DEFAULTS) for course in follow(*arguments, **options)]


def surges(*arguments, **options):
    return [has_surged(course.points, DEFAULTS) for course in follow(*arguments, **options)]


@pytest.mark.parametrize("doubling", [0.2, 30, 2000])
def test_growth_at_any_pace_gives_its_doubling_time_and_hours_that_run_down(doubling):
    hours = np.linspace(0, 3 * doubling, 150)
    said = outlooks(hours, 6.02 * hours / doubling)
    assert all(one.doubling_hours == pytest.approx(doubling, rel=0.2) for one in said[60:])
    assert said[60].hours[0] > said[100].hours[0] > said[-1].hours[0] > 0
    assert all(one.hours[1] <= 15 * one.hours[0] for one in said[60:])


def test_a_runaway_after_months_of_slow_growth_shortens_the_hours():
    hours = np.arange(0, 2100, 3.0)
    said = outlooks(hours, hours / 500 + np.maximum(hours - 2000, 0) / 10)
    assert said[660].doubling_hours > 2000 and said[-1].doubling_hours < 100


def test_a_jump_gives_no_hours_and_is_steady_after_a_day():
    hours = np.arange(100.0)
    said = outlooks(hours, np.where(hours < 60, 1, 10))
    assert {one.trend for one in said[:60]} == {"steady"}
    assert {one.trend for one in said[62:82]} == {"jumped"}
    assert said[-1].trend == "steady" and not any(one.hours for one in said)


def test_growth_that_has_ended_is_steady():
    hours = np.arange(150.0)
    said = outlooks(hours, np.minimum(hours / 4, 8))
    assert said[30].trend == "growing" and {one.trend for one in said[90:]} == {"steady"}


@pytest.mark.parametrize("seed", range(6))
def test_steady_damage_under_a_daily_load_and_changing_speeds_neither_grows_nor_surges(seed):
    random, hours = np.random.default_rng(seed), np.arange(0, 120, 0.5)
    load_db = 2 * np.sin(2 * np.pi * (hours / 24 + random.random()))
    speed = np.repeat(random.choice([0.5, 0.8, 1.0, 1.3], 24), 10)
    trends = [one.trend for one in outlooks(hours, 3.0, load_db=load_db, speed=speed, seed=seed)]
    # The first rise of load has no earlier one to be known by, and each new speed blurs the spectrum's shape.
    assert trends.count("steady") > 0.98 * len(hours) and set(trends[48:]) == {"steady"}
    assert not any(surges(hours, 3.0, load_db=load_db, speed=speed, seed=seed))


def test_a_slow_run_up_is_not_growth():
    hours = np.linspace(0, 2, 200)
    assert {one.trend for one in outlooks(hours, 3.0, speed=0.5 + hours / 4)} == {"steady"}


def test_growth_shows_through_a_speed_that_changes_with_every_look():
    hours = np.arange(90.0)
    said = outlooks(hours, 6.02 * hours / 40, speed=np.resize([1.0, 0.6, 1.4], 90))
    assert said[-1].doubling_hours == pytest.approx(40, rel=0.2)


def test_one_odd_look_moves_nothing():
    hours = np.arange(60.0)
    assert {one.trend for one in outlooks(hours, np.where(hours == 40, 30, 2))} == {"steady"}


def test_a_surge_counts_after_the_first_day_and_until_it_has_wholly_gone():
    hours = np.arange(100.0)
    assert not any(surges(hours, np.where(hours < 1, 1, 7)))
    said = surges(hours, np.select([hours < 40, hours < 55, hours < 80], [1, 7, 3.5], 1))
    assert not any(said[:40]) and all(said[42:80]) and not any(said[83:])


def test_slow_growth_is_no_surge_even_when_it_is_months_past():
    hours = np.arange(0, 6000, 6.0)
    assert not any(surges(hours, np.minimum(hours / 48, 9)))


@pytest.mark.parametrize("seed", range(6))
def test_whatever_comes_the_course_is_bounded_and_its_outlook_well_formed(seed):
    random = np.random.default_rng(seed)
    hours = np.cumsum(random.choice([0, 0.001, 1, 6], 300, p=random.dirichlet([1, 1, 1, 1])))
    damage_db, speed = np.cumsum(random.normal(0.1, 2, 300)), random.uniform(0.1, 3, 300)
    for looks, course in enumerate(follow(hours, damage_db, speed=speed, scatter_db=3, seed=seed), 1):
        assert len(course.points) <= MOST_POINTS and len(course.references) <= MOST_REFERENCES
        assert sum(point.looks for point in course.points) == looks
        assert np.diff([point.seconds for point in course.points]).min(initial=0) > -1e-6
        outlook = give_outlook(course.points, DEFAULTS)
        assert (outlook.trend == "growing") == (outlook.hours is not None) == (outlook.doubling_hours is not None)
        assert outlook.hours is None or 0 < outlook.hours[0] < outlook.hours[1] < np.inf
