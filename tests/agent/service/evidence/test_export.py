from contextlib import closing

import numpy as np
import pytest

from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from agent.service.evidence.clerk import Clerk
from agent.service.transport.topics import ensure_topics
from tests.support.agents import write_config
from tests.support.cli import run
from tests.support.disks import files_limited_to
from tests.support.evidence import Story, alarm

NOTE = '=1+1, "spalled"\nand blue'


@pytest.fixture
def record(kafka, tmp_path):
    config = write_config(tmp_path / "agent.toml", kafka, sensors=[{"match": "pump/*", "machine": "Pump 7"}])

    def record(stories, *arguments):
        if stories:
            ensure_topics(kafka)
            with closing(Clerk(kafka)) as clerk:
                clerk.file([news for story in stories for news in story.news])
        status, output, errors = run("record", *arguments, "--evidence", "--out", tmp_path / "out", "--config", config)
        manifest = tmp_path / "out/manifest.csv"
        return status, output + errors, read_manifest(manifest) if manifest.exists() else []

    return record


def test_a_finding_labels_the_axes_that_were_alarmed_and_the_file_holds_all(record):
    story = Story("007", axes=("h", "v", "a")).looks(1).looks(1, alarm(), alarmed=("v",))
    status, said, entries = record([story.answer("repaired", found="ball", note=NOTE).looks(1)], "007")
    recordings = [open_recording(entry) for entry in entries]
    assert [
        (entry.label, entry.specimen, recording.axes) for entry, recording in zip(entries, recordings, strict=True)
    ] == [
        ("healthy", "007 #1", ("h", "v", "a")),
        ("ball", "007 #1", ("v",)),
        (None, "007 #1", ("h", "a")),
        ("healthy", "007 #2", ("h", "v", "a")),
    ]
    np.testing.assert_array_equal(recordings[1].read()[0], story.news[1].waveform.samples[1])
    assert (entries[1].time, entries[1].rpm, entries[1].unit, entries[1].rate) == (3, 1000, "g", 100)
    assert entries[1].note == f"Alarm, warning. As told. Repaired: {NOTE}"
    assert (status, "as 3 recordings" in said, "bearingwatch train --manifest" in said) == (0, True, True)


def test_sensors_are_chosen_by_pattern_or_machine_and_waveforms_by_time(record):
    stories = [Story(name).looks(3) for name in ("pump/de", "pump/nde", "fan/de", "hoist")]
    status, said, entries = record(stories, "Pump 7", "fan/*", "typo", "--to", "1970-01-01T00:00:03Z")
    assert [(entry.sensor, entry.machine) for entry in entries] == [
        ("fan/de", None),
        ("pump/de", "Pump 7"),
        ("pump/nde", "Pump 7"),
    ]
    assert (status, "no waveforms of 'typo'" in said, "needs a second label" in said) == (2, True, True)


def test_training_is_not_advised_while_a_damaged_sensor_has_no_healthy_waveform(record):
    stories = [Story("fan").looks(1), Story("pump").looks(1, alarm()).answer("repaired", found="ball")]
    _, said, _ = record(stories, "*")
    assert ("None is healthy of 'pump'" in said, "bearingwatch train" in said) == (True, False)


def test_a_missing_topic_is_explained(record, kafka):
    status, said, _ = record([], "pump")
    assert (status, f"--create --topic {kafka.evidence_topic}" in said) == (2, True)


def test_a_full_disk_leaves_a_manifest_of_what_was_saved(record):
    stories = [Story("a").looks(1), Story("b", rate=1e4).looks(1)]
    with files_limited_to(50_000):
        status, said, entries = record(stories, "*")
    assert (status, "Only 3.0 s are saved" in said, [entry.sensor for entry in entries]) == (2, True, ["a"])
