import pytest

from agent.config.settings import load_settings
from models.errors import UserError


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ('host = "mqtts://user:hunter2@broker"', "mqtt.host: expected a name"),
        ('host = "broker:1883"', "mqtt.host: expected a name"),
        ('topics = ["a/#/b"]', "expected a topic filter"),
        ('topics = ["a+"]', "expected a topic filter"),
        ('topics = ["$share/group/a"]', "out of order"),
        ('password = "hunter2"', "needs a username"),
        (f"ca_file = '{__file__}'", "need tls = true"),
    ],
)
def test_a_mistake_is_named_and_no_password_shown(lines, complaint, tmp_path):
    (path := tmp_path / "agent.toml").write_text(f"[mqtt]\n{lines}")
    with pytest.raises(UserError, match=complaint) as refusal:
        load_settings(path)
    assert "hunter2" not in str(refusal.value)


def test_the_environment_gives_a_password_and_tls_changes_the_port(monkeypatch):
    for key, value in {"USERNAME": "bridge", "PASSWORD": "1234", "TLS": "true"}.items():
        monkeypatch.setenv(f"BEARINGWATCH_MQTT__{key}", value)
    mqtt = load_settings().mqtt
    assert (mqtt.password.get_secret_value(), mqtt.address) == ("1234", ("localhost", 8883))
