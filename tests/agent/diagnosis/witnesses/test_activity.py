from dataclasses import replace

import numpy as np
import pytest

from agent.recordings.entry import Entry
from bearingwatch.offline.diagnoser import Diagnoser
from simulator.synthetic import render
from tests.support.judging import SOUND, Watch, damaged, diagnose

RUNNING = render(SOUND, seconds=3)
NOISE = np.random.default_rng(0).normal(size=len(RUNNING))


def swapped_counts(per_g):
    return np.rint(RUNNING * per_g).astype(np.int16).byteswap()


@pytest.mark.parametrize(
    ("samples", "unit", "cause"),
    [
        (np.full(36000, 1.2), "g", "one constant value"),
        (np.r_[RUNNING[:20000], np.full(16000, RUNNING[20000])], "g", "sticks"),
        (np.clip(50 * RUNNING, -1, 1), "g", "saturated"),
        (np.minimum(RUNNING + 2, 2), "raw", "saturated"),
        (32767 * np.sign(RUNNING), "raw", "saturated"),
        (swapped_counts(500), "raw", "byte-swapped"),
        (swapped_counts(100000), "raw", "byte-swapped"),
        (swapped_counts(16384) / 16384, "g", "byte-swapped"),
        (np.clip(np.nan_to_num(RUNNING.byteswap()), -1e15, 1e15), "g", "byte-swapped"),
    ],
)
def test_a_broken_signal_is_a_sensor_fault_with_its_cause(samples, unit, cause):
    verdict = diagnose(samples, unit=unit)
    assert (verdict.state, verdict.fault) == ("sensor_fault", None) and cause in verdict.reason


def test_swapped_counts_are_recognised_behind_their_scale():
    watch = Watch()
    watch.see(swapped_counts(500) / 500, full_scale=32768 / 500)
    assert watch.status.state == "sensor_fault"


@pytest.mark.parametrize(
    "samples", [1e-7 * RUNNING, np.rint(100 * RUNNING), np.rint(1e5 * RUNNING), 256 * np.rint(400 * RUNNING)]
)
def test_tiny_or_coarse_raw_samples_are_a_running_machine(samples):
    assert diagnose(samples, unit="raw").state == "healthy"


def test_clipping_does_not_hide_a_fault():
    signal = render(damaged("outer_race", 6), seconds=3)
    assert diagnose(np.clip(signal, *np.quantile(signal, [0.1, 0.9]))).fault == "outer_race"


@pytest.mark.parametrize(
    ("samples", "options"),
    [(np.rint(0.5 * NOISE), {"unit": "raw"}), (0.004 * NOISE, {}), (0 * NOISE, {"rpm": 0}), (RUNNING, {"rpm": 0})],
)
def test_a_machine_at_rest_is_stopped_from_the_first_look(samples, options):
    assert diagnose(samples, **options).state == "stopped"


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("formats/coco-export-machine-stopped.txt", {}),
        ("ims/2nd_test/2004.02.19.06.22.39", {"channel": "1", "rate": 20480}),
    ],
)
def test_real_machines_at_rest_are_stopped(data, path, options):
    assert Diagnoser(model=None).recording(Entry(data / path, **options)).verdict.state == "stopped"


@pytest.mark.parametrize(("interruption", "state"), [(0.002 * NOISE, "stopped"), (0 * NOISE, "sensor_fault")])
def test_a_fault_stays_open_through_a_stop_or_a_broken_sensor(interruption, state):
    watch = Watch().run(damaged("inner_race"), 2, unit="raw")
    for _ in range(20):
        watch.see(interruption, unit="raw")
    assert watch.status == (state, "inner_race", "warning")
    watch.run(damaged("inner_race"), 2, unit="raw")
    assert watch.story == [("fault", "inner_race"), (state, "inner_race"), ("fault", "inner_race")]


@pytest.mark.parametrize(
    "samples", [render(replace(SOUND, rpm=60, noise=0.003, harmonics=()), seconds=40), 0.003 * NOISE]
)
def test_a_slow_roller_may_be_faint_and_yet_not_stopped(samples):
    assert diagnose(samples, rpm=60).state in ("healthy", "unknown")


@pytest.mark.parametrize(("level", "unit"), [(300e-6 * 6000**0.5, "g"), (80, "raw")])
def test_a_sensors_own_noise_is_not_a_healthy_bearing(level, unit):
    verdict = diagnose(level * NOISE, unit=unit)
    assert verdict.state == "unknown" and "cannot tell rest from running" in verdict.reason


def test_plain_impacts_outweigh_a_tachometer_that_says_zero():
    assert diagnose(render(damaged("outer_race"), seconds=3), rpm=0).state == "fault"


def test_rest_does_not_feed_the_baseline():
    watch = Watch().run(SOUND, 5)
    learnt = watch.judge.verdict().baseline.learnt
    for _ in range(30):
        watch.see(0.001 * NOISE)
    assert watch.judge.verdict().baseline.learnt == learnt < 1


def test_a_first_start_after_unrecognised_rest_is_no_anomaly():
    watch = Watch(bearing=None, learn=30)
    for seed in range(15):
        watch.see(np.random.default_rng(seed).normal(0, 1e-4, 36000), unit="raw", rpm=None)
    watch.run(SOUND, 20, unit="raw", tacho=False)
    assert watch.status.state == "healthy" and ("anomalous", None) not in watch.story


def test_a_fault_at_a_hundredth_of_the_gain_is_not_taken_for_a_stop():
    watch = Watch().run(SOUND, 3, unit="raw").run(damaged("outer_race"), 3, gain=0.01, unit="raw")
    assert watch.story == [("healthy", None), ("fault", "outer_race")]


def rest_with_hum(seed, noise, hum):
    time = np.arange(len(NOISE)) / SOUND.rate
    return np.random.default_rng(seed).normal(0, noise, len(time)) + hum * np.sin(2 * np.pi * 50 * time + seed)


@pytest.mark.parametrize("unit", ["g", "raw"])
def test_mains_hum_at_rest_does_not_clear_a_fault(unit):
    watch = Watch().run(damaged("outer_race", 4), 3, unit=unit)
    for seed in range(20):
        watch.see(rest_with_hum(seed, 0.003, 0.02), unit=unit)
    assert watch.story == [("fault", "outer_race"), ("stopped", "outer_race")]


@pytest.mark.parametrize(("unit", "noise", "hum"), [("g", 0.002, 0.005), ("raw", 0.002, 0.01), ("raw", 0.015, 0)])
def test_a_first_start_after_a_humming_or_noisy_rest_is_no_anomaly(unit, noise, hum):
    watch = Watch(bearing=None, learn=30)
    for seed in range(15):
        watch.see(rest_with_hum(seed, noise, hum), unit=unit, rpm=None)
    watch.run(SOUND, 20, unit=unit, tacho=False)
    assert watch.status.state == "healthy" and ("anomalous", None) not in watch.story
