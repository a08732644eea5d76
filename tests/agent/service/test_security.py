"""TLS, mutual TLS, SASL/SCRAM and access control, against a broker of their own."""

import socket
import ssl
import subprocess
from contextlib import closing

import pytest
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
    UserScramCredentialUpsertion,
)

from agent.service.clients import BrokerError, make_admin, make_consumer
from agent.service.transport.topics import ensure_topics
from models.errors import UserError
from tests.support.agents import run_command
from tests.support.apache_kafka import ApacheKafka, wait_until
from tests.support.brokers import fresh_topics, require
from tests.support.streams import SENSORS, assert_undisturbed, frames_of, life, send

PASSWORD, KEY_PASSWORD = "correct-horse", "battery-staple"


def certificate(folder, name, *, signed=True, password=None):
    """Writes NAME.key and NAME.crt, for 127.0.0.1. As Strimzi's do, it lacks an Authority Key Identifier."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-days", "2"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    command += ["-passout", f"pass:{password}"] if password else ["-nodes"]
    if signed:
        command += ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
        command += ["-addext", "basicConstraints=CA:FALSE", "-addext", "authorityKeyIdentifier=none"]
    else:
        command += ["-addext", "keyUsage=keyCertSign"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    require("java", "mvn", "openssl")
    folder = tmp_path_factory.mktemp("secured")
    for authority in ("ca", "other-ca"):
        certificate(folder, authority, signed=False)
    certificate(folder, "broker")
    certificate(folder, "agent", password=KEY_PASSWORD)
    (folder / "broker.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.crt").read_text())
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.crt",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.scram.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:CN=agent;User:agent",
    }
    listeners = {"TLS": "SSL", "MUTUAL": "SSL", "SCRAM": "SASL_SSL"}
    with ApacheKafka(folder, listeners=listeners, properties=properties) as broker:
        with closing(make_admin(fresh_topics(bootstrap=broker.bootstrap))) as admin:
            users = [UserScramCredentialUpsertion(name, "SCRAM-SHA-512", PASSWORD) for name in ("agent", "guest")]
            admin.alter_user_scram_credentials(users)
        yield broker


def connect(broker, listener, **client):
    defaults = {"security_protocol": "SSL", "ssl_cafile": broker.folder / "ca.crt"}
    if listener == "SCRAM":
        defaults |= {"security_protocol": "SASL_SSL", "sasl_mechanism": "SCRAM-SHA-512", "sasl_plain_username": "agent"}
    return fresh_topics(bootstrap=f"127.0.0.1:{broker.ports[listener]}", client=defaults | client)


@pytest.mark.parametrize("listener", ["TLS", "MUTUAL", "SCRAM"])
def test_the_agent_works_over_a_secured_connection_and_shows_no_secret(data, secured, start_agent, listener):
    identity = {"ssl_certfile": secured.folder / "agent.crt", "ssl_keyfile": secured.folder / "agent.key"}
    client = {
        "TLS": {},
        "MUTUAL": identity | {"ssl_password": KEY_PASSWORD},
        "SCRAM": {"sasl_plain_password": PASSWORD},
    }
    kafka = connect(secured, listener, **client[listener])
    send(kafka, frames := frames_of({"pump": life(data, ("healthy", 3), ("outer_race", 6))}))
    agent = start_agent(kafka, sensors=SENSORS, worker={"checkpoint_interval": 0.2}, log={"level": "debug"})
    assert_undisturbed(kafka, frames)
    shown = agent.log + agent.get("/")[1] + agent.get("/metrics")[1]
    assert PASSWORD not in shown and KEY_PASSWORD not in shown


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(secured, start_agent):
    kafka = connect(secured, "SCRAM", sasl_plain_password="wrong-horse", bootstrap_timeout_ms=2500)
    agent = start_agent(kafka, log={"level": "debug"})
    checked = run_command("check-config", "--config", agent.config)
    wait_until(lambda: "Authentication" in agent.log, "the refusal")
    assert (checked.returncode, agent.get("/readyz")[0], agent.get("/healthz")[0]) == (2, 503, 200)
    assert "Authentication" in checked.stderr
    assert "wrong-horse" not in agent.log + checked.stdout + checked.stderr
    assert agent.stop() == 0


def test_an_authority_like_strimzis_is_trusted_under_the_strict_defaults_of_python_3_13(secured, monkeypatch):
    def strict(*, cafile, default=ssl.create_default_context):
        context = default(cafile=cafile)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    with (
        socket.create_connection(("127.0.0.1", secured.ports["TLS"])) as connection,
        pytest.raises(ssl.SSLCertVerificationError, match="Authority Key Identifier"),
    ):
        strict(cafile=secured.folder / "ca.crt").wrap_socket(connection, server_hostname="127.0.0.1")
    monkeypatch.setattr(ssl, "create_default_context", strict)
    make_consumer(connect(secured, "TLS")).close()


def test_an_untrusted_broker_and_a_missing_certificate_get_no_connection(secured):
    with pytest.raises(BrokerError, match="certificate verify failed"):
        make_consumer(connect(secured, "TLS", ssl_cafile=secured.folder / "other-ca.crt", bootstrap_timeout_ms=700))
    with pytest.raises(BrokerError):
        make_consumer(connect(secured, "MUTUAL", bootstrap_timeout_ms=700))
    with pytest.raises(UserError, match="an encrypted key needs its ssl_password"):
        folder = secured.folder
        make_consumer(connect(secured, "MUTUAL", ssl_certfile=folder / "agent.crt", ssl_keyfile=folder / "agent.key"))


def test_the_documented_rights_suffice_once_the_topics_that_the_agent_asks_for_exist(data, secured, start_agent):
    guest = connect(secured, "SCRAM", sasl_plain_username="guest", sasl_plain_password=PASSWORD)
    owner = guest.model_copy(update={"bootstrap": secured.bootstrap, "client": {}})
    with pytest.raises(UserError) as caught:
        ensure_topics(guest)
    assert f"--create --topic {guest.state_topic} --partitions 12 --config cleanup.policy=compact" in str(caught.value)
    assert f"--create --topic {guest.events_topic}" in str(caught.value)

    ensure_topics(owner)
    rights = [
        (ResourceType.GROUP, guest.group, ACLOperation.READ),
        (ResourceType.TOPIC, guest.frames_topic, ACLOperation.READ),
        (ResourceType.TOPIC, guest.state_topic, ACLOperation.READ),
        (ResourceType.TOPIC, guest.state_topic, ACLOperation.WRITE),
        (ResourceType.TOPIC, guest.events_topic, ACLOperation.WRITE),
        (ResourceType.TOPIC, guest.rejected_topic, ACLOperation.WRITE),
    ]
    allowed = ACLPermissionType.ALLOW
    with closing(make_admin(owner)) as admin:
        admin.create_acls(
            [ACL("User:guest", "*", act, allowed, ResourcePattern(kind, name)) for kind, name, act in rights]
        )
    send(owner, frames := frames_of({"pump": life(data, ("outer_race", 6))}))
    start_agent(guest, sensors=SENSORS, worker={"checkpoint_interval": 0.2})
    assert_undisturbed(owner, frames)
