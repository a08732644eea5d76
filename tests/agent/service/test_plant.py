"""An asset list, from `check-config` to the agent's verdicts, metrics and page."""

from dataclasses import replace

from agent.core.frames.frame import Frame
from simulator.synthetic import render
from tests.support.agents import run_command
from tests.support.judging import SOUND, damaged
from tests.support.streams import send, wait_committed

ASSETS = 'sensor,machine,bearing,rpm\npump/de,"Pump ""7""",6205+NU210,1780\n<b>typo,"Pump ""7""",,\n'


def test_check_config_shows_the_plant(tmp_path):
    (tmp_path / "plant.csv").write_text(ASSETS)
    (tmp_path / "agent.toml").write_text('assets = "plant.csv"')
    shown = run_command("check-config", "--no-broker", "--config", tmp_path / "agent.toml", "pump/de").stdout
    assert """Machine 'Pump "7"'\n  pump/de  6205 + NU210 (estimated), 1780 rpm\n  <b>typo  no bearing""" in shown
    assert "matches a row of the asset list" in shown and "Orders of NU210, estimated" in shown


def test_a_listed_sensor_is_judged_by_its_row_and_one_that_never_sends_is_shown(
    kafka, start_agent, tmp_path, monkeypatch
):
    (tmp_path / "plant.csv").write_text(ASSETS)
    monkeypatch.setenv("BEARINGWATCH_ASSETS", str(tmp_path / "plant.csv"))
    signal = render(damaged("outer_race", 3, replace(SOUND, bearing="16/11/70.5")), seconds=12).reshape(12, 1, -1)
    send(kafka, [Frame("pump/de", 1.8e9 + second, SOUND.rate, part, "g") for second, part in enumerate(signal)])
    agent = start_agent(kafka, worker={"checkpoint_interval": 0.2})
    wait_committed(kafka)
    assert agent.metric("fault", sensor="pump/de", fault="outer_race") == 1
    assert agent.metric("sensor_listed", sensor="<b>typo", machine='Pump "7"') == 1
    assert "It is on the asset list, but no frame of it has come." in agent.get("/?sensor=%3Cb%3Etypo")[1]
