"""The program in a small installation, whose left-out packages cannot be imported."""

import subprocess
import sys

import numpy as np
import pytest

from models.errors import LEFT_OUT
from tests.support.deployment import DEPLOY

SMALL = f"import sys; sys.modules.update(dict.fromkeys({LEFT_OUT})); from bearingwatch.cli import main; main()"


@pytest.fixture
def run(tmp_path):
    np.save(tmp_path / "pump.npy", np.random.default_rng(0).standard_normal(12000, np.float32))
    (tmp_path / "pump.parquet").write_bytes(b"PAR1")
    (tmp_path / "list.csv").write_text("path,rate,label\npump.npy,12000,healthy\n")

    def run_small(arguments):
        command = [sys.executable, "-c", SMALL, *arguments.format(tmp_path).split()]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    return run_small


def test_the_program_knows_what_is_left_out():
    lines = (DEPLOY / "left-out.txt").read_text().splitlines()
    assert tuple(line for line in lines if not line.startswith("#")) == LEFT_OUT


def test_a_recording_is_diagnosed_with_its_report(run):
    ended = run("diagnose {0}/pump.npy --rate 12000 --report {0}/pump.html")
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "package"),
    [
        ("train --manifest {0}/list.csv --out {0}/mine.safetensors", "torch"),
        ("evaluate cwru {0}/list.csv --runs {0}/runs", "torch"),
        ("diagnose {0}/pump.parquet --rate 12000", "pyarrow"),
    ],
)
def test_what_needs_a_left_out_package_says_how_to_add_it(run, arguments, package):
    ended = run(arguments)
    assert ended.returncode == 2
    assert f"install {package}`" in ended.stdout + ended.stderr
    assert "Traceback" not in ended.stderr
