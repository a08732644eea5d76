"""What the page tells its reader to do, and what it must not, for verdicts that the core really gives."""

import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from agent.config.sensors import SensorConfig
from agent.config.settings import Settings
from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import Refusal
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import Leftover, MachineVerdict
from agent.diagnosis.verdict import ClassifierEvidence, LinesEvidence, Outlook, RowEvidence
from agent.pages.advice import advice
from agent.service.worker.silence import silenced
from bearingwatch.commands.diagnose import diagnose
from simulator.synthetic import render
from tests.support.judging import RATE, RPM, SOUND, damaged
from tests.support.pages import MARKUP, NOISE, START, MadeUpAgent, make_plant, make_view

CONFIG = SensorConfig(bearing="6205", learn="10h")
DAMAGE = render(damaged("outer_race", 3), seconds=9)


def view_after(signal, *, rate=RATE, unit="g", rpm=RPM):
    fleet = Fleet(lambda _: CONFIG, lambda _: None)
    fleet.process([Frame("pump", START, rate, np.asarray(signal, np.float32)[None], unit, rpm)])
    return fleet.sensors["pump"].view()


@pytest.mark.parametrize(
    ("signal", "facts", "step"),
    [
        (NOISE[:3], {}, "Wait: the first verdict takes 3 seconds"),
        (render(replace(SOUND, rate=1000.0), seconds=9), {"rate": 1000.0}, "Or wait for about 10 hours more"),
        (NOISE, {"unit": "raw", "rpm": None}, r"Give its unit.* asset list, or in its \[\[sensors\]\] entry"),
    ],
)
def test_an_unknown_sensor_is_told_what_to_add_and_where_or_how_long_to_wait(page, site, signal, facts, step):
    site.views = [view_after(signal, **facts)]
    site.restart(Settings(sensors=[CONFIG]))
    page.goto(site.url)
    expect(page.locator("#sensor .badge")).to_have_text("Unknown")
    expect(page.locator(".advice")).to_contain_text(re.compile(step))
    expect(page.locator("body")).not_to_contain_text("witness")


@pytest.mark.parametrize("trouble", ["Silent", "Sensor fault"])
def test_an_open_fault_that_is_no_longer_heard_is_not_to_be_watched_and_its_levels_are_not_current(page, site, trouble):
    view = view_after(DAMAGE if trouble == "Silent" else np.append(DAMAGE, np.zeros(len(DAMAGE))))
    site.views = [replace(view, verdict=silenced(view.verdict)) if trouble == "Silent" else view, make_view("fan")]
    page.goto(site.url)
    expect(page.locator("#tally a")).to_have_text(["2 All", "1 Fault", f"1 {trouble}", "1 Healthy"])
    page.get_by_role("link", name=f"1 {trouble}").click()
    expect(page.locator("#rows .badge")).to_contain_text([f"Outer race fault, now {trouble.lower()}"])
    expect(page.locator(".advice")).to_contain_text("Check the sensor")
    expect(page.locator(".advice")).not_to_contain_text("trend")
    expect(page.locator(".caution")).to_contain_text("Not current")


def test_refused_frames_are_said_to_arrive_and_why_they_are_refused(page, site):
    site.views = [make_view("quiet", "silent"), make_view("stray"), make_view("broken")]
    counts = {"new": 1, "quiet": 1, "stray": 1, "broken": 40, "": 1}
    site.refused = {sensor: Refusal(MARKUP, frames, START) for sensor, frames in counts.items()}
    page.goto(f"{site.url}?state=refused")
    expect(page.locator("#rows .name")).to_have_text(["broken", "new", "quiet"])
    expect(page.locator("#sensor")).to_contain_text(f"Its frames arrive, but are refused: {MARKUP}. 40 in a row")
    expect(page.locator(".advice")).to_contain_text("Its power and link are working")
    expect(page.locator("#nameless")).to_contain_text(MARKUP)


@pytest.mark.parametrize("state", ["stopped", "fault"])
def test_the_classifier_does_not_call_an_open_fault_healthy(page, site, state):
    opinion = ClassifierEvidence("tfrcnn-small", "healthy", 0.99, True)
    site.views = [make_view("pump", state, "outer_race", "warning", classifier=opinion)]
    page.goto(site.url)
    expect(page.locator(".evidence")).to_contain_text("Classifier")
    expect(page.locator(".evidence")).not_to_contain_text(re.compile("healthy|99%"))


def expect_no_red_marks(page):
    expect(page.locator(".advice")).to_contain_text("confirm the damage before replacing")
    expect(page.locator(".stack .expected")).not_to_have_count(0)
    expect(page.locator(".damaged")).to_have_count(0)
    expect(page.locator("body")).not_to_contain_text("_race")


def test_a_part_whose_line_was_not_found_gets_no_red_marks(page, site):
    site.views = [make_view("pump", "fault", "inner_race", "warning")]
    page.goto(site.url)
    expect_no_red_marks(page)


def test_nor_does_a_real_fault_that_only_the_classifier_names(page, data, tmp_path):
    report = tmp_path / "report.html"
    diagnose([str(data / "cwru/3001.mat")], rate=12000, unit="g", rpm="1797", bearing="6205", report=report)
    page.goto(report.as_uri())
    expect_no_red_marks(page)


