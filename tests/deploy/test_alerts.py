import json
from typing import get_args

import pytest

from agent.diagnosis.verdict import State
from tests.support.deployment import DEPLOY, ROOT, read_yaml, tool

RULES = [rule for group in read_yaml("prometheus/rules.yml")["groups"] for rule in group["rules"] if "alert" in rule]


def test_the_rules_pass_their_unit_tests():
    assert "SUCCESS" in tool("promtool", "test", "rules", DEPLOY / "prometheus/rules_test.yml")


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_each_alert_fires_in_a_unit_test_and_has_a_runbook_entry(rule):
    checks = [check for test in read_yaml("prometheus/rules_test.yml")["tests"] for check in test["alert_rule_test"]]
    assert any(check["alertname"] == rule["alert"] and check.get("exp_alerts") for check in checks)
    page, _, anchor = rule["annotations"]["runbook"].partition("#")
    assert anchor == rule["alert"].lower()
    assert f"\n### {rule['alert']}\n" in (ROOT / page).read_text()


@pytest.mark.parametrize(
    ("labels", "receiver"),
    [
        ("alertname=BearingFault sensor=pump", "maintenance"),
        ("alertname=MachineAlarm machine=pump", "maintenance"),
        ("alertname=MachineHolding machine=pump severity=none", "nobody"),
        ("alertname=SensorSilent sensor=pump", "maintenance"),
        ("alertname=BearingInDoubt sensor=pump severity=info", "backlog"),
        ("alertname=AgentDown instance=a", "operators"),
    ],
)
def test_alerts_about_sensors_go_to_maintenance_doubts_to_the_backlog_and_the_rest_to_operators(labels, receiver):
    config = f"--config.file={DEPLOY / 'prometheus/alertmanager.yml'}"
    assert tool("amtool", "config", "routes", "test", config, *labels.split()).split()[-1] == receiver


def test_dashboard_panels_that_colour_states_colour_all_of_them():
    panels = [panel for path in DEPLOY.glob("grafana/*.json") for panel in json.loads(path.read_text())["panels"]]
    overrides = [panel.get("fieldConfig", {}).get("overrides", []) for panel in panels]
    coloured = [{override["matcher"]["options"] for override in its} for its in overrides]
    assert [names for names in coloured if "healthy" in names] == [set(get_args(State))] * 3
