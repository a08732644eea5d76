import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from bearingwatch.cli import main
from simulator.synthetic import Fault, random_machine, render

HEALTHY = random_machine(7)
FAULTY = replace(HEALTHY, fault=Fault("inner_race", strength=3))
KNOWN = ["--rate", "12000", "--unit", "g", "--rpm", str(HEALTHY.rpm), "--bearing", HEALTHY.bearing]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the program in a folder that holds good.npy and bad.npy; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    np.save("good.npy", render(HEALTHY, seconds=6))
    np.save("bad.npy", render(FAULTY, seconds=6))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bearingwatch", *arguments])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


def lines_of(output):
    return [json.loads(line) for line in output.splitlines()]


def test_each_file_gets_one_line_in_order_and_a_refusal_costs_only_its_own(run):
    status, output, errors = run("diagnose", "bad.npy", "absent.npy", "good.npy", "--json", *KNOWN)
    bad, absent, good = lines_of(output)
    assert (bad["source"], bad["state"], bad["fault"]) == ("bad.npy", "fault", "inner_race")
    assert (good["source"], good["state"], good["classifier"]["familiar"]) == ("good.npy", "healthy", False)
    assert set(absent) == {"source", "error"}
    assert (status, errors.count("absent.npy")) == (2, 1)


def test_damage_is_found_with_nothing_but_the_rate(run):
    status, output, _ = run("diagnose", "bad.npy", "good.npy", "--json", "--rate", "12000")
    bad, good = lines_of(output)
    assert (status, bad["severity"], bad["levels"]["unit"], good["state"]) == (0, "warning", "raw", "healthy")
    assert bad["defect_lines"]["rpm"] == pytest.approx(HEALTHY.rpm, rel=0.005)


@pytest.mark.parametrize("spelling", ["600-3100", "600 \u2013 3100 RPM", "600 to 3100"])
def test_a_range_of_speeds_is_taken_from_an_option_or_a_manifest(run, tmp_path, spelling):
    (tmp_path / "list.csv").write_text(f"path,rpm\nbad.npy,{spelling}\n", encoding="utf-8")
    options = ["--json", "--rate", "12000", "--bearing", HEALTHY.bearing]
    for arguments in (["bad.npy", "--rpm", spelling], ["--manifest", "list.csv", "--rpm", "10"]):
        [line] = lines_of(run("diagnose", *arguments, *options)[1])
        assert (line["fault"], line["defect_lines"]["rpm"]) == ("inner_race", pytest.approx(HEALTHY.rpm, rel=0.005))


def test_the_table_keeps_a_file_name_as_text(run, tmp_path):
    (tmp_path / "bad.npy").rename("[red]\x1b[2J.npy")
    status, output, _ = run("diagnose", "[red]\x1b[2J.npy", *KNOWN)
    assert status == 0
    assert output.splitlines()[1].startswith("[red]\\x1b[2J.npy  Inner race fault, ")


def test_a_history_is_judged_in_time_order_and_printed_in_the_order_given(run, tmp_path):
    for hour in range(24):
        np.save(f"{hour}.npy", render(HEALTHY if hour < 18 else FAULTY, seconds=2, start=hour * 10))
    rows = [f"{hour}.npy,fan,2027-01-01T{hour:02}:00:00Z" for hour in reversed(range(24))]
    (tmp_path / "life.csv").write_text("\n".join(["path,sensor,time", *rows]))
    arguments = ["--manifest", "life.csv", "--history", "--learn", "8h", "--rate", "12000"]
    status, output, _ = run("diagnose", *arguments, "--json", "--report", "life.html")
    lines = lines_of(output)
    assert [line["source"] for line in lines] == [f"{hour}.npy" for hour in reversed(range(24))]
    assert (status, lines[0]["state"], lines[6]["state"]) == (0, "anomalous", "healthy")
    assert "fan" in (tmp_path / "life.html").read_text()
    assert 2 < len(run("diagnose", *arguments)[1].splitlines()) < 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--manifest"),
        (["good.npy", "--rate", "0"], "--rate"),
        (["good.npy", "--rate", "nan"], "--rate"),
        (["good.npy", "--rpm", "1500-600"], "must rise"),
        (["good.npy", "--rpm", "fast"], "neither a speed nor a range"),
        (["good.npy", "--bearing", "9/8"], "bearing"),
        (["good.npy", "--model", "good.npy"], "model"),
        (["good.npy", "--report", "good.npy"], ".html"),
        (["good.npy", "--history", "--rate", "12000"], "time"),
    ],
)
def test_a_mistake_gets_a_message(run, arguments, message):
    status, _, errors = run("diagnose", *arguments)
    assert status == 2 and message in errors


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bearingwatch", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_help_and_diagnose_leave_the_slow_imports_alone(run):
    assert not imported_by("--help") & {"numpy", "pydantic", "kafka"}
    diagnosing = imported_by("diagnose", "good.npy", *KNOWN)
    assert "numpy" in diagnosing and not diagnosing & {"torch", "matplotlib", "kafka"}


def test_the_look_in_which_the_machine_stops_does_not_lower_the_levels(run):
    running = render(HEALTHY, seconds=7)
    np.save("stops.npy", np.append(running, np.random.default_rng(0).normal(0, 3e-4, 5 * 12000)))
    (verdict,) = lines_of(run("diagnose", "stops.npy", "--json", *KNOWN)[1])
    assert verdict["levels"]["rms"] == pytest.approx(running.std(), rel=0.03)


def test_levels_are_of_all_the_time_that_the_machine_ran(run):
    running = render(HEALTHY, seconds=12) * np.repeat([3, 1], 6 * 12000)
    np.save("stops.npy", np.append(running, np.random.default_rng(0).normal(0, 3e-4, 9 * 12000)))
    (verdict,) = lines_of(run("diagnose", "stops.npy", "--json", *KNOWN)[1])
    assert verdict["state"] == "stopped"
    assert "the levels leave out 9 s of 21" in verdict["reason"]
    assert verdict["levels"]["rms"] == pytest.approx(running.std(), rel=0.1)
    assert verdict["levels"]["peak"] == pytest.approx(np.abs(running - running.mean()).max(), rel=0.05)


def test_no_look_spans_a_gap_in_a_file(run):
    samples = render(FAULTY, seconds=6)
    late = np.arange(len(samples)) >= 30000
    np.save("paused.npy", [np.arange(len(samples)) / 12000 + 0.01 * late, samples + 50 * late])
    (verdict,) = lines_of(run("diagnose", "paused.npy", "--json", *KNOWN)[1])
    assert (verdict["fault"], verdict["levels"]["rms"]) == ("inner_race", pytest.approx(samples.std(), rel=0.02))
    assert "2 stretches" in verdict["reason"]
