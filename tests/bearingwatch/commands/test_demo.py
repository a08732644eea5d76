import os
import re
import signal
import socket
import subprocess
import sys
from urllib.request import urlopen

import pytest

from agent.core.fleet import Fleet
from models.inference import load_classifier
from simulator.demo.scenario import choose_scenario
from simulator.replay.schedule import schedule

EXPECTED_LINE = re.compile(r"Signals|Kafka|Status page| *[\d.]+ s  ")


def start_demo(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "BEARINGWATCH_DATA"}
    command = [sys.executable, "-m", "bearingwatch", "demo", *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_a_fault_appears_beside_a_busy_port_and_ctrl_c_ends_it_cleanly():
    busy = socket.create_server(("127.0.0.1", 0))
    with busy, start_demo("--port", str(busy.getsockname()[1]), "--duration", "2m") as demo:
        seen = ""
        while "race fault" not in seen and (line := demo.stdout.readline()):
            seen += line
        with urlopen(re.search(r"http://\S+", seen)[0]) as response:
            page = response.read().decode()
        demo.send_signal(signal.SIGINT)
        seen += demo.communicate(timeout=60)[0]
    assert demo.returncode == 0 and all(map(EXPECTED_LINE.match, seen.splitlines())), seen
    assert "synthetic" in seen and re.search("pump +Outer race fault", seen) and "gearbox" in page


def test_with_a_duration_it_ends_by_itself():
    demo = start_demo("--port", "0", "--duration", "1s")
    output = demo.communicate(timeout=120)[0]
    assert demo.returncode == 0 and "Status page" in output and all(map(EXPECTED_LINE.match, output.splitlines())), (
        output
    )


@pytest.mark.parametrize("signals", ["synthetic", "real CWRU"])
def test_each_fault_is_named_soon_after_it_starts_and_nothing_else_is(request, signals):
    scenario = choose_scenario(request.getfixturevalue("data") if signals != "synthetic" else None)
    machines = {machine.config.match: machine for machine in scenario.machines}
    fleet = Fleet(lambda sensor: machines[sensor].config, load_classifier)
    frames = schedule(
        [machine.track for machine in scenario.machines], start=0, frame=0.1, on_error=pytest.fail, duration=36
    )
    events = fleet.process([frame for _, frame in frames])

    assert scenario.signals.startswith(signals)
    for sensor, machine in machines.items():
        verdict, fault = fleet.sensors[sensor].verdict(), machine.fault
        alarms = [event for event in events if event.sensor == sensor and event.verdict.state != "healthy"]
        assert (verdict.state, verdict.fault) == (("fault", fault.part) if fault else ("healthy", None)), sensor
        assert verdict.classifier.familiar, sensor
        assert fault.onset < alarms[0].time < fault.onset + 5 if fault else not alarms, sensor
