from dataclasses import replace
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.diagnosis.verdict import Status
from agent.service.evidence.choice import EMPTY, MOST_SERIES, advance
from tests.support.evidence import HEALTHY, LEARN, Story, alarm

INNER, OUTER = alarm("inner_race"), alarm("outer_race")
DAY = 86400


def ledger_of(story):
    return reduce(advance, story.news, EMPTY)


def ages(story):
    return [[listed.age for listed in series.waveforms] for series in ledger_of(story).series]


def labels(story):
    return [series.label for series in ledger_of(story).series if series.kind == "alarm"]


def test_healthy_looks_are_spread_over_the_learning_and_never_replaced():
    assert ages(Story().looks(1000)) == [[3, 6, 9, 15, 3 + LEARN / 4, 3 + LEARN * 3 / 4]]


def test_a_look_that_any_witness_doubts_is_not_healthy():
    assert ages(Story().looks(1).looks(2, calm=False).looks(1)) == [[3, 12]]


def test_an_alarm_takes_back_the_healthy_looks_that_came_shortly_before_it_and_none_follow():
    story = Story().looks(70).looks(1, INNER).looks(100)
    assert ages(story) == [[3, 6, 9, 15, 63], [213]]


@pytest.mark.parametrize(("seconds", "count"), [(4, 6), (1, 12), (0.05, 24)])
def test_the_shorter_the_bursts_the_more_are_kept(seconds, count):
    story = Story(seconds=seconds)
    for _ in range(100):
        story.looks(1, INNER).wait(3600)
    assert len(ages(story)[0]) == count


def test_the_look_that_names_the_part_or_turns_critical_is_kept_however_late():
    story = Story().looks(100, alarm()).looks(100, INNER).looks(100, alarm("inner_race", "critical")).looks(9, INNER)
    assert ages(story)[0][6:] == [303, 603]


def test_looks_of_a_bearing_that_may_have_been_replaced_are_not_kept_as_its_alarms():
    assert ages(Story().looks(1, INNER).looks(2, INNER, rms=0.5).looks(2, INNER, borne_out=False)) == [[3]]


def test_labels_come_from_answers_alone_and_outlast_later_ones():
    story = Story().looks(2, INNER).answer("repaired", found="inner_race")
    story.looks(2, alarm()).answer("dismissed")
    story.looks(2, OUTER).answer("repaired")
    story.looks(2, OUTER)
    assert labels(story) == ["inner_race", "healthy", None, None]


def test_the_finding_is_the_label_whatever_part_was_named():
    assert labels(Story().looks(2, INNER).answer("repaired", found="ball")) == ["ball"]


@pytest.mark.parametrize(("days", "label"), [(2, "cage"), (60, None)])
def test_a_repair_may_be_reported_after_it_has_cleared_the_alarm_but_not_long_after(days, label):
    story = Story().looks(2, alarm()).looks(2).wait(days * DAY).answer("repaired", found="cage")
    assert labels(story) == [label]


def test_a_finding_overrules_the_dismissal_of_that_part_alone_and_only_for_that_bearing():
    story = Story().looks(1, INNER).answer("dismissed").answer("repaired")
    story.looks(1, INNER).answer("dismissed").looks(1, alarm()).answer("dismissed")
    assert labels(story.answer("repaired", found="inner_race")) == ["healthy", "inner_race", "healthy"]


def test_dismissed_impacts_are_not_taught_as_healthy_once_the_bearing_proves_damaged():
    def dismissed():
        return Story().looks(2, alarm(), kurtosis=9).answer("dismissed")

    assert labels(dismissed().answer("repaired", found="ball")) == ["ball"]
    assert labels(dismissed().looks(2, alarm(), kurtosis=9).answer("repaired", found="ball")) == [None, "ball"]
    assert labels(Story().looks(2, OUTER).answer("dismissed").looks(2, OUTER).answer("repaired")) == [None, None]


@pytest.mark.parametrize(("status", "label"), [(OUTER, "outer_race"), (INNER, None), (alarm(), None)])
def test_a_finding_that_may_be_of_another_bearing_labels_only_what_named_it(status, label):
    assert labels(Story().looks(2, status).answer("repaired", found="outer_race", maybe_elsewhere=True)) == [label]


def test_a_finding_can_be_added_to_the_last_repair():
    story = Story().looks(2, alarm()).answer("repaired").looks(3).answer("repaired", found="cage")
    assert [series.label for series in ledger_of(story).series] == ["cage", "healthy"]


def test_a_finding_shows_that_a_lull_between_alarms_was_no_healthy_time():
    story = Story().looks(1, INNER).looks(5).looks(1, INNER)
    assert ages(story) == [[3], [9, 12, 15], [21]]
    assert ages(story.answer("repaired", found="inner_race")) == [[3], [21]]


def test_an_answer_that_was_missed_is_taken_from_the_next_look():
    story = Story().looks(2, INNER).answer("repaired", found="inner_race")
    story.news.pop()
    assert labels(story.looks(1)) == ["inner_race"]


def test_neither_unanswered_alarms_nor_many_dismissals_displace_a_finding():
    story = Story().looks(1, INNER).answer("repaired", found="inner_race")
    for _ in range(20):
        story.looks(1, OUTER).looks(1).looks(1, alarm()).answer("dismissed")
    assert labels(story)[0] == "inner_race"
    assert labels(story).count("healthy") == MOST_SERIES["labelled"] - 1


def test_a_sensor_whose_clock_is_set_back_or_whose_checkpoint_is_lost_is_still_followed():
    ledger = ledger_of(Story().wait(DAY).looks(3))
    (raised,) = Story().wait(2 * DAY).looks(1, INNER).news
    for change in ({"time": 0.0}, {"age": 0.0}):
        assert advance(ledger, replace(raised, **change)).series[-1].kind == "alarm"


STATUSES = [HEALTHY, Status("stopped"), alarm(), INNER, alarm("outer_race", "critical")]
STEPS = st.one_of(
    st.tuples(st.integers(1, 40), st.sampled_from(STATUSES)),
    st.sampled_from([("dismissed", None), ("repaired", None), ("repaired", "inner_race")]),
)


@given(st.lists(STEPS, min_size=10, max_size=60), st.data())
def test_a_ledger_stays_bounded_and_a_replay_from_anywhere_changes_nothing(steps, data):
    story = Story()
    for first, second in steps:
        story.looks(first, second) if isinstance(first, int) else story.answer(first, found=second)
    crash = data.draw(st.integers(0, len(story.news)))
    checkpoint = data.draw(st.integers(0, crash))
    ledger = ledger_of(story)
    assert reduce(advance, story.news[:crash] + story.news[checkpoint:], EMPTY) == ledger
    assert len(ledger.series) <= sum(MOST_SERIES.values())
    assert all(1 <= len(series.waveforms) <= 9 for series in ledger.series)
