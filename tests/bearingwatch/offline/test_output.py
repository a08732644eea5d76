import json
from dataclasses import replace
from pathlib import Path

from agent.core.machines.summary import Summary
from agent.core.machines.verdict import Damage, MachineVerdict
from agent.diagnosis.verdict import Verdict
from agent.recordings.entry import Entry
from bearingwatch.offline.diagnoser import Result
from bearingwatch.offline.output import print_json, print_table
from models.errors import UserError

HEALTHY = Verdict("healthy", None, None, "Fine.")
DAMAGE = Damage("b1", "outer_race", "warning", None, "It is at b1.")
BLAMED = MachineVerdict("rig", "fault", "warning", "It is at b1.", damaged_at=("b1",), damage=(DAMAGE,))


def row(verdict=HEALTHY, machine=None, **cells):
    return Entry(Path("rig.txt"), **cells), Result(verdict, [], Summary("b1", None, verdict), machine)


def table(capsys, rows, history=False):
    print_table(rows, total=len(rows), history=history)
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


def test_the_recordings_of_one_file_are_told_apart_and_refusals_are_counted(capsys):
    rough = replace(HEALTHY, condition="unbalance")
    rows = [row(sensor="b1", channel="1"), row(rough, channel="2"), (Entry(Path("gone")), UserError("gone: absent"))]
    assert table(capsys, rows) == [
        "Recording Sensor State Why",
        "rig.txt b1, channel 1 Healthy Fine.",
        "rig.txt channel 2 Unbalance Fine.",
        "",
        "1 of 3 could not be assessed.",
    ]


def test_a_machine_gets_its_last_verdict_in_time(capsys):
    rows = [row(machine=BLAMED, sensor="b1", time=2.0), row(machine=MachineVerdict("rig"), sensor="b1", time=1.0)]
    assert table(capsys, rows, history=True)[-1] == "rig Outer race fault, warning b1 It is at b1."
    print_json([rows[0], row()])
    machines = [json.loads(line)["machine"] for line in capsys.readouterr().out.splitlines()]
    blame = {"damaged_at": ["b1"], "candidates": [], "reason": "It is at b1."}
    assert machines == [{"name": "rig", "state": "fault", "severity": "warning", **blame}, None]
