"""`diagnose` with a manifest's `machine`, and with the agent's configuration."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from tests.support.cli import run
from tests.support.pump_sets import BEARINGS, RPM, recordings

ASSETS = "sensor,machine,bearing\n" + "".join(f"{place},P7,{bearing}\n" for place, bearing in BEARINGS.items())
CONFIG = f"""assets = "plant.csv"
[kafka]
bootstrap = "127.0.0.1:1"
[[sensors]]
rate = 12000
rpm = {RPM}
unit = "g"
scale = 0.001
iso_class = "medium-rigid"
"""


@pytest.fixture(autouse=True)
def plant(tmp_path, monkeypatch):
    """Each sensor's counts, of a thousandth of a g, while the machine was sound and once it was damaged."""
    monkeypatch.chdir(tmp_path)
    for name, damaged in (("sound", False), ("damaged", True)):
        for place, recording in recordings((damaged, 6)).items():
            np.save(f"{place}-{name}.npy", (1000 * recording.read()[0]).astype(np.int16))
    (tmp_path / "plant.csv").write_text(ASSETS)
    (tmp_path / "agent.toml").write_text(CONFIG)


def diagnose(*arguments, rows=None):
    if rows:
        Path("route.csv").write_text("\n".join(rows))
        arguments = ("--manifest", "route.csv", *arguments)
    _, output, errors = run("diagnose", "--json", *arguments)
    return [json.loads(line) for line in output.splitlines()], errors


@pytest.mark.parametrize("places", [list(BEARINGS), list(BEARINGS)[::-1]], ids=["forwards", "backwards"])
def test_a_machine_is_blamed_once_all_its_rows_are_in(places):
    rows = [f"{place}-damaged.npy,{place},P7,12000,{RPM},{BEARINGS[place]}" for place in places]
    header, others = "path,sensor,Machine,rate,rpm,bearing", ["absent.npy,spare,P7", "pump-de-sound.npy,,,12000"]
    lines, _ = diagnose(rows=[header, others[0], *rows, others[1]])
    assert [line["machine"]["damaged_at"] for line in lines[1:5]] == [[], [], [], ["pump-de"]]
    assert (lines[4]["machine"]["name"], lines[4]["machine"]["state"], lines[5]["machine"]) == ("P7", "fault", None)


def test_a_history_takes_a_machines_rows_in_time_order_and_prints_them_as_given():
    rows = [
        f"{place}-{name}.npy,{place},2027-01-0{day}T10:0{minute}:00Z"
        for minute, place in enumerate(BEARINGS)
        for day, name in ((4, "damaged"), (3, "damaged"), (2, "damaged"), (1, "sound"))
    ]
    lines, _ = diagnose("--history", "--config", "agent.toml", rows=["path,sensor,time", *rows])
    assert [line["source"] for line in lines] == [row.split(",")[0] for row in rows]
    assert {line["machine"]["state"] for line in lines[3::4]} == {"healthy"}
    assert {tuple(line["machine"]["damaged_at"]) for line in lines[::4]} == {("pump-de",)}


def test_a_cell_wins_then_an_option_then_the_configuration():
    rows = ["path,sensor,bearing", "pump-de-damaged.npy,pump-de,6204", "pump-de-damaged.npy,pump-de,"]
    (cell, option), errors = diagnose("--config", "agent.toml", "--bearing", "6203", rows=rows)
    assert (cell["defect_lines"]["bearing"], option["defect_lines"]["bearing"]) == ("6204", "6203")
    assert "--bearing is overruled for 1 of 2 recordings" in errors and "its bearing is overruled for 2" in errors

    (configured,), errors = diagnose("pump-de-damaged.npy", "--config", "agent.toml", "--sensor", "pump-de")
    assert (configured["fault"], configured["defect_lines"]["bearing"], errors) == ("outer_race", "13/11.7/70", "")
    assert 0.2 < configured["levels"]["rms_g"] < 0.5 and configured["levels"]["iso_zone"]


def test_what_a_file_states_is_not_scaled_or_contradicted_by_the_configuration():
    wavfile.write("fast.wav", 24000, signal := np.load("pump-de-sound.npy").astype(np.float32) / 1000)
    (line,), errors = diagnose("--config", "agent.toml", rows=["path,unit", "fast.wav,g"])
    assert line["levels"]["rms_g"] == pytest.approx(signal.std(), rel=0.01)
    assert "no sensor to look up" in errors


def test_a_bad_model_in_the_configuration_is_refused_once(tmp_path):
    (tmp_path / "agent.toml").write_text(CONFIG + 'model = "absent"')
    lines, errors = diagnose("pump-de-sound.npy", "motor-de-sound.npy", "--config", "agent.toml", "--sensor", "pump-de")
    assert not lines and errors.count("bearingwatch: ") == 1 and "absent" in errors
