"""The finer rules, on envelope spectra that are drawn so that only one applies. Rates are orders of the shaft."""

import numpy as np
import pytest

from agent.diagnosis.bearings import parse_bearings
from agent.diagnosis.judge import Judge
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features, Vibration
from agent.diagnosis.signals.echo import Echo
from agent.diagnosis.signals.envelope import Envelope
from agent.diagnosis.signals.levels import BandLevels
from agent.diagnosis.signals.velocity import Velocity
from agent.diagnosis.verdict import Levels

SHAFT_HZ = 23.3
SHAFT_TONES = {1: 30, 2: 25, 3: 20}


def row(order, db, harmonics=4):
    return {order * harmonic: db for harmonic in range(1, harmonics + 1)}


def with_sidebands(order, db, sideband_db, spacings=(-1, 1)):
    return {line + spacing: sideband_db for line in row(order, db) for spacing in spacings} | row(order, db)


def judge(lines, *, bearing=None, stated=1.0, tones=SHAFT_TONES, turns=70, impacts=3.0, kurtosis=5.0, **rest):
    """The verdict on one look. `stated` is the speed that is given, as a share of the true one."""
    seconds, bins = turns / SHAFT_HZ, np.arange(70 * turns)
    power = 5 + sum(10 ** (db / 10) * np.exp(-np.square(bins - order * turns) / 0.7) for order, db in lines.items())
    envelope = Envelope((10 * np.log10(power + 0 * bins)).astype(np.float32), seconds)
    bands = BandLevels(np.tile([-60.0, -50.0], 8), -30.0, -20.0, 1.0, 1.0)
    velocity = Velocity(1.0, np.full(100, 0.01), 2, seconds)
    tones_hz, tones_db = np.float32(sorted(tones)) * SHAFT_HZ, np.float32([tones[order] for order in sorted(tones)])
    vibration = Vibration(
        25600, 2048, bands, velocity, tones_hz, tones_db, envelope, impacts, impacts, kurtosis, rest.get("echo")
    )
    rms = rest.get("rms", 0.1)
    levels = Levels("g", rms, 1.0, 10.0, rest.get("whole_kurtosis", 3.0), rms, 1.0, 1.0)
    watcher = Judge()
    look = Features(seconds, seconds, stated and stated * 60 * SHAFT_HZ, 0.0, levels, None, vibration)
    watcher.see(look, Machine(parse_bearings(bearing)))
    watcher.conclude()
    return watcher.status.fault or watcher.status.state


def test_impacts_add_to_a_rows_weight():
    assert [judge(row(3.58, 18.5), bearing="6205", impacts=db) for db in (0.7, 3)] == ["suspect", "outer_race"]


def test_an_inner_race_may_stand_only_a_little_over_its_own_sidebands():
    assert judge(row(0.99, 25, 24) | row(4.95, 27.5), bearing="6203") == "inner_race"


def test_impacts_at_nearly_the_shafts_rate_are_not_healthy_if_an_inner_race_could_make_them():
    assert judge(row(0.99, 25, 24), bearing="6203") == "suspect"


def test_in_few_turns_a_defect_cannot_be_told_from_a_knock():
    assert [judge(row(1, 25, 24), bearing="6203", turns=turns) for turns in (20, 70)] == ["suspect", "healthy"]


@pytest.mark.parametrize(("impacts", "verdict"), [(1.5, "healthy"), (3, "anomalous")])
def test_slight_impacts_just_over_six_orders_are_a_drives_commutations(impacts, verdict):
    assert judge(row(6.1, 28), impacts=impacts) == verdict


def test_a_row_just_beside_twice_the_shafts_rate_is_no_balls_spin():
    assert judge(row(2.02, 25), bearing="6203", impacts=1) == "suspect"


def test_a_row_faster_than_any_bearings_is_a_gears():
    assert [judge(row(order, 30), impacts=1) for order in (13.3, 15.3)] == ["anomalous", "healthy"]


def test_a_sideband_that_stands_higher_than_an_inner_races_line_does_not_name_the_part():
    lines = with_sidebands(5.41, 26, 20) | {5.41 * harmonic - 2 * harmonic: 26.5 for harmonic in range(1, 5)}
    assert judge(lines) == "inner_race"


