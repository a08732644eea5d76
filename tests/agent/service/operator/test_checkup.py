"""`check-config`, and what `run` does with a configuration that cannot work."""

import pytest

from tests.support.agents import run_command, write_config
from tests.support.apache_kafka import free_port
from tests.support.brokers import fresh_topics

SENSORS = [{"match": "fan/*", "rpm": 900}, {"match": "pump-7/*", "bearing": "6205", "rpm": 1797}]


def test_check_config_shows_what_each_sensor_gets_and_that_the_broker_answers(kafka, tmp_path):
    config = write_config(tmp_path / "agent.toml", kafka, sensors=SENSORS)
    checked = run_command("check-config", "--config", config, "pump-7/de", "mill")
    assert checked.returncode == 0
    pump, mill = checked.stdout.split("Sensor ")[1:]
    assert pump.startswith("'pump-7/de' matches [[sensors]] entry 2") and "6205" in pump
    assert mill.startswith("'mill' matches no [[sensors]] entry") and "tfrcnn-small" in mill
    assert f"Kafka at {kafka.bootstrap} answers" in mill


def test_check_config_fails_when_no_broker_answers(tmp_path):
    kafka = fresh_topics(bootstrap=f"127.0.0.1:{free_port()}", client={"bootstrap_timeout_ms": 300})
    checked = run_command("check-config", "--config", write_config(tmp_path / "agent.toml", kafka))
    assert checked.returncode == 2
    assert f"Kafka at {kafka.bootstrap} did not answer" in checked.stderr


@pytest.mark.parametrize("command", ["run", "check-config"])
def test_a_corrupt_model_is_an_error_and_is_left_alone(tmp_path, command):
    (model := tmp_path / "broken.safetensors").write_bytes(b"not a model")
    kafka = fresh_topics(bootstrap=f"127.0.0.1:{free_port()}")
    config = write_config(
        tmp_path / "agent.toml", kafka, http={"listen": "127.0.0.1:0"}, sensors=[{"model": str(model)}]
    )
    ended = run_command(command, "--config", config)
    assert ended.returncode == 2
    assert "broken.safetensors" in ended.stderr and "Traceback" not in ended.stderr
    assert model.read_bytes() == b"not a model"
