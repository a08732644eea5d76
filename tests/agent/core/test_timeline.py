from agent.core.timeline import Timeline
from agent.diagnosis.verdict import Status


def test_a_condition_dates_from_when_it_was_named_through_stops_and_starts():
    timeline, healthy, stopped = Timeline(), Status("healthy"), Status("stopped")
    timeline.note_change(1, before=Status(), after=healthy, was=None, now=None)
    timeline.note_change(2, before=healthy, after=healthy, was=None, now=None)
    assert timeline.since == 1
    timeline.note_change(3, before=healthy, after=healthy, was=None, now="unbalance")
    timeline.note_change(4, before=healthy, after=stopped, was="unbalance", now="unbalance")
    assert timeline.since == 3
    timeline.note_change(
        5, before=stopped, after=Status("anomalous", None, "warning"), was="unbalance", now="unbalance"
    )
    assert timeline.since == 5
