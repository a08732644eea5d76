"""What the real core shows, and what is kept of it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.service.worker.suspicion import try_on_a_copy
from simulator.synthetic import Fault, render
from tests.golden import lives
from tests.golden.test_released import restored
from tests.support.evidence import kept, new_fleet
from tests.support.streams import START, frames_of, life, pieces


def spans(waveforms):
    return [(one.time - START, one.seconds) for one in waveforms]


def test_an_alarm_that_votes_raise_has_a_waveform_at_once_and_then_its_whole_look(data):
    recording = life(data, ("healthy", 9), ("inner_race", 3))
    frames = [[frame] for frame in frames_of({"pump": recording})]
    events, (_, (_, (start,))) = kept(frames[:-1])
    assert (events[-1].verdict.state, start.time - START, start.whole) == ("fault", 9, False)
    assert start.time < events[-1].time <= start.time + start.seconds

    _, (_, (_, (whole,))) = kept(frames)
    np.testing.assert_array_equal(whole.samples, recording.read()[:, 9 * 12000 :])


def test_what_is_kept_does_not_depend_on_how_the_frames_are_batched(data):
    frames = frames_of({"pump": life(data, ("healthy", 13), ("outer_race", 14))})
    (_, one_by_one), (_, at_once) = kept(pieces(frames, len(frames))), kept([frames])
    assert [kind for kind, _ in at_once] == ["healthy", "alarm"]
    assert [spans(waveforms) for _, waveforms in one_by_one] == [spans(waveforms) for _, waveforms in at_once]


def test_no_healthy_waveform_is_from_the_time_in_which_the_damage_grew():
    machine = replace(lives.SOUND, fault=Fault("outer_race", onset=20, growth=40, strength=4))
    bursts = [render(machine, seconds=1, start=second)[None] for second in range(50)]
    frames = [Frame("pump", START + 3600 * hour, machine.rate, burst, "g") for hour, burst in enumerate(bursts)]
    _, ((_, healthy), (_, alarmed)) = kept([frames])
    assert len(healthy) >= 6
    assert healthy[-1].time < frames[20].time < alarmed[0].time


@pytest.mark.parametrize(("sensor", "kinds"), [("learnt", ["healthy", "alarm"]), ("three-axes", ["alarm"])])
def test_a_sensor_from_the_first_release_gets_its_waveforms(sensor, kinds):
    _, series = kept([lives.frames_of(sensor)[lives.LIVES[sensor].stored :]], fleet=restored(sensor))
    assert [kind for kind, _ in series] == kinds
    assert series[0][1][0].axes == lives.LIVES[sensor].axes


def test_a_look_that_is_judged_on_a_copy_is_sighted_too(data):
    fleet, frames = new_fleet(), frames_of({"pump": life(data, ("healthy", 3))})
    fleet.sightings.wanted = True
    try_on_a_copy(partial(Fleet.feed, frames=frames), "pump", fleet, new_fleet)
    assert spans(one.waveform for one in fleet.sightings.take() if one.waveform) == [(0, 3)]