def test_a_row_does_not_name_the_part_beside_a_much_stronger_one():
    assert judge(row(7.77, 35) | row(3.58, 24), bearing="6205") == "anomalous"


def test_sidebands_at_half_the_speed_that_was_found_leave_the_part_unnamed():
    assert [judge(with_sidebands(2.71, 30, 24, (-gap, gap))) for gap in (1, 0.5)] == ["outer_race", "anomalous"]


def test_with_nothing_given_a_part_is_named_only_if_the_shaft_is_plain():
    verdicts = [judge(row(3.58, 30), stated=None, tones=tones) for tones in (SHAFT_TONES, {1: 25})]
    assert verdicts == ["outer_race", "anomalous"]


def test_with_no_speed_stated_a_cage_that_was_taken_for_the_shaft_does_not_explain_an_outer_race():
    assert [judge(row(9, 30), stated=stated) for stated in (None, 1.0)] == ["suspect", "healthy"]


def test_few_turns_do_not_name_a_ball_for_want_of_an_inner_races_sidebands():
    verdicts = [judge(row(7.3, 30), bearing="13/3.5/25.6", turns=turns, tones={}) for turns in (4, 70)]
    assert verdicts == ["anomalous", "ball"]


@pytest.mark.parametrize(
    ("order", "impacts", "verdict"), [(4.6, 3, "anomalous"), (4.6, 0.2, "suspect"), (1.3, 3, "suspect")]
)
def test_with_no_speed_a_row_that_could_be_a_drives_or_the_shafts_is_only_suspect(order, impacts, verdict):
    assert judge(row(order, 30), stated=None, tones={}, impacts=impacts, turns=8 if order > 2 else 4) == verdict


def test_a_stated_speed_gives_way_if_another_shafts_harmonic_only_passes_near_it():
    tones = dict.fromkeys((1, 2, 3, 4, 5, 6), 30) | {1.47: 17}
    assert judge(row(3.58, 30), bearing="6205", stated=1.45, tones=tones) == "outer_race"


def test_one_loud_tone_overrules_a_nameplate_that_nothing_bears_out():
    assert judge(row(3.58, 30), bearing="6205", stated=1.5, tones={1: 30}) == "outer_race"


def test_a_row_on_a_harmonic_of_the_stated_speed_is_no_damage_even_if_no_tone_confirms_that():
    assert judge(row(3.0, 30), bearing="6205", tones={}) == "healthy"


@pytest.mark.parametrize(("rms", "verdict"), [(0.1, "suspect"), (5, "outer_race")])
def test_a_defect_at_a_mains_rate_is_not_healthy(rms, verdict):
    assert judge(row(100 / SHAFT_HZ, 30), bearing="bpfo=4.3 bpfi=6.7", rms=rms) == verdict


@pytest.mark.parametrize(("harmonics", "verdict"), [(4, "anomalous"), (24, "healthy")])
def test_a_shaft_accounts_for_violent_impacts_only_if_they_fill_its_high_harmonics(harmonics, verdict):
    assert judge(row(1, 25, harmonics), bearing="6205", rms=5) == verdict


def test_an_engine_accounts_for_its_impacts():
    assert judge(row(0.5, 20), rms=5) == "healthy"


@pytest.mark.parametrize(("kurtosis", "verdict"), [(3.1, "healthy"), (4.5, "suspect")])
def test_impacts_in_fits_are_suspect_but_a_knock_is_not(kurtosis, verdict):
    assert judge({}, impacts=0.8, kurtosis=kurtosis, whole_kurtosis=20) == verdict


@pytest.mark.parametrize(("bearing", "verdict"), [("6205", "ball"), ("bpfo=4.6 bpfi=6.4 bsf=2.36", "anomalous")])
def test_an_echo_names_the_ball_unless_a_race_has_that_rate_too(bearing, verdict):
    assert judge({}, bearing=bearing, echo=Echo(4.6 * SHAFT_HZ, 17)) == verdict


def test_a_speed_too_high_for_the_spectrum_is_no_error():
    assert judge({}, stated=500.0, tones={}, kurtosis=20) == "suspect"
