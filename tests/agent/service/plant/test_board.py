"""A machine's verdict through Kafka, with its sensors on different partitions and agents."""

import json
import signal
import time
from contextlib import closing

from agent.core.answers import Answer
from agent.recordings.assets import load_plant
from agent.service.clients import make_producer
from agent.service.operator.answering import send_answer
from agent.service.plant.follower import read_plant
from tests.support.agents import run_command
from tests.support.apache_kafka import wait_until
from tests.support.brokers import read_topic
from tests.support.pump_sets import recordings, sensor_entries
from tests.support.streams import START, create_topic, frames_of, send, wait_committed

MACHINE = 'Pump "7"'
WORKER = {"checkpoint_interval": 0.5, "threads": 1, "silent_after": 600}


def machine_events(kafka):
    events = [json.loads(record.value) for record in read_topic(kafka, kafka.events_topic)]
    return list({event["id"]: event for event in events if event["type"] == "bearingwatch.machine.changed"}.values())


def alarms(kafka):
    changes = [event["data"] for event in machine_events(kafka)]
    return [(one["damaged_at"], one["candidates"]) for one in changes if one["severity"]]


def between(frames, begin, end):
    return [frame for frame in frames if begin <= frame.time - START < end]


def test_one_damaged_bearing_is_one_event_through_a_crash_and_its_neighbours_stay_quiet_after_the_repair(
    real_kafka, start_agent
):
    kafka = real_kafka
    create_topic(kafka, kafka.frames_topic)
    frames = frames_of(recordings((False, 12), (True, 24), (False, 30)), seconds=1.0)
    agents = [start_agent(kafka, sensors=sensor_entries(MACHINE), worker=WORKER) for _ in range(2)]
    wait_until(lambda: all(agent.samples("consumer_lag_frames") for agent in agents), "both to hold partitions")

    send(kafka, between(frames, 0, 24))
    wait_until(lambda: alarms(kafka), "the machine's event")
    (event,) = [event for event in machine_events(kafka) if event["data"]["severity"]]
    assert (event["subject"], event["group"]) == (MACHINE, kafka.group)
    assert [(one["sensor"], one["fault"]) for one in event["data"]["damage"]] == [("pump-de", "outer_race")]
    wait_until(
        lambda: sum(agent.metric("severity", machine=MACHINE) for agent in agents) >= 3, "the neighbours to alarm"
    )

    owner, other = sorted(agents, key=lambda agent: -agent.metric("machine_damage", sensor="pump-de"))
    owner.stop(signal.SIGKILL)
    send(kafka, between(frames, 24, 36))
    wait_until(lambda: other.metric("machine_damage", sensor="pump-de", fault="outer_race") == 1, "the take-over")
    wait_committed(kafka)

    assert run_command("reset", "pump-de", "--config", other.config).returncode == 0
    wait_until(lambda: other.metric("machine_holding") == 1, "the neighbours' alarms to be left over")
    assert other.metric("machine_damage") == other.metric("machine_unplaced") == 0
    send(kafka, between(frames, 36, 66))
    wait_until(lambda: other.metric("severity") == other.metric("machine_holding") == 0, "the neighbours to clear")
    wait_until(lambda: other.metric("machine_state", state="healthy") == 1, "the machine to be healthy")
    assert alarms(kafka) == [(["pump-de"], [])]


def test_the_plant_is_read_with_no_agent_running_and_follows_the_configuration(kafka, start_agent):
    send(kafka, frames_of(recordings((True, 9)), seconds=1.0))
    agent = start_agent(kafka, sensors=sensor_entries("old"), worker=WORKER)
    wait_committed(kafka)
    assert agent.stop() == 0
    plant = read_plant(kafka)
    assert plant.machines["old"].damaged_at == ("pump-de",) and len(plant.sensors) == 4

    sent = send_answer(load_plant(agent.config), "old", Answer("repaired", round(time.time()), found="outer_race"))
    assert [sensor for sensor, answer in sent.items() if not answer.maybe_elsewhere] == ["pump-de"]

    moved = sensor_entries("new")[1:]
    start_agent(kafka, sensors=moved, worker=WORKER)
    wait_until(lambda: set(read_plant(kafka).machines) == {"new"}, "the sensors to move")
    wait_until(lambda: {name: one.answer for name, one in read_plant(kafka).sensors.items()} == sent, "the answers")
    assert [one.sensor for one in read_plant(kafka).members()[None]] == ["motor-nde"]


def test_refused_frames_are_known_to_the_whole_group_until_they_are_mended(kafka, start_agent):
    frames = frames_of(recordings((False, 9)), seconds=1.0)
    send(kafka, [frame for frame in frames if frame.sensor != "pump-de"])
    with closing(make_producer(kafka)) as producer:
        for _ in range(3):
            producer.send(kafka.frames_topic, b'{"samples": [0, 1]}', b"pump-de").get(30)
    agent = start_agent(kafka, sensors=sensor_entries(MACHINE), worker=WORKER)
    wait_committed(kafka)
    wait_until(lambda: read_plant(kafka).refusals, "the refusal")
    listed = run_command("status", "--config", agent.config).stdout
    assert "pump-de: Its frames arrive, but are refused: no `rate`" in listed
    wait_until(lambda: agent.metric("machine_state", state="healthy") == 1, "the machine to go by its other sensors")

    send(kafka, [frame for frame in frames if frame.sensor == "pump-de"])
    wait_until(lambda: not read_plant(kafka).refusals, "the refusal to be deleted")
