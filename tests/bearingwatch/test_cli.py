"""What every command shares: a full disk, and output that takes only ASCII."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.cli import run
from tests.support.disks import files_limited_to


def run_process(*arguments, stdout=subprocess.PIPE):
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-m", "bearingwatch", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment, timeout=120)


@pytest.fixture
def recording(tmp_path):
    np.save(path := tmp_path / "Lüfter.npy", np.random.default_rng(0).standard_normal(12000, np.float32))
    return path


def test_names_that_the_output_cannot_encode_are_spelt_out(recording):
    checked = run_process("check-config", "--no-broker", "Lüfter")
    assert (checked.returncode, checked.stderr) == (0, "")
    assert r"Sensor 'L\xfcfter'" in checked.stdout
    table = run_process("diagnose", "--rate", "12000", recording)
    assert (table.returncode, table.stderr) == (0, "")
    assert r"L\xfcfter" in table.stdout


def test_json_is_utf_8_whatever_the_output_takes(recording):
    assert str(recording) in json.loads(run_process("diagnose", "--json", "--rate", "12000", recording).stdout).values()


@pytest.mark.parametrize("arguments", [("schema", "frame"), ("check-config", "--no-broker")], ids=lambda one: one[0])
def test_output_to_a_full_disk_is_an_error_of_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        ended = run_process(*arguments, stdout=full)
    assert (ended.returncode, ended.stderr) == (2, "bearingwatch: [Errno 28] No space left on device\n")


def test_a_report_that_does_not_fit_leaves_the_old_one(recording, tmp_path):
    (report := tmp_path / "report.html").write_text("the old report")
    with files_limited_to(10_000):
        status, _, errors = run("diagnose", "--rate", 12000, "--report", report, recording)
    assert (status, errors) == (2, f"bearingwatch: cannot write {report}: File too large\n")
    assert (report.read_text(), set(tmp_path.iterdir())) == ("the old report", {report, recording})