def test_a_bearing_is_to_be_replaced_by_the_earliest_end_and_at_once_if_critical():
    growing = make_view("pump", "fault", "outer_race", "warning", outlook=Outlook("growing", 30.0, (100.0, 900.0)))
    assert "within 4 days" in advice("pump", growing.verdict, source="stream", learn=1)[0]
    critical = replace(growing.verdict, severity="critical")
    assert advice("pump", critical, source="stream", learn=1) == ["Inspect this machine now."]


@pytest.mark.parametrize(
    ("machine", "step"),
    [
        (MachineVerdict("m", "fault", "warning", candidates=("a", "b")), "The damage is at one of a, b."),
        (MachineVerdict("m", "fault", "warning", candidates=("a",), waiting_for=("b",)), "It may be hearing"),
        (MachineVerdict("m", "healthy", leftovers=(Leftover("a", "b", START),)), "This sensor heard the bearing at b"),
    ],
)
def test_no_bearing_is_to_be_replaced_unless_its_machine_blames_it(machine, step):
    verdict = make_view("a", "fault", "outer_race", "warning").verdict
    [given] = advice("a", verdict, source="stream", learn=1, machine=machine)
    assert given.startswith(step)


@pytest.mark.parametrize(("record", "channel", "is_named"), [("3001", None, False), ("130", "1", True)])
def test_with_no_bearing_a_row_is_red_only_if_it_names_the_part_itself(data, tmp_path, record, channel, is_named):
    report = tmp_path / "report.html"
    diagnose([str(data / f"cwru/{record}.mat")], rate=12000, unit="g", channel=channel, report=report)
    html = report.read_text()
    assert "race fault" in html
    assert ('class="damaged"' in html) == ("Plan to replace" in html) == is_named
    assert ("give its bearing and its rpm" in html) != is_named


def steps_after_bursts(count, *, samples, rate=RATE, rpm=RPM):
    """Of a sound machine, 20 s apart."""
    fleet = Fleet(lambda _: CONFIG, lambda _: None)
    signal = render(replace(SOUND, rate=float(rate)), seconds=count * samples / rate + 1).astype(np.float32)
    for number, burst in enumerate(signal[: count * samples].reshape(count, 1, samples)):
        fleet.process([Frame("pump", START + 20 * number, rate, burst, "g", rpm)])
    verdict = fleet.sensors["pump"].verdict()
    return verdict.state, " ".join(advice("pump", verdict, source="stream", learn=36000))


@pytest.mark.parametrize(
    ("facts", "step", "in_the_end"),
    [
        ({"samples": 1024, "rpm": None}, "Wait for more bursts", "healthy"),
        ({"samples": 1536}, "Wait for more bursts", "healthy"),
        ({"samples": 1024}, "Make each burst longer: it must hold 3 revolutions", "unknown"),
        ({"samples": 900, "rpm": None}, "Make each burst longer: it must hold 0.084 s", "unknown"),
        ({"samples": 4000, "rate": 2000}, "Sample at 5000 Hz or faster", "unknown"),
    ],
)
def test_more_bursts_are_waited_for_only_if_they_will_give_a_verdict(facts, step, in_the_end):
    state, steps = steps_after_bursts(3, **facts)
    assert state == "unknown" and steps.startswith(step)
    assert ("10 hours" in steps) == (in_the_end == "unknown")
    assert steps_after_bursts(14, **facts)[0] == in_the_end


def test_a_machine_that_is_starting_is_to_be_left_to_reach_its_speed():
    fleet, frames = Fleet(lambda _: CONFIG, lambda _: None), render(SOUND, seconds=5).astype(np.float32)
    for number, samples in enumerate(frames.reshape(20, 1, -1)):
        fleet.process([Frame("pump", START + number / 4, RATE, samples, "g", 900.0 * 1.25**number)])
    steps = advice("pump", fleet.sensors["pump"].verdict(), source="stream", learn=36000)
    assert steps[0] == "Wait until the machine runs at a steady speed."


@pytest.mark.parametrize(("hz", "step"), [(107.5, b"hears the damaged bearing at de"), (171.0, b"Check this bearing")])
def test_a_suspect_neighbour_that_shows_the_blamed_row_is_told_its_source(hz, step):
    source = make_view(
        "de", "fault", "outer_race", "warning", defect_lines=LinesEvidence(row=RowEvidence(107.5, 3.6, 30))
    )
    neighbour = make_view("nde", "suspect", defect_lines=LinesEvidence(row=RowEvidence(hz, None, 18)))
    agent = MadeUpAgent()
    agent.group = make_plant({"m": [source, neighbour]}, MachineVerdict("m", "fault", "warning", damaged_at=("de",)))
    assert step in agent.get(sensor="nde")[2]


@pytest.mark.parametrize("dismissed", [True, False])
def test_damage_that_the_classifier_still_hears_is_said_to_be_dismissed(dismissed):
    agent = MadeUpAgent()
    agent.group.sensors["pump"] = Summary("pump", None, make_view("pump").verdict, dismissed=dismissed)
    assert (b"since it was dismissed" in agent.get()[2]) == dismissed
