import pytest

from agent.diagnosis.bearings import Estimate, parse_bearing, parse_bearings
from agent.diagnosis.bearings.catalogue import CATALOGUE
from agent.diagnosis.bearings.designations import estimate, read_designation
from models.errors import UserError


def test_a_6205_has_the_rates_that_cwru_publishes():
    published = {"outer_race": 3.5848, "inner_race": 5.4152, "ball": 4.7135, "cage": 0.39828}
    assert parse_bearing("6205").orders == pytest.approx(published, rel=1e-3)


def test_the_contact_angle_counts():
    assert parse_bearing("16/0.331/2.815/15.17").orders["outer_race"] * 2000 / 60 == pytest.approx(236.4, abs=0.1)


@pytest.mark.parametrize("text", ["6205-2RS", "6205 zz c3", "6205-2Z/C3", " 9 / 7,94 / 39,04 ", "9/7.94/39.04/0"])
def test_a_bearing_is_read_as_people_write_it(text):
    assert parse_bearing(text) == CATALOGUE["6205"]


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_catalogue_entry_is_found_and_its_races_add_up_to_its_elements(name):
    bearing = parse_bearing(name.lower())
    assert bearing == CATALOGUE[name]
    assert bearing.outer_race + bearing.inner_race == pytest.approx(round(bearing.outer_race / bearing.cage))


@pytest.mark.parametrize("text", ["bpfo=3.05 bpfi=4.95", "BPFI = 4,95; BPFO = 3,05", "bpfo=3.05x, bpfi=4.95x"])
def test_a_bearing_may_be_given_by_its_orders(text):
    assert parse_bearing(text).orders == {"outer_race": 3.05, "inner_race": 4.95}


@pytest.mark.parametrize("text", ["SKF 6205-2RS1/C3GJN", "6205.2RSR.C3", "nsk 6205 DDU CM", "6205 M/C4VL0241"])
def test_makers_names_and_suffixes_leave_a_catalogue_entry_as_it_is(text):
    assert parse_bearings(text) == (CATALOGUE["6205"],)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("6311-2Z/C3", "6311"),
        ("6010 2RS1", "6010"),
        ("7310 BECBM", "7310"),
        ("7205-B-TVP", "7205"),
        ("NU 210 ECP/C3", "NU210"),
        ("nj 2210-e-tvp2", "NJ2210"),
        ("N 310", "N310"),
        ("22216 EK/C3", "22216"),
        ("22320-E1-XL", "22320"),
        ("30208 J2/Q", "30208"),
        ("HR 30310 J", "30310"),
        ("32210", "32210"),
        ("4T-32210", "32210"),
        ("6311\u20132HRS", "6311"),
        ("22216 EK + H316", "22216"),
        ("6205 ETN9", "6205E"),
    ],
)
def test_a_standard_designation_gives_estimated_rates(text, plain):
    (bearing,) = parse_bearings(text)
    assert isinstance(bearing, Estimate) and (bearing,) == parse_bearings(plain) and text.startswith(bearing.name)


@pytest.mark.parametrize("name", [name for name in CATALOGUE if read_designation(name)])
def test_the_estimate_holds_every_sourced_rate(name):
    ranges = estimate(read_designation(name)).ranges
    assert all(ranges[part][0] <= order <= ranges[part][1] for part, order in CATALOGUE[name].orders.items())
    assert ranges["outer_race"][1] < CATALOGUE[name].inner_race


def test_several_bearings_may_each_take_any_form():
    bearings = parse_bearings("6311 + 9/7.94/39.04+bpfo=3.05 bpfi=4.95+6311-2Z")
    assert [bearing.name for bearing in bearings] == ["6311", "9/7.94/39.04", "bpfo=3.05 bpfi=4.95"]


@pytest.mark.parametrize(("text", "cause"), [("6311+", "unknown"), ("62205", "unknown"), ("6205+" * 9, "more than 4")])
def test_a_bad_list_of_bearings_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_bearings(text)


@pytest.mark.parametrize("text", ["608-2RS", "6082RS", "625 2Z", "6205/6203", "6311 NU 210", "6309-2Z/6311"])
def test_neither_a_miniature_nor_a_pair_is_taken_for_another_bearing(text):
    with pytest.raises(UserError, match="unknown bearing"):
        parse_bearings(text)


def test_a_ball_strikes_twice_in_a_spin():
    assert parse_bearing("bpfo=3.05 bpfi=4.95 bsf=1.99 ftf=0.38").orders["ball"] == 3.98


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("6299", "6205"),
        ("", "unknown bearing"),
        ("9/7.94", "pitch diameter"),
        ("9.5/7.94/39", "whole number"),
        ("9/39.04/7.94", "under the pitch"),
        ("9/nan/39", "under the pitch"),
        ("32/8.4/71.5", "one row only"),
        ("bpfo=3.05", "needs bpfo and bpfi"),
        ("bpfo=3.05 bpfi=4.95 bpf=2", "needs bpfo and bpfi"),
        ("bpfo=4.95 bpfi=3.05", "not over bpfi"),
        ("bpfo=236.4 bpfi=296.9", "not in Hz"),
        ("bpfo=3.05 bpfi=4.95 bsf=0", "over 0"),
        ("9/7.94/39/120", "contact angle must"),
    ],
)
def test_an_impossible_bearing_is_refused_with_the_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_bearing(text)
