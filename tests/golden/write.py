"""Writes what a release stores, for later releases to open: `python -m tests.golden.write FOLDER` in its checkout."""

import json
import sys
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np

from agent.config.kafka import KafkaSettings
from agent.config.sensors import SensorConfig, config_for
from agent.core.fleet import Fleet
from agent.core.frames.decode import Decoder
from agent.core.frames.encode import encode_frame
from models.inference import load_classifier
from simulator.synthetic import Fault, random_machine, render
from tests.golden.lives import LIVES, SENSORS, frames_of
from tests.support.agents import RunningAgent, run_command
from tests.support.apache_kafka import ApacheKafka
from tests.support.streams import create_topic, live_state_records, send, wait_committed


def write_state(folder, scratch):
    """A real agent's records, and what `record` saves of the same frames."""
    (folder / "state").mkdir()
    with ApacheKafka(scratch) as broker:
        kafka = KafkaSettings(bootstrap=broker.bootstrap)
        create_topic(kafka, kafka.frames_topic, partitions=1)
        send(kafka, [frame for sensor, life in LIVES.items() for frame in frames_of(sensor)[: life.stored]])
        with RunningAgent(scratch, kafka, sensors=SENSORS) as agent:
            agent.wait_ready()
            wait_committed(kafka)
            assert agent.stop() == 0
        for record in live_state_records(kafka):
            sensor = json.loads(record.key)["sensor"]
            (folder / "state" / f"{sensor}.key").write_bytes(record.key)
            (folder / "state" / f"{sensor}.value").write_bytes(record.value)
        span = ["--from", "2027-01-15T11:20:00Z", "--to", "2027-01-15T11:35:00Z"]
        run_command(
            "record", "three-axes", *span, "--config", agent.config, "--out", folder / "record"
        ).check_returncode()


def write_expectations(folder):
    """What the release says of each sensor as it is stored, and after each of the frames that follow."""
    configs = [SensorConfig(**entry) for entry in SENSORS]
    fleet, decoder, expected = Fleet(partial(config_for, configs), cache(load_classifier)), Decoder(configs), {}
    for sensor, life in LIVES.items():
        frames = [decoder.decode(*encode_frame(frame, "float32"), 0) for frame in frames_of(sensor)]
        fleet.process(frames[: life.stored])
        view, later = fleet.sensors[sensor].view(), []
        for frame in frames[life.stored :]:
            fleet.process([frame])
            verdict = fleet.sensors[sensor].verdict()
            later.append({"state": verdict.state, "fault": verdict.fault, "baseline": verdict.baseline})
        expected[sensor] = {"verdict": view.verdict, "trend": view.trend, "later": later}
    (folder / "expected.json").write_bytes(msgspec.json.encode(expected))


def write_model(folder, scratch):
    machine, rows = random_machine(3, rate=16000), ["path,rate,label"]
    for label, fault in {"healthy": None, "inner_race": Fault("inner_race", strength=4)}.items():
        for seed in (1, 2):
            np.save(scratch / f"{label}{seed}.npy", render(replace(machine, seed=seed, fault=fault), seconds=6))
            rows.append(f"{label}{seed}.npy,16000,{label}")
    (scratch / "list.csv").write_text("\n".join(rows))
    options = ["--from", "tfrcnn-small", "--steps", "80", "--out", folder / "taught.safetensors"]
    run_command("train", "--manifest", scratch / "list.csv", *options).check_returncode()


if __name__ == "__main__":
    out = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as temporary:
        write_state(out, Path(temporary))
        write_expectations(out)
        write_model(out, Path(temporary))
