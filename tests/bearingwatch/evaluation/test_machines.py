from itertools import permutations

import pytest

from bearingwatch.evaluation.machines import Score, cwru_motors, ims_shaft, pump_sets, results_of, score
from bearingwatch.offline.survey import Survey

FULL = "geometry and speed"


def test_ims_names_bearing_1_and_never_another_in_any_order(data):
    trial = next(ims_shaft(data, given=FULL))
    summaries, total = [result.summary for result in results_of(trial)], Score()
    for order in permutations(range(4)):
        shuffled = [summaries[file + place] for file in range(0, len(summaries), 4) for place in order]
        survey = Survey([(one.machine, one.sensor) for one in shuffled], history=True)
        total.add([survey.take(one) for one in shuffled], trial.damaged)
    assert (total.right, total.ever_wrong) == (24, 0)


def test_cwru_names_the_drive_end_in_two_of_three_and_never_the_fan_end(data):
    total = score(cwru_motors(data))
    assert total.machines == 52 and total.right >= 35 and total.ever_wrong == 0


@pytest.mark.parametrize("faults", [1, 2])
def test_most_pump_sets_are_right_and_none_ends_on_a_sound_bearing(faults):
    total = score(pump_sets(range(6), faults=faults, given=FULL, start="sound"))
    assert total.right >= 4 and total.wrong == 0
