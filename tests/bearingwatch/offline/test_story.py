from pathlib import Path

import pytest

from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from bearingwatch.offline.diagnoser import Diagnoser
from simulator.synthetic import render
from tests.support.judging import RATE, SOUND


def test_a_waveform_is_in_the_unit_of_the_levels_beside_it():
    diagnoser = Diagnoser(model=None, narrate=True)
    recording = Recording.of(9.81 * render(SOUND, seconds=3), Entry(Path("signal"), rate=RATE, unit="m/s2"))
    levels = diagnoser.recording(recording).verdict.levels
    waveform = diagnoser.stories[0].waveforms["now"]
    assert (waveform.unit, waveform.samples.std()) == (levels.unit, pytest.approx(levels.rms, rel=0.01))
