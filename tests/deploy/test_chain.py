"""The whole chain for real: a replayed fault, Kafka, the agent, Prometheus, Alertmanager and a webhook.

Prometheus and Alertmanager run on the files in deploy/, with only their addresses and waits changed.
"""

import json
import math
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.agents import RunningAgent
from tests.support.apache_kafka import free_port, wait_until
from tests.support.brokers import fresh_topics, require
from tests.support.deployment import DEPLOY, ROOT, read_yaml
from tests.support.pump_sets import recordings, sensor_entries
from tests.support.streams import frames_of, send

SENSORS = [{"match": "pump", "bearing": "6205", "iso_class": "medium-rigid", "learn": "20s"}]
REPLAY = ["replay", "synthetic:pump:outer_race@60s", "synthetic:gearbox", "--speed", "10", "--frame", "1s"]
QUERIES = {
    f"{path.stem}: {panel['title']}: {target['refId']}": target["expr"]
    for path in sorted(DEPLOY.glob("grafana/*.json"))
    for panel in json.loads(path.read_text())["panels"]
    for target in panel.get("targets", ())
}


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def webhook(alerts):
    """Gathers what it is sent in `alerts`. Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.extend(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["alerts"])
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def shorten_waits(route):
    """By as much as the scrapes are more frequent."""
    if "group_wait" in route:
        route["group_wait"] = {"30s": "2s", "1m": "4s"}[route["group_wait"]]
    for inner in route.get("routes", ()):
        shorten_waits(inner)


def run_alertmanager(folder, address, *, url):
    config = read_yaml("prometheus/alertmanager.yml")
    shorten_waits(config["route"])
    for receiver in config["receivers"]:
        receiver["webhook_configs"] = [{"url": url}] if receiver["name"] != "nobody" else []
    (path := folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    options = [f"--config.file={path}", f"--storage.path={folder}", f"--web.listen-address={address}"]
    return running("prometheus-alertmanager", *options, "--cluster.listen-address=")


def run_prometheus(folder, address, *, agent, alertmanager):
    config = read_yaml("prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [agent]}]
    config["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [alertmanager]}]
    (path := folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    options = [f"--config.file={path}", f"--storage.tsdb.path={folder / 'series'}", f"--web.listen-address={address}"]
    return running("prometheus", *options, "--rules.alert.resend-delay=1s")


@pytest.fixture(scope="module")
def chain(broker, tmp_path_factory):
    """Running, and past its first notification of a fault."""
    require("prometheus", "prometheus-alertmanager")
    folder, alerts = tmp_path_factory.mktemp("chain"), []
    prometheus, alertmanager = (f"127.0.0.1:{free_port()}" for _ in range(2))
    with ExitStack() as stack:
        kafka = fresh_topics(**broker)
        agent = stack.enter_context(RunningAgent(folder, kafka, sensors=SENSORS + sensor_entries("set 7")))
        stack.callback(lambda: print(agent.log))
        stack.enter_context(running(sys.executable, "-m", "bearingwatch", *REPLAY, "--config", agent.config))
        stack.enter_context(run_alertmanager(folder, alertmanager, url=stack.enter_context(webhook(alerts))))
        stack.enter_context(run_prometheus(folder, prometheus, agent=agent.address, alertmanager=alertmanager))
        wait_until(lambda: any("fault" in alert["labels"] for alert in alerts), "a fault at the webhook", timeout=120)
        yield SimpleNamespace(kafka=kafka, agent=agent, prometheus=prometheus, alerts=alerts)


def ask(chain, what, **parameters):
    url = f"http://{chain.prometheus}/api/v1/{what}?{urlencode(parameters)}"
    with build_opener(ProxyHandler({})).open(url) as response:
        return json.load(response)["data"]


def test_a_replayed_fault_reaches_the_webhook_and_the_healthy_machine_does_not(chain):
    alert = next(alert for alert in chain.alerts if alert["labels"]["alertname"] == "BearingFault")
    assert alert["status"] == "firing"
    assert alert["annotations"]["summary"] == "pump has a damaged outer race."
    assert alert["labels"]["severity"] in ("warning", "critical")
    assert {alert["labels"].get("sensor") for alert in chain.alerts} == {"pump"}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_each_dashboard_query_finds_data(chain, query):
    query = query.replace("$sensor", "pump").replace("$__rate_interval", "1m").removesuffix(" or vector(0)")

    def values():
        return [float(series["value"][1]) for series in ask(chain, "query", query=query)["result"]]

    assert wait_until(lambda: any(map(math.isfinite, values())), f"data from {query}", timeout=20)


def test_rules_dashboards_and_manual_name_only_what_the_agent_exports_and_the_manual_all_of_it(chain):
    def named(text):
        names = re.findall(r"(?<![\w:])bearingwatch_(\w+)", text)  # after a colon, it is a series that a rule records
        return {re.sub(r"_(bucket|sum|count)$", "", name) for name in names}

    types = "\n".join(line for line in chain.agent.get("/metrics")[1].splitlines() if line.startswith("# TYPE"))
    exported = {name for name in named(types) if not name.endswith("_created")}
    assert named((DEPLOY / "prometheus/rules.yml").read_text()) | named("\n".join(QUERIES.values())) <= exported
    assert set(re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/metrics.md").read_text(), re.M)) == exported
    assert {rule["health"] for group in ask(chain, "rules")["groups"] for rule in group["rules"]} <= {"ok", "unknown"}


def test_the_status_page_shows_the_fault(chain, page):
    page.goto(f"http://{chain.agent.address}/")
    expect(page.locator("#rows .row bdi")).to_have_text(["pump", "gearbox"])
    expect(page.get_by_role("img", name="Envelope spectrum: Now")).to_contain_text(re.compile(r"Outer race 10\d Hz"))
    expect(page.get_by_role("img", name="Acceleration RMS")).to_be_visible()


def test_a_bearing_that_alarms_its_neighbours_too_is_one_notification(chain):
    send(chain.kafka, frames_of(recordings((False, 9), (True, 12)), seconds=1.0))

    def told():
        return [alert for alert in chain.alerts if alert["labels"].get("machine") == "set 7"]

    (alert,) = wait_until(told, "the machine's alert")
    assert (alert["labels"]["alertname"], alert["labels"]["sensor"]) == ("MachineBearingDamaged", "pump-de")
    assert alert["annotations"]["summary"] == "set 7: the bearing at pump-de has a damaged outer race."
    assert "also heard at" in alert["annotations"]["reason"]
    assert alert["annotations"]["link"] == f"http://{chain.agent.address}/?machine=set+7"

    firing = 'time() - ALERTS_FOR_STATE{machine="set 7", alertname=~"Bearing.*"} > 6'
    wait_until(lambda: len(ask(chain, "query", query=firing)["result"]) >= 3, "the sensors' own to outlast the wait")
    assert told() == [alert]
