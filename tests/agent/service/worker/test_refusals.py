from agent.service.worker.refusals import MOST_SENSORS, Refusals


def test_refusals_are_counted_until_a_frame_is_taken_or_none_comes():
    refusals = Refusals()
    for sensor in ("a", "a", "b"):
        refusals.note(sensor, "no rate", partition=0, lasts=60)
    refusals.note("gone", "no rate", partition=0, lasts=-1)
    refusals.note("moved", "no rate", partition=1, lasts=60)
    refusals.clear("b")
    refusals.keep_only(frozenset({0}))
    assert {sensor: refusal.frames for sensor, refusal in refusals.current().items()} == {"a": 2}


def test_a_flood_of_made_up_ids_is_bounded_and_does_not_hide_a_sensor_that_goes_on():
    refusals = Refusals()
    for number in range(3 * MOST_SENSORS):
        refusals.note(str(number) if number % 100 else "steady", "no rate", partition=0, lasts=60)
    assert (len(refusals.current()), refusals.current()["steady"].frames) == (MOST_SENSORS, 30)
