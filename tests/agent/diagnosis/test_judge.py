from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.config.sensors import SensorConfig
from agent.core.fleet import Fleet
from agent.core.sensor import Axis, Sensor
from agent.core.view import picture_of
from agent.diagnosis.bearings import parse_bearings
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from agent.state.checkpoint import decode_checkpoint, encode_checkpoint
from models.card import Label
from models.inference import load_classifier
from models.opinion import Opinion
from simulator.synthetic import steady
from tests.support.judging import SOUND, Watch, damaged

HEALTHY, BALL, OUTER = ("healthy", None), ("fault", "ball"), ("fault", "outer_race")


def tell(watch, finding, times=1, *, familiar=True):
    for _ in range(times):
        watch.judge.hear(Opinion("model", Label("class", *finding), 0.99, familiar, 0.5 if familiar else 3.0, 8))
        watch.note()
    return watch


def stored(watch):
    return encode_checkpoint(Sensor("s", watch.machine, None, axes={"": Axis(watch.judge)}))


@pytest.mark.parametrize("finding", [HEALTHY, BALL])
def test_an_unfamiliar_model_decides_nothing_even_when_briefly_familiar(finding):
    watch = tell(tell(Watch(), finding, 30, familiar=False), finding, 6)
    assert watch.story == [] and not watch.judge.verdict().classifier.familiar


def test_a_familiar_model_raises_after_three_opinions_and_clears_after_twelve():
    watch = tell(tell(tell(Watch(), HEALTHY, 3), BALL, 2), HEALTHY)
    assert watch.story == [HEALTHY]
    assert tell(tell(watch, BALL, 3), HEALTHY, 11).story == [HEALTHY, BALL]
    assert tell(watch, HEALTHY).story == [HEALTHY, BALL, HEALTHY]


def test_losing_familiarity_withdraws_a_reassurance_but_not_a_fault():
    assert tell(tell(Watch(), HEALTHY, 20), HEALTHY, 20, familiar=False).status.state == "unknown"
    assert tell(tell(Watch(), BALL, 20), HEALTHY, 50, familiar=False).story == [BALL]


def test_a_label_that_names_no_part_is_an_anomaly():
    assert tell(Watch(), ("anomalous", None), 3).status == ("anomalous", None, "warning")


def test_an_alarmed_witness_outweighs_a_quiet_one_and_the_lines_name_the_part():
    assert tell(Watch(), BALL, 3).run(SOUND, 12).story == [BALL]
    assert tell(tell(Watch(), HEALTHY, 20).run(damaged("outer_race"), 1), HEALTHY, 50).story == [HEALTHY, OUTER]
    assert tell(tell(Watch(), BALL, 3).run(damaged("outer_race"), 1), BALL, 50).story == [BALL, OUTER]


def test_a_fault_clears_with_hysteresis_and_more_slowly_after_a_relapse():
    watch = Watch(learn=86400).run(SOUND, 1).run(damaged("outer_race"), 1).run(SOUND, 4)
    assert watch.story == [HEALTHY, OUTER]
    watch.run(SOUND, 1).run(damaged("outer_race"), 1).run(SOUND, 9)
    assert watch.story == [HEALTHY, OUTER, HEALTHY, OUTER]


def test_severity_rises_with_growth_and_falls_when_that_has_plainly_gone():
    watch = Watch(learn=86400).run(damaged("outer_race", 1), 3)
    assert watch.status.severity == "warning"
    watch.run(damaged("outer_race", 8), 2).run(damaged("outer_race", 1), 3)
    assert watch.status.severity == "critical" and "has grown" in watch.judge.verdict().reason
    assert watch.run(damaged("outer_race", 1), 2).status == ("fault", "outer_race", "warning")


def test_a_fault_in_iso_zone_d_is_critical_but_the_zone_alone_is_no_bearing_fault():
    shaking = replace(SOUND, harmonics=(0.2,))
    watch = Watch(iso_class="medium-rigid").run(shaking, 2)
    assert watch.status == ("healthy", None, None)
    assert watch.run(damaged("outer_race", machine=shaking), 2).status.severity == "critical"


def test_a_new_model_or_bearing_keeps_the_open_fault_and_the_baseline():
    watch = tell(Watch().run(SOUND, 22), BALL, 3)
    watch.judge.change_model()
    watch.judge.change_machine(watch.machine, replace(watch.machine, bearings=parse_bearings("6203")))
    assert watch.run(SOUND, 1).status.fault == "ball" and watch.judge.verdict().baseline.learnt == 1
    assert tell(watch, HEALTHY, 12).status.state == "healthy"


