import os
import sys
import tomllib

import pytest

from agent.config.settings import load_settings
from models.errors import UserError
from tests.support.deployment import ROOT

SASL = '[kafka.client]\nsecurity_protocol = "SASL_SSL"\nsasl_mechanism = "SCRAM-SHA-512"\nsasl_plain_username = "me"\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(text="", **environment):
        for name in [name for name in os.environ if name.startswith("BEARINGWATCH_")]:
            monkeypatch.delenv(name)
        for name, value in environment.items():
            monkeypatch.setenv(f"BEARINGWATCH_{name}", value)
        (path := tmp_path / "agent.toml").write_text(text)
        return load_settings(path)

    return load


def test_the_defaults_stay_on_this_machine(load):
    settings = load(DATA="/recordings")
    assert (settings.kafka.bootstrap, settings.http.listen) == ("localhost:9092", "127.0.0.1:9847")
    assert settings.models == ["tfrcnn-small"]


def test_the_environment_overrides_single_keys_of_the_file(load):
    settings = load(
        '\ufeff[kafka]\nbootstrap = "a:1"\ngroup = "plant"\n[kafka.client]\nsession_timeout_ms = 7000\nclient_id = "x"',
        KAFKA__BOOTSTRAP="b:2, c:3",
        KAFKA__CLIENT__SESSION_TIMEOUT_MS="8000",
        KAFKA__CLIENT__API_VERSION="2.3",
        WORKER__CHECKPOINT_INTERVAL="2m",
    )
    assert (settings.kafka.bootstrap, settings.kafka.group) == ("b:2,c:3", "plant")
    assert settings.kafka.client == {"session_timeout_ms": 8000, "client_id": "x", "api_version": (2, 3)}
    assert settings.worker.checkpoint_interval == 120


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[kafak]", "kafak: unknown key; allowed: kafka, http"),
        ("[kafka]\nbootstrp = 'a:1'", "kafka.bootstrp: unknown key; allowed: bootstrap, group"),
        ("[kafka]\nbootstrap = 'kafka://a:1'", "kafka.bootstrap: expected host:port"),
        ("[kafka]\nevents_topic = 'a b'", "kafka.events_topic: a topic's name is"),
        ("[kafka]\nevents_topic = 'vibration.frames'", "must all differ"),
        ("[kafka.client]\n'session.timeout.ms' = 1", "such as session_timeout_ms"),
        ("[kafka.client]\nenable_auto_commit = true", "kafka.client: enable_auto_commit: Input should be False"),
        ("[kafka.client]\nsasl_plain_password = 'x'", "needs a security_protocol with SASL"),
        (SASL, "also needs sasl_plain_password"),
        ("[http]\nlisten = '9847'", "http.listen: expected host:port"),
        ("[worker]\ndevice = 'gpu'", "worker.device: Input should be 'auto', 'cpu' or 'cuda'"),
        ("[[sensors]]\n[[sensors]]\nrmp = 1", "sensors[2].rmp: unknown key; allowed: match, machine, model"),
        ("[[sensors]]\nrpm = -1", "sensors[1].rpm: expected a speed over 0"),
        ("[sensors]\nrpm = 1", "head each entry [[sensors]]"),
        ("[kafka\n", "is not valid TOML"),
    ],
)
def test_a_bad_configuration_names_the_key_and_what_is_allowed(load, text, message):
    with pytest.raises(UserError) as caught:
        load(text)
    assert message in str(caught.value)


def test_a_secret_comes_from_a_file_or_the_environment_as_it_is_and_is_never_shown(load, tmp_path):
    (tmp_path / "password").write_text("1e3\n")
    from_file = load(f"{SASL}sasl_plain_password_file = '{tmp_path / 'password'}'")
    from_environment = load(SASL, KAFKA__CLIENT__SASL_PLAIN_PASSWORD="1e3")
    for settings in (from_file, from_environment):
        assert settings.kafka.client["sasl_plain_password"].get_secret_value() == "1e3"
        assert "1e3" not in repr(settings) + settings.model_dump_json()


@pytest.mark.parametrize(
    "text",
    [
        SASL + "sasl_plain_pasword = 'hunter2'",
        SASL + "sasl_plain_password = ['hunter2']",
        SASL + "sasl_plain_password = hunter2",
        SASL + "sasl_plain_password_file = 'hunter2'",
        "[kafka]\nsasl_plain_password = 'hunter2'",
        "[kafka]\nbootstrap = 'me:hunter2@broker:9092'",
    ],
)
def test_an_error_does_not_repeat_a_misplaced_secret(load, text):
    with pytest.raises(UserError) as caught:
        load(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("mechanism", "package", "extra"), [("AWS_MSK_IAM", "botocore", "msk"), ("GSSAPI", "gssapi", "kerberos")]
)
def test_a_mechanism_that_lacks_its_package_names_the_extra_that_has_it(monkeypatch, mechanism, package, extra):
    monkeypatch.setenv("BEARINGWATCH_KAFKA__CLIENT__SECURITY_PROTOCOL", "SASL_SSL")
    monkeypatch.setenv("BEARINGWATCH_KAFKA__CLIENT__SASL_MECHANISM", mechanism)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(UserError, match=rf"needs the package {package}.*pip install '.\[{extra}\]'"):
        load_settings()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"][extra][0].startswith(package)

    monkeypatch.setitem(sys.modules, package, sys)  # any module will do, since nothing connects
    assert load_settings().kafka.client["sasl_mechanism"] == mechanism


def test_msk_iam_is_refused_without_tls(monkeypatch):
    monkeypatch.setenv("BEARINGWATCH_KAFKA__CLIENT__SECURITY_PROTOCOL", "SASL_PLAINTEXT")
    monkeypatch.setenv("BEARINGWATCH_KAFKA__CLIENT__SASL_MECHANISM", "AWS_MSK_IAM")
    with pytest.raises(UserError, match="needs the security_protocol SASL_SSL"):
        load_settings()
