"""Each command as a whole process, on a small input and a large one."""

import statistics
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from agent.recordings.entry import Entry
from agent.recordings.manifest import read_manifest, write_manifest
from agent.recordings.recording import open_recording
from benchmarks.bench import Bench, bearingwatch, open_bench
from benchmarks.windows import data_folder

_MACHINE = ("--rpm=1797", "--bearing=6205")


def run() -> None:
    print("\n### Commands\n\n| Command | Input | Seconds, median | Fastest to slowest | Rate |\n|---|---|--:|--:|--:|")
    _time("--help", "", ["--help"], runs=5)
    with open_bench() as bench:
        _diagnose(bench)
        _train(bench)
        for sensors, seconds in ((5, 10), (200, 30)):
            _replay_and_record(bench, sensors, seconds)


def _diagnose(bench: Bench) -> None:
    data = data_folder()
    one = ["diagnose", data / "cwru" / "105.mat", "--rate=12000", "--channel=X105_DE_time", *_MACHINE]
    _time("diagnose", "10 s at 12 kHz, MAT", one, runs=5)
    _time("diagnose --report", "the same", [*one, "--report", bench.folder / "report.html"], runs=3)
    fastest = max(read_manifest(data / "recordings.csv"), key=lambda entry: entry.rate or 0)
    signal, rate = open_recording(fastest).read()[0], round(fastest.rate or 0)
    for seconds, runs in ((10, 3), (3600, 1)):
        soundfile.write(path := bench.folder / "long.wav", np.resize(signal, seconds * rate), rate, "FLOAT")
        what = f"{seconds:,} s at {rate / 1000} kHz, WAV"
        _time("diagnose", what, ["diagnose", path, *_MACHINE], runs=runs)

    bursts = [entry for entry in read_manifest(data / "lives.csv") if entry.rate == 20480]
    life = manifest_of(bench, "life", bursts)
    what = f"{len(bursts)} bursts of 20,480 samples, text"
    history = ["diagnose", "--manifest", life, "--history", "--json"]
    _time("diagnose --history", what, history, amount=len(bursts), unit="bursts")


def _train(bench: Bench) -> None:
    entries = read_manifest(data_folder() / "recordings.csv")
    for rig in ("uestc", "cwru"):
        rows = [entry for entry in entries if entry.rig == rig]
        files = ["--manifest", manifest_of(bench, rig, rows), "--out", bench.folder / f"{rig}.safetensors"]
        _time("train --from", f"{len(rows)} recordings", ["train", "--from=tfrcnn-small", *files])


def _replay_and_record(bench: Bench, sensors: int, seconds: int) -> None:
    what, frames = f"{sensors} sensors, {seconds} s each", {"amount": sensors * seconds * 10, "unit": "frames"}
    for encoding in ("json", "float32"):
        kafka = bench.topics()
        arguments = bench.replay(kafka, sensors=sensors, seconds=seconds, encoding=encoding)
        _time(f"replay --encoding={encoding}", what, arguments, **frames)
    _time(
        "record", what, ["record", "*", "--config", bench.config(kafka), "--out", bench.folder / kafka.group], **frames
    )


def manifest_of(bench: Bench, name: str, entries: list[Entry]) -> Path:
    path = bench.folder / f"{name}.csv"
    write_manifest(path, [replace(entry, path=bench.folder / "recordings" / entry.source) for entry in entries])
    return path


def _time(command: str, what: str, arguments: list, *, runs: int = 1, amount: int = 0, unit: str = "") -> None:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        bearingwatch(*arguments)
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds)
    spread = f"{min(seconds):.2f} to {max(seconds):.2f}" if runs > 1 else "one run"
    rate = f"{amount / median:,.0f} {unit}/s" if amount else ""
    print(f"| `{command}` | {what} | {median:.2f} | {spread} | {rate} |", flush=True)
