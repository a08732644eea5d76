"""The long form of the fault tests, which only runs when named: `pytest -s tests/agent/service/long_form.py`."""

import random
import signal
import time
from contextlib import closing
from statistics import median

from kafka import TopicPartition

from agent.service.clients import make_admin
from tests.support.apache_kafka import wait_until
from tests.support.streams import (
    SENSORS,
    assert_undisturbed,
    create_topic,
    events_on,
    frames_of,
    life,
    live_state_records,
    pieces,
    send,
    sending,
    wait_committed,
)

KILLS = 50
SOAK_SECONDS = 20 * 60


def restless_plant(data, *, sensors, seconds):
    """Machines that keep changing between healthy and either fault, so that there are events all along."""
    chance, lives = random.Random(7), {}
    for number in range(sensors):
        stages = []
        while (left := seconds - sum(length for _, length in stages)) > 0:
            stages.append((chance.choice(["healthy", "inner_race", "outer_race"]), min(chance.randint(15, 90), left)))
        lives[f"pump-{number}/de"] = life(data, *stages)
    return frames_of(lives)


def test_fifty_kills_lose_nothing(data, real_kafka, start_agent):
    """One or two agents at a time; some kills fall into start-up, the join or the reading of checkpoints."""
    kafka = real_kafka.model_copy(update={"client": {"session_timeout_ms": 3000}})
    create_topic(kafka, kafka.frames_topic)
    chance, frames, agents = random.Random(1), restless_plant(data, sensors=8, seconds=600), []
    for piece in pieces(frames, KILLS):
        for _ in range(chance.choice([1, 1, 2]) - len(agents)):
            agents.append(
                start_agent(kafka, sensors=SENSORS, worker={"checkpoint_interval": chance.choice([0.2, 1, 30])})
            )
        if chance.random() < 0.8:
            agents[-1].wait_ready()
        else:
            wait_until(lambda: "loaded the model" in agents[-1].log, "the agent to start")
        with sending(kafka, piece, seconds=2):
            time.sleep(chance.uniform(0, 2))
            agents.pop(chance.randrange(len(agents))).stop(signal.SIGKILL)
    start_agent(kafka, sensors=SENSORS)
    assert_undisturbed(kafka, frames)
    print(f"\n{KILLS} kills: {len(frames)} frames, {sum(map(len, events_on(kafka).values()))} events as if undisturbed")


def test_memory_stays_level_through_a_soak(data, real_kafka, start_agent):
    kafka, frames, memory = real_kafka, restless_plant(data, sensors=8, seconds=SOAK_SECONDS), []
    create_topic(kafka, kafka.frames_topic)
    agent = start_agent(kafka, sensors=SENSORS).wait_ready()
    with sending(kafka, frames, seconds=SOAK_SECONDS) as sent:
        while not sent.done():
            assert agent.get("/")[0] == agent.get("/healthz")[0] == 200
            memory.append(agent.memory() / 1e6)
            time.sleep(10)
    quarters = [median(quarter) for quarter in pieces(memory, 4)]
    print(f"\nsoak: {len(frames)} frames; median MB resident in each quarter: {[round(mb) for mb in quarters]}")
    assert quarters[3] < 1.05 * quarters[1]
    assert_undisturbed(kafka, frames)


def test_a_sensor_that_stops_within_a_look_holds_no_offset_and_has_its_samples_copied(data, real_kafka, start_agent):
    kafka = real_kafka
    frames = frames_of({"pump": life(data, ("healthy", 9), ("outer_race", 9))})
    before, after = frames[:43], frames[43:]
    last = send(kafka, before)[-1]
    agent = start_agent(kafka, sensors=SENSORS)
    wait_committed(kafka, timeout=25)
    wait_until(lambda: len(live_state_records(kafka)) == 2, "the samples to be copied", timeout=120)
    assert agent.stop() == 0
    with closing(make_admin(kafka)) as admin:
        admin.delete_records({TopicPartition(last.topic, last.partition): last.offset + 1})
    send(kafka, after)
    start_agent(kafka, sensors=SENSORS)
    assert_undisturbed(kafka, frames)
