from hypothesis import given
from hypothesis import strategies as st

from agent.diagnosis.persistence import Alarm, Persistent


def values_after(sightings, **rule):
    held = Persistent.of("a")
    return "".join([held.observe(seen, now=now, **rule), held.value][1] for now, seen in enumerate(sightings))


def test_a_value_changes_after_enough_sightings_and_one_stray_does_not_start_the_count_again():
    assert values_after("bbb", needed=3) == "aab"
    assert values_after("bbabb", needed=3) == "aaaab"
    assert values_after("bababab", needed=3) == "aaaaaaa"
    assert values_after("bbcbb", needed=3) == "aaaaa"


def test_a_change_must_also_last_for_the_wait():
    assert values_after("bbbbb", needed=2, wait=3) == "aaabb"


@given(st.text("abc", max_size=40), st.integers(2, 6))
def test_no_value_is_taken_up_that_was_seen_less_often_than_needed(sightings, needed):
    assert all(sightings.count(value) >= needed for value in set(values_after(sightings, needed=needed)) - {"a"})


def test_each_relapse_doubles_the_looks_that_clear_an_alarm_up_to_a_limit():
    alarm, taken = Alarm.quiet(), []
    for _ in range(5):
        alarm.observe(high=True, calm=False, to_raise=1, to_clear=2, now=0, wait=0)
        taken.append(0)
        while alarm.on:
            alarm.observe(high=False, calm=True, to_raise=1, to_clear=2, now=0, wait=0)
            taken[-1] += 1
    assert taken == [2, 4, 8, 16, 16]
