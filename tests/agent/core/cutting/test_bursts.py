from dataclasses import replace

import numpy as np
import pytest

from agent.config.sensors import SensorConfig
from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.diagnosis.measure import measure

RATE = 2000.0


def burst(start, frames):
    """Two seconds of noise."""
    signal = np.random.default_rng(abs(round(start))).normal(size=(1, 4000)).astype(np.float32)
    parts = np.split(signal, frames, axis=1)
    return [Frame("pump", 2e9 + start + 2 * i / frames, RATE, part, "g") for i, part in enumerate(parts)]


def judged(bursts):
    """For each burst, the length of the latest look once its last frame is in; None if that frame ended no look."""
    looks, lengths = [], []
    fleet = Fleet(
        lambda _: SensorConfig(),
        lambda _: None,
        measure=lambda look, machine: looks.append(look) or measure(look, machine),
    )
    for frames in bursts:
        fleet.process(frames)
        lengths.append(None if fleet.sensors["pump"].cutter.stretch.chunks else looks[-1].samples.size)
    return lengths


@pytest.mark.parametrize("change", [{"axes": ("z",)}, {"rate": 2 * RATE}, {"unit": "raw"}])
@pytest.mark.parametrize("frames", [1, 8])
@pytest.mark.parametrize("where", ["in the rest", "just after", "just before", "within", "instead"])
def test_a_stray_frame_delays_none_of_the_bursts_after_it(change, frames, where):
    bursts = [burst(600 * number, frames) for number in range(7)]
    middle = bursts[2][frames // 2]
    stray = replace(middle, samples=middle.samples[:, :100], **change)
    if where in ("within", "instead"):
        bursts[2][frames // 2 : frames // 2 + (where == "instead")] = [stray]
    else:
        start = {"in the rest": 1500, "just after": 1202, "just before": 1799.9}[where]
        bursts[2].append(replace(stray, time=2e9 + start))
    assert judged(bursts)[3:] == [4000] * 4


def test_a_stray_first_frame_does_not_delay_a_burst_in_one_frame():
    stray = replace(burst(0, 8)[0], axes=("z",))
    assert judged([[stray], burst(600, 1), burst(1200, 1)])[1:] == [4000] * 2


def test_a_lost_frame_delays_none_of_the_bursts_after_it():
    bursts = [burst(600 * number, 8) for number in range(5)]
    del bursts[2][5]
    assert judged(bursts)[3:] == [4000] * 2


@pytest.mark.parametrize("leap", [1e9, -1e9])
def test_a_leap_of_the_clock_delays_no_burst(leap):
    assert judged([burst(600 * number + leap * (number >= 2), 8) for number in range(4)])[1:] == [4000] * 3


def test_a_new_length_is_learnt_from_one_burst():
    bursts = [burst(600 * number, 8)[: 8 if number < 2 else 4] for number in range(4)]
    assert judged(bursts) == [None, 4000, None, 2000]
