"""Each way to run the agent, checked by its own tool and against the program, as far as that goes without an engine."""

import json
import re
import shlex
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import typer
import yaml

from agent.config.settings import load_settings
from bearingwatch.cli import app
from tests.support.deployment import DEPLOY, ROOT, read_yaml, tool

DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
UNIT = DEPLOY / "systemd/bearingwatch.service"
CACHE = re.search(r"^VOLUME (.+)", DOCKERFILE, re.M)[1]


def assert_is_a_command(arguments, config):
    """The arguments parse, with the file that would be mounted put in its place."""
    name, *rest = [str(config) if argument.endswith("config.toml") else argument for argument in arguments]
    typer.main.get_command(app).commands[name].make_context(name, rest)


def test_the_dockerfile_passes_its_linter_and_neither_image_runs_as_root():
    assert tool("dockerfile-utils", "lint", DEPLOY / "Dockerfile") == ""
    stages = {stage.split()[2]: stage for stage in re.split(r"^FROM ", DOCKERFILE, flags=re.M)[1:]}
    assert list(stages)[-1] == "cpu"
    assert all(re.findall(r"^USER (.+)", stages[image], re.M) == ["10001:10001"] for image in ("cpu", "cuda"))


def test_the_build_context_holds_every_package():
    kept = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert {init.parent.name for init in ROOT.glob("*/__init__.py")} - {"benchmarks", "tests"} <= kept


def test_compose_mounts_what_exists_stays_on_loopback_and_connects_its_services():
    services = json.loads(tool("docker-compose", "-f", DEPLOY / "compose/compose.yaml", "config", "--format", "json"))
    services, config = services["services"], DEPLOY / "compose/config.toml"
    for service in services.values():
        assert all(Path(volume["source"]).exists() for volume in service["volumes"] if volume["type"] == "bind")
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
    for service in (services["agent"], services["simulator"]):
        assert_is_a_command(service["command"], config)
        assert CACHE in [volume["target"] for volume in service["volumes"]]

    assert (
        f"//{load_settings(config).kafka.bootstrap}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    )
    served = {f"{name}:{port['target']}" for name, service in services.items() for port in service.get("ports", ())}
    prometheus = read_yaml("prometheus/prometheus.yml")
    for job in prometheus["scrape_configs"] + prometheus["alerting"]["alertmanagers"]:
        assert set(job["static_configs"][0]["targets"]) <= served
    assert read_yaml("compose/grafana-datasource.yml")["datasources"][0]["url"].removeprefix("http://") in served


@pytest.mark.parametrize(("overlay", "tag", "gpus"), [("base", "0.1.0", None), ("gpu", "0.1.0-cuda", 1)])
def test_kubernetes_objects_fit_their_schemas_and_the_agent_is_a_sidecar(overlay, tag, gpus, monkeypatch):
    built = yaml.safe_load_all(tool("kustomize", "build", DEPLOY / "kubernetes" / overlay))
    objects = {document["kind"]: document for document in built}
    for document in objects.values():
        kubernetes_validate.validate(document, "1.29", strict=True)

    pod = objects["Deployment"]["spec"]["template"]["spec"]
    (agent,) = pod["initContainers"]
    assert (agent["restartPolicy"], agent["image"].rpartition(":")[2]) == ("Always", tag)
    assert agent["resources"]["limits"].get("nvidia.com/gpu") == gpus
    config = DEPLOY / "kubernetes/base/config.toml"
    for container in (agent, *pod["containers"]):
        assert_is_a_command(container["args"], config)
        assert CACHE in [mount["mountPath"] for mount in container["volumeMounts"]]

    for variable in agent.get("env", ()):
        monkeypatch.setenv(variable["name"], variable["value"])
    monkeypatch.setenv(*re.search(r"(BEARINGWATCH_HTTP__LISTEN)=(\S+)", DOCKERFILE).groups())
    settings = load_settings(config)
    assert settings.http.address == ("0.0.0.0", agent["ports"][0]["containerPort"])
    assert [port["targetPort"] for port in objects["Service"]["spec"]["ports"]] == [settings.http.address[1]]


def test_the_systemd_unit_is_valid_and_hardened(tmp_path):
    program, *arguments = shlex.split(re.search(r"^ExecStart=(.+)", UNIT.read_text(), re.M)[1])
    assert_is_a_command(arguments, DEPLOY / "compose/config.toml")
    installed = tmp_path / UNIT.name
    installed.write_text(UNIT.read_text().replace(program, sys.executable))  # `verify` wants it to exist
    assert tool("systemd-analyze", "verify", "--recursive-errors=no", installed) == ""
    tool("systemd-analyze", "security", "--offline=true", "--threshold=15", installed)  # exposure 1.5 out of 10
