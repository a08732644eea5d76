"""The operator's commands, against a running agent."""

import json

import pytest

from agent.config.settings import Settings
from agent.service.operator.answering import sensors_named
from simulator.broker import embedded_broker
from tests.support.apache_kafka import wait_until
from tests.support.brokers import fresh_topics, read_topic
from tests.support.cli import run
from tests.support.streams import SENSORS, frames_of, life, live_state_records, pieces, send

NOTE = "Lager getauscht, Öl trüb\n\x1b[2J<b>"


@pytest.fixture(params=["apache", "embedded"])
def either_kafka(request):
    if request.param == "apache":
        yield request.getfixturevalue("real_kafka")
    else:
        with embedded_broker() as embedded:
            yield fresh_topics(bootstrap=embedded.bootstrap, client=embedded.client)


def test_from_alarm_to_repair(data, either_kafka, start_agent, tmp_path):
    kafka, broken = either_kafka, life(data, ("inner_race", 18))
    before, after = pieces(frames_of({"pump/de": broken, "fan": broken, "fna": broken}), 2)
    send(kafka, before)
    sensors = [SENSORS[0] | {"match": "pump/*", "machine": "pump"}, *SENSORS]
    agent = start_agent(kafka, sensors=sensors, worker={"checkpoint_interval": 1, "threads": 1}).wait_ready()

    def command(*arguments):
        return run(*arguments, "--config", agent.config)

    def states():
        code, output, errors = command("status", "--json")
        assert code == 0, errors
        return {machine["name"]: machine["state"] for machine in json.loads(output)["machines"]}

    wait_until(lambda: states() == {"pump": "fault", "fan": "fault", "fna": "fault"}, "three faults")
    code, _, errors = command("reset", "pumb")
    assert (code, "did you mean 'pump'" in errors) == (2, True)
    assert command("reset", "pump", "--found", "inner race", "--note", NOTE)[0] == 0
    assert command("dismiss", "fan")[0] == 0
    assert command("forget", "fna")[0] == 0
    send(kafka, [frame for frame in after if frame.sensor == "fan"])
    agent.wait_frames(len(before) + len(after) // 3)
    wait_until(lambda: not any(b"fna" in record.key for record in live_state_records(kafka)), "the state to go")
    assert "fna" not in agent.get("/metrics")[1]
    assert (agent.metric("sensors_forgotten_total"), agent.metric("frames_rejected_total")) == (1, 0)
    assert agent.stop() == 0

    assert states() == {"pump": "unknown", "fan": "healthy"}
    assert command("forget", "fna")[0] == 2
    code, output, _ = command("status", "--report", tmp_path / "week.html")
    assert (code, r"Öl trüb\n\x1b[2J<b>" in output) == (0, True)
    assert "&lt;b&gt;" in (tmp_path / "week.html").read_text()

    events = [json.loads(record.value) for record in read_topic(kafka, kafka.events_topic)]
    assert {event["group"] for event in events} == {kafka.group}
    answers = {event["subject"]: event["data"]["answer"] for event in events if event["data"].get("answer")}
    assert {sensor: (answer["kind"], answer["found"], answer["note"]) for sensor, answer in answers.items()} == {
        "pump/de": ("repaired", "inner_race", NOTE),
        "fan": ("dismissed", None, None),
        "fna": ("forgotten", None, None),
    }


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("reset", "pump", "--found", "seal"), "put anything else in --note"),
        (("dismiss", "pump", "--note", "x" * 1001), "may have 1,000"),
        (("dismiss", "pump", "--note", "\udcff"), "not text"),
        (("status", "--report", "agent.toml"), "ends in .html"),
    ],
)
def test_bad_options_are_refused_before_kafka_is_asked(arguments, complaint):
    code, _, errors = run(*arguments)
    assert (code, complaint in errors) == (2, True)


def test_a_name_is_an_id_before_a_machine_before_a_pattern():
    settings = Settings(sensors=[{"match": "p/*", "machine": "p[1]"}])
    known = {"p/de", "p/nde", "p1", "p*"}
    assert sensors_named(settings, "p*", known) == ["p*"]
    assert sensors_named(settings, "p[1]", known) == ["p/de", "p/nde"]
    assert sensors_named(settings, "p?", known) == ["p*", "p1"]
    assert sensors_named(settings, "p?", known, only_ids=True) == []
