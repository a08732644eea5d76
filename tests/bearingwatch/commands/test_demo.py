import os
import re
import signal
import socket
import subprocess
import sys
from itertools import groupby
from urllib.request import urlopen

import pytest

from agent.core.fleet import Fleet
from agent.core.machines.judge import judge_machine
from agent.core.machines.summary import summarise
from agent.core.machines.verdict import MachineVerdict
from models.inference import load_classifier
from simulator.demo.scenario import choose_scenario
from simulator.replay.schedule import schedule
from simulator.synthetic import Fault

EXPECTED_LINE = re.compile(r"Signals|Kafka|Status page| *[\d.]+ s  ")


def start_demo(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "BEARINGWATCH_DATA"}
    command = [sys.executable, "-m", "bearingwatch", "demo", *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_a_fault_appears_beside_a_busy_port_and_ctrl_c_ends_it_cleanly():
    busy = socket.create_server(("127.0.0.1", 0))
    with busy, start_demo("--port", str(busy.getsockname()[1]), "--duration", "2m") as demo:
        seen = ""
        while "machine pump" not in seen and (line := demo.stdout.readline()):
            seen += line
        with urlopen(re.search(r"http://\S+", seen)[0]) as response:
            page = response.read().decode()
        demo.send_signal(signal.SIGINT)
        seen += demo.communicate(timeout=60)[0]
    assert demo.returncode == 0 and all(map(EXPECTED_LINE.match, seen.splitlines())), seen
    assert "synthetic" in seen and re.search("pump +Outer race fault at pump-de", seen) and "gearbox" in page


def test_with_a_duration_it_ends_by_itself():
    demo = start_demo("--port", "0", "--duration", "1s")
    output = demo.communicate(timeout=120)[0]
    assert demo.returncode == 0 and "Status page" in output and all(map(EXPECTED_LINE.match, output.splitlines())), (
        output
    )


@pytest.mark.parametrize("signals", ["synthetic", "real CWRU"])
def test_each_fault_is_blamed_soon_after_it_starts_and_nothing_else_is(request, signals):
    scenario = choose_scenario(request.getfixturevalue("data") if signals != "synthetic" else None)
    sensors = {sensor.config.match: sensor for sensor in scenario.sensors}
    fleet = Fleet(lambda name: sensors[name].config, load_classifier)
    machines = {sensor.config.machine: MachineVerdict(sensor.config.machine) for sensor in scenario.sensors}
    frames = schedule(
        [sensor.track for sensor in scenario.sensors], start=0, frame=0.5, on_error=pytest.fail, duration=42
    )
    blamed = {}
    for second, some in groupby((frame for _, frame in frames), key=lambda frame: int(frame.time)):
        fleet.process(list(some))
        summaries = [
            summarise(sensor, machine=sensors[name].config.machine, verdict=sensor.verdict())
            for name, sensor in fleet.sensors.items()
        ]
        for name in machines:
            machines[name] = judge_machine(machines[name], [one for one in summaries if one.machine == name])
            for sensor in machines[name].damaged_at:
                blamed.setdefault(sensor, second + 1)

    assert scenario.signals.startswith(signals)
    faults = {name: sensor.planted for name, sensor in sensors.items() if isinstance(sensor.planted, Fault)}
    assert blamed.keys() == faults.keys()
    for name, fault in faults.items():
        assert fault.onset < blamed[name] < fault.onset + 12, name
        assert fleet.sensors[name].verdict().fault == fault.part, name
    assert [len(damage.heard_at) for damage in machines["pump"].damage] == [2]
    assert {name: one.condition for name, one in machines.items() if one.condition} == {"fan": "unbalance"}
    unfamiliar = {name for name, sensor in fleet.sensors.items() if not sensor.verdict().classifier.familiar}
    assert {"mixer-top", "mixer-foot"} <= unfamiliar and unfamiliar.isdisjoint(
        ["pump-de", "hoist", "motor-1", "motor-2"]
    )
