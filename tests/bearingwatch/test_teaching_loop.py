"""A fault, a repair, teaching, and the fault's return: the commands, an agent and a real broker."""

import signal
from dataclasses import replace

from agent.core.frames.frame import Frame
from agent.recordings.manifest import read_manifest
from simulator.synthetic import Fault, random_machine, render
from tests.support.apache_kafka import wait_until
from tests.support.cli import run
from tests.support.evidence import live_keys
from tests.support.streams import START, create_topic, events_on, send, wait_committed

PUMP = random_machine(3, rate=12000)
FAULT = Fault("outer_race", strength=4)
WORKER = {"checkpoint_interval": 0.2, "threads": 1}


def bursts(sensor, machine, hours):
    """A second in each hour."""
    signals = {hour: render(machine, seconds=1, start=hour)[None] for hour in hours}
    return [
        Frame(sensor, START + 3600 * hour, machine.rate, signal, "g", machine.rpm) for hour, signal in signals.items()
    ]


def command(*arguments):
    status, output, errors = run(*arguments)
    assert status == 0, errors
    return output


def test_a_model_that_is_taught_from_a_repair_recognises_the_fault_when_it_returns(real_kafka, start_agent, tmp_path):
    kafka = real_kafka.model_copy(update={"client": {"session_timeout_ms": 3000}})
    create_topic(kafka, kafka.frames_topic)
    damaged = replace(PUMP, fault=FAULT)

    # The bundled model abstains, and the defect lines raise the alarm.
    send(kafka, bursts("pump", PUMP, range(16)) + bursts("pump", damaged, range(16, 28)))
    agent = start_agent(kafka, sensors=[{"bearing": PUMP.bearing}], worker=WORKER)
    wait_committed(kafka)
    first = events_on(kafka)["pump"][-1]["data"]
    assert (first["fault"], first["classifier"]["familiar"]) == ("outer_race", False)

    command("reset", "pump", "--found", "outer_race", "--config", agent.config)
    wait_committed(kafka)
    agent.stop(signal.SIGKILL)
    manifest, model = tmp_path / "evidence/manifest.csv", tmp_path / "pump.safetensors"
    command("record", "pump", "--evidence", "--out", manifest.parent, "--config", agent.config)
    truths = [(entry.label, entry.time >= START + 16 * 3600) for entry in read_manifest(manifest)]
    assert set(truths) == {("healthy", False), ("outer_race", True)}
    command("train", "--manifest", manifest, "--from", "tfrcnn-small", "--out", model, "--steps", 80)

    # The new bearing runs well, and then fails in the same way. So does a machine of another build.
    other = random_machine(4, rate=12000)
    for sensor, machine in {"pump": replace(PUMP, seed=77), "other": other}.items():
        send(
            kafka, bursts(sensor, machine, range(30, 50)) + bursts(sensor, replace(machine, fault=FAULT), range(50, 54))
        )
    agent = start_agent(kafka, sensors=[{"model": str(model)}], worker=WORKER)
    wait_committed(kafka)
    events = events_on(kafka)
    alarms = [event for event in events["pump"] if event["data"]["severity"] and event["time"] > "2027-01-16T14"]
    again = alarms[0]["data"]
    assert alarms[0]["time"].startswith("2027-01-17T10:00")  # the first damaged burst
    assert (again["classifier"]["label"], again["classifier"]["familiar"]) == ("outer_race", True)
    assert not any(event["data"]["classifier"]["familiar"] for event in events["other"])

    # Its label outlasts all that, until the sensor is forgotten.
    output = command("record", "pump", "--evidence", "--out", tmp_path / "later", "--config", agent.config)
    assert f"{truths.count(('outer_race', True))} outer_race, 4 unlabelled" in output
    command("forget", "pump", "--config", agent.config)
    wait_until(lambda: {key.sensor for key in live_keys(kafka)} == {"other"}, "the evidence to be deleted")