def test_a_former_models_alarm_clears_once_the_other_witnesses_have_long_been_calm():
    watch = tell(Watch().run(SOUND, 3), BALL, 3)
    watch.judge.change_model()
    for _ in range(12):
        assert watch.status.fault == "ball"
        tell(watch.run(SOUND, 1), HEALTHY, 8, familiar=False)
    assert watch.status.state == "healthy"


def test_the_picture_shows_the_line_of_the_evidence():
    judge = Watch().run(damaged("outer_race"), 2).judge
    hz, db = picture_of(judge.lines.average)
    assert len(hz) <= 1000 and hz[db.argmax()] == pytest.approx(judge.verdict().defect_lines.lines[0].found_hz, abs=1)


def test_the_state_stays_small_over_many_speeds_and_survives_a_checkpoint():
    watch = Watch(learn=86400)
    for share in np.geomspace(0.3, 2, 16):
        watch.run(replace(SOUND, speed=steady(share)), 64, seconds=0.2)
    checkpoint = stored(watch)
    assert len(checkpoint) < 60_000
    twin = Watch(learn=86400)
    twin.judge, twin.age = decode_checkpoint(checkpoint).axes[""].judge, watch.age
    assert stored(twin.run(damaged("ball"), 3)) == stored(watch.run(damaged("ball"), 3))


LOOKS = st.fixed_dictionaries(
    {
        "samples": st.builds(
            lambda seed, length, power, gain: (
                gain * np.random.default_rng(seed).standard_cauchy(length).clip(-9, 9) ** power
            ),
            st.integers(0, 9),
            st.sampled_from([1, 255, 256, 3000, 20000]),
            st.sampled_from([0, 1, 5]),
            st.sampled_from([1e-30, 1e-15, 1, 1e9]),
        ),
        "rate": st.sampled_from([1, 100, 12000, 1e6]),
        "rpm": st.sampled_from([None, 0, 0.5, 2, 1800, 1e5]),
        "unit": st.sampled_from(["g", "raw"]),
    }
)


@pytest.mark.filterwarnings("error")
@given(st.lists(LOOKS, max_size=6), st.sampled_from([None, "6205", "3/1/1.7", "200/1/150/90"]))
def test_any_looks_give_a_verdict_that_is_finite_and_consistent(looks, bearing):
    watch = Watch(bearing=bearing, learn=1, iso_class="large-rigid")
    for look in looks:
        watch.see(**look)
    watch.judge.conclude()
    verdict = watch.judge.verdict()
    assert msgspec.json.decode(msgspec.json.encode(verdict), type=type(verdict)) == verdict  # NaN would become null
    assert verdict.fault is None or verdict.severity
    assert verdict.reason.endswith(".") and "None" not in verdict.reason


def streamed(data, source, *, part=(0, 1), **config):
    """The events of a real record that arrives in frames of 0.1 s, with no word that it has ended."""
    (entry,) = [entry for entry in read_manifest(data / "recordings.csv") if entry.source.endswith(source)]
    fleet = Fleet(lambda _: SensorConfig(**config), load_classifier)
    return fleet.process(open_recording(entry).part(*part).frames("s", 0.0, 0.1))


@pytest.mark.parametrize(
    ("source", "part"), [("105.mat", "inner_race"), ("118.mat", "ball"), ("130.mat", "outer_race")]
)
def test_a_familiar_fault_is_raised_in_about_a_second(data, source, part):
    (event,) = streamed(data, source, part=(0.7, 1), bearing="6205")
    assert event.verdict.fault == part and event.time < 1.5


def test_a_short_familiar_healthy_stream_is_healthy(data):
    assert [event.verdict.state for event in streamed(data, "97_Normal_0.mat", part=(0.7, 1))] == ["healthy"]


@pytest.mark.parametrize(
    ("source", "bearing", "expected"),
    [
        ("OuterRaceFault_vload_1.mat", "8/0.235/1.245", OUTER),
        ("IR8_600.mat", "6205", ("fault", "inner_race")),
        ("O_1400_5.mat", "8/7.94/33.5", OUTER),
        ("Normal_1200.mat", "6205", HEALTHY),
    ],
)
def test_a_few_seconds_of_an_unseen_rig_are_enough_in_a_stream(data, source, bearing, expected):
    (event,) = streamed(data, source, bearing=bearing)
    assert (event.verdict.state, event.verdict.fault) == expected and not event.verdict.classifier.familiar
