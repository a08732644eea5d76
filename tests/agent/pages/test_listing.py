from hypothesis import given
from hypothesis import strategies as st

from agent.config.sensors import SensorConfig
from agent.core.frames.rejected import Refusal
from agent.core.machines.plant import Plant
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.pages.listing import Listing
from tests.support.pages import START, make_view

SENSORS = st.sampled_from("abcde")
STATUSES = [("healthy",), ("silent",), ("anomalous", None, "warning"), ("fault", "ball", "critical")]
VERDICTS = [make_view("any", *status).verdict for status in STATUSES]
SUMMARIES = [Summary(name, machine, one) for name in "abcde" for machine in ("m", "n", None) for one in VERDICTS]
MACHINES = [MachineVerdict("m"), MachineVerdict("m", "fault", "warning", damaged_at=("a",)), MachineVerdict("n")]
FLEETS = st.tuples(
    st.dictionaries(SENSORS, st.sampled_from(VERDICTS)),
    st.builds(
        Plant,
        st.lists(st.sampled_from(SUMMARIES)).map(lambda summaries: {one.sensor: one for one in summaries}),
        st.lists(st.sampled_from(MACHINES)).map(lambda machines: {one.name: one for one in machines}),
    ),
    st.dictionaries(SENSORS, st.sampled_from([Refusal("bad", 1, START), Refusal("bad", 9, START)])),
)


def new_listing():
    return Listing(lambda sensor: SensorConfig(machine="m" if sensor < "c" else None), listed=["e"])


@given(st.lists(FLEETS, min_size=2, max_size=5))
def test_a_listing_that_has_followed_the_fleet_is_like_a_new_one(fleets):
    followed = new_listing()
    for fleet in fleets:
        new = new_listing()
        followed.update(*fleet)
        new.update(*fleet)
        assert followed.rows == new.rows


def test_only_the_rows_that_changed_are_made_again():
    listing, verdicts = new_listing(), dict.fromkeys("acd", VERDICTS[0])
    listing.update(verdicts, Plant(), {})
    before = list(listing.rows)
    listing.update(verdicts | {"d": VERDICTS[3]}, Plant(), {})
    assert [row.key.name for row in listing.rows if not any(row is old for old in before)] == ["d"]
