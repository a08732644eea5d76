"""What a running agent writes to the state topic, and that nothing there holds up events."""

from dataclasses import replace

import pytest

from tests.support.apache_kafka import wait_until
from tests.support.streams import (
    SENSORS,
    START,
    alter_topic,
    assert_undisturbed,
    create_topic,
    events_on,
    faults_raised,
    frames_of,
    life,
    pieces,
    send,
    state_traffic,
    uncommitted,
    wait_committed,
)

OFTEN = {"checkpoint_interval": 0.5}


@pytest.fixture
def kafka(real_kafka):
    create_topic(real_kafka, real_kafka.frames_topic, partitions=1)
    return real_kafka


def test_a_save_costs_under_5_percent_of_30_s_of_frames_and_a_quarter_of_a_burst(data, kafka, start_agent):
    burst = life(data, ("healthy", 2))
    bursts = [frames_of({"wireless": burst}, seconds=2, start=START + 600 * number)[0] for number in range(231)]
    continuous = frames_of({"pump": life(data, ("healthy", 179.9))}, seconds=0.1)  # which ends late in a look
    start_agent(kafka, sensors=SENSORS).wait_ready()
    send(kafka, bursts[:-1] + continuous[:-300])
    wait_committed(kafka)

    earlier = {sensor: len(state_traffic(kafka, sensor)) for sensor in ("wireless", "pump")}
    send(kafka, bursts[-1:] + continuous[-300:])
    wait_committed(kafka)
    [for_burst] = state_traffic(kafka, "wireless")[earlier["wireless"] :]
    for_continuous = sum(state_traffic(kafka, "pump")[earlier["pump"] :])
    assert for_burst < 0.25 * bursts[-1].samples.nbytes
    assert 0 < for_continuous < 0.05 * sum(frame.samples.nbytes for frame in continuous[-300:])


def test_events_go_out_while_the_state_and_rejected_topics_refuse_writes(data, kafka, start_agent):
    before, after = pieces(frames := frames_of({"pump": life(data, ("healthy", 12), ("outer_race", 12))}), 2)
    agent = start_agent(kafka, sensors=SENSORS, worker=OFTEN).wait_ready()
    alter_topic(kafka, kafka.state_topic, max_message_bytes=100)
    alter_topic(kafka, kafka.rejected_topic, max_message_bytes=100)
    send(kafka, [*before, bad := replace(before[0], rate=1.0)])
    wait_until(lambda: f"cannot write to {kafka.state_topic}" in agent.get("/readyz")[1], "the refusal to show")
    for piece in pieces(after, 4):
        send(kafka, [bad, *piece])
    wait_until(lambda: faults_raised(events_on(kafka).get("pump", [])), "the fault")
    assert uncommitted(kafka) == len(frames) + 5
    assert agent.log.count("only logged") == 1

    alter_topic(kafka, kafka.state_topic, max_message_bytes=2**20)
    assert_undisturbed(kafka, frames)
    agent.wait_ready()
