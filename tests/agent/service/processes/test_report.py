import re

from hypothesis import given
from hypothesis import strategies as st

from agent.service.metrics import Meters, render_meters
from agent.service.processes.report import join_meters


def own_series(meters):
    text = render_meters(meters).decode()
    return sorted(line for line in text.splitlines() if not re.search("process_|_created", line))


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["tfrcnn", "rtfanet"]), st.integers(1, 5000))))
def test_meters_of_several_processes_read_as_those_of_one(batches):
    whole, parts = Meters(), [Meters() for _ in range(3)]
    for process, model, windows in batches:
        for meters in (whole, parts[process]):
            meters.batch.labels(model).observe(windows)
            meters.count({"windows": windows, "gaps": 1})
    joined = join_meters(meter for part in parts for meter in part.collect())
    assert own_series(joined) == own_series(whole.collect())
