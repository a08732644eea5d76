"""What users stored with a released version opens whole. Never write the files in `6f404d4` again."""

import json
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np
import pytest

from agent.config.sensors import SensorConfig, config_for
from agent.core.fleet import Fleet
from agent.core.frames.decode import Decoder
from agent.core.frames.encode import encode_frame
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from agent.service.clients import make_producer
from agent.state.checkpoint import decode_checkpoint
from agent.state.record import decode_head
from models.inference import load_classifier
from simulator.synthetic import Fault, random_machine, render
from tests.golden.lives import LIVES, SENSORS, frames_of
from tests.support.cli import run
from tests.support.streams import create_topic, events_on, faults_raised, send, wait_committed

RELEASE = Path(__file__).with_name("6f404d4")
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
CONFIGS = [SensorConfig(**entry) for entry in SENSORS]
classifier_for = cache(load_classifier)


def restored(sensor, configs=CONFIGS):
    value = (RELEASE / "state" / f"{sensor}.value").read_bytes()
    fleet = Fleet(partial(config_for, configs), classifier_for)
    fleet.adopt(decode_checkpoint(value[decode_head(value)[1] :]))
    return fleet


def plain(value):
    return json.loads(msgspec.json.encode(value))


def assert_same_trend(points, expected):
    assert [point.time for point in points] == [point[0] for point in expected]
    assert [point[1:6] for point in points] == [pytest.approx(tuple(point[1:])) for point in expected]


@pytest.mark.parametrize("sensor", LIVES)
def test_a_stored_sensor_has_its_alarm_baseline_levels_and_trend(sensor):
    view, expected = restored(sensor).sensors[sensor].view(), EXPECTED[sensor]
    verdict = plain(view.verdict)
    for field in ("state", "fault", "severity", "baseline", "classifier", "axis"):
        assert verdict[field] == expected["verdict"][field]
    levels = expected["verdict"]["levels"]
    assert all(verdict["levels"][name] == value for name, value in levels.items() if name != "velocity_mm_s")
    assert verdict["levels"]["velocity_mm_s"] >= levels["velocity_mm_s"]  # now that of the axis that moves most
    assert_same_trend(view.trend, expected["trend"])


@pytest.mark.parametrize("sensor", LIVES)
def test_a_stored_sensor_goes_on_against_the_same_baseline_and_alarms_no_later(sensor):
    fleet, decoder, life = restored(sensor), Decoder(CONFIGS), LIVES[sensor]
    later = zip(frames_of(sensor)[life.stored :], EXPECTED[sensor]["later"], strict=True)
    for number, (frame, expected) in enumerate(later, life.stored):
        fleet.process([decoder.decode(*encode_frame(frame, "float32"), 0)])
        verdict = fleet.sensors[sensor].verdict()
        assert verdict.baseline.learnt == pytest.approx(expected["baseline"]["learnt"])
        assert verdict.baseline.rise_db == pytest.approx(expected["baseline"]["rise_db"], abs=0.01)
        if number < life.onset:
            assert verdict.severity is None
        if expected["state"] in ("anomalous", "fault"):
            assert verdict.severity and expected["fault"] in (None, verdict.fault)
    assert fleet.counts["restarts"] == 0
    trend = EXPECTED[sensor]["trend"]
    assert_same_trend(fleet.sensors[sensor].view().trend[: len(trend)], trend)


def test_a_stored_baseline_outlasts_a_speed_that_is_corrected_along_with_the_upgrade():
    configs = [SensorConfig(**SENSORS[-1] | {"rpm": 1480})]
    fleet = restored("fault", configs)
    fleet.process([Decoder(configs).decode(*encode_frame(frames_of("fault")[LIVES["fault"].stored], "float32"), 0)])
    assert fleet.sensors["fault"].verdict().baseline.learnt == 1


def test_an_agent_takes_up_the_records_and_raises_no_fault_twice(real_kafka, start_agent):
    kafka = real_kafka.model_copy(update={"group": "bearingwatch"})
    create_topic(kafka, kafka.frames_topic, partitions=1)
    create_topic(kafka, kafka.state_topic, cleanup_policy="compact")
    with closing(make_producer(kafka)) as producer:
        for key in (RELEASE / "state").glob("*.key"):
            producer.send(kafka.state_topic, key.with_suffix(".value").read_bytes(), key.read_bytes(), partition=0).get(
                30
            )
    agent = start_agent(kafka, sensors=SENSORS).wait_ready()
    assert agent.states() == {sensor: expected["verdict"]["state"] for sensor, expected in EXPECTED.items()}

    send(kafka, [frame for sensor, life in LIVES.items() for frame in frames_of(sensor)[life.stored :]])
    wait_committed(kafka)
    raised = {sensor: faults_raised(events) for sensor, events in events_on(kafka).items()}
    assert raised["mid-stretch"] == ["outer_race"]
    assert not raised.get("fault") and not raised.get("three-axes")
    assert set(agent.states().values()) <= {"anomalous", "fault"}


@pytest.mark.parametrize(("fault", "label"), [(None, "healthy"), (Fault("inner_race", strength=4), "inner_race")])
def test_a_taught_model_still_knows_its_machine(tmp_path, fault, label):
    np.save(tmp_path / "new.npy", render(replace(random_machine(3, rate=16000), seed=3, fault=fault), seconds=6))
    options = ["--rate", 16000, "--model", RELEASE / "taught.safetensors", "--json"]
    verdict = json.loads(run("diagnose", tmp_path / "new.npy", *options)[1])
    assert (verdict["classifier"]["label"], verdict["classifier"]["familiar"]) == (label, True)
    assert (verdict["severity"] is not None) == (fault is not None)


def test_a_recorded_folder_gives_back_the_frames():
    entries = read_manifest(RELEASE / "record" / "manifest.csv")
    for entry, frame in zip(entries, frames_of("three-axes")[20:22], strict=True):
        recording = open_recording(entry)
        assert (entry.sensor, entry.time, entry.rpm, entry.bearing) == (frame.sensor, frame.time, 1780, "6205")
        assert (recording.rate, recording.unit, recording.axes) == (frame.rate, frame.unit, frame.axes)
        assert recording.read() == pytest.approx(frame.samples, abs=1e-5)
