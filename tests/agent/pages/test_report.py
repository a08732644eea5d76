import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from agent.core.events import make_event
from agent.diagnosis.verdict import Status
from agent.pages import report
from agent.pages.plots.images import tfcf_pictures
from agent.pages.report import ReportItem, write_report
from bearingwatch.commands.diagnose import diagnose
from simulator.synthetic import render
from tests.support.judging import SOUND, damaged
from tests.support.pages import MARKUP, NOISE, PHONE, START, make_view, make_waveform, scrolls_sideways


def item(title, view, samples=NOISE, **fields):
    return ReportItem(title, view, waveforms={"now": make_waveform(view, samples)}, **fields)


HEALTHY = item("good.wav", make_view("good"))
FAULTY = item("bad.wav", make_view("bad", "fault", "outer_race", "warning"))
KNOWN = {"rate": SOUND.rate, "unit": "g", "rpm": str(SOUND.rpm), "bearing": "6205"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def test_a_report_stands_alone_with_verdict_evidence_and_every_figure(page, path):
    write_report(path, [HEALTHY, replace(FAULTY, title=MARKUP)], refused=[(MARKUP, "It is cut short.")])
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.as_uri())
    expect(page.locator("article h2")).to_have_text([MARKUP, "good.wav"])
    expect(page.locator(".overview")).to_contain_text("It is cut short.")
    expect(page.locator(".tally > *")).to_have_text(["1 Fault", "1 Healthy", "1 Not assessed"])
    worst = page.locator("article").first
    expect(worst).to_contain_text("Outer race fault · warning")
    expect(worst.locator("tr.damaged td")).to_have_text(["Outer race", "107.0", "107.5", "25.0", "3"])
    figures = ["Envelope spectrum", "Velocity spectrum", "Waveform", "Acceleration spectrum", "(MSST)", "(TMSST)"]
    expect(worst.locator("h3, figcaption")).to_contain_text(figures)
    expect(worst.locator(".advice")).to_contain_text("Record it again")
    assert not re.search("trend|_race|witness", page.locator("body").inner_text(), re.IGNORECASE)
    expect(page.locator("img, script")).to_have_count(0)
    assert requested == [path.as_uri()]
    page.set_viewport_size(PHONE)
    assert not scrolls_sideways(page)
    page.get_by_role("link", name="good.wav").click()
    expect(page.get_by_role("heading", name="good.wav")).to_be_in_viewport()


def test_warnings_are_ranked_by_the_level_that_is_shown(page, path):
    views = [make_view(f"b{rms}", "fault", "outer_race", "warning", rms=rms) for rms in (0.1, 1.96, 0.4)]
    write_report(path, [HEALTHY, *(ReportItem(view.sensor, view) for view in views)])
    page.goto(path.as_uri())
    expect(page.locator(".overview .level")).to_contain_text(["1.96 g", "0.4 g", "0.1 g", "0.2 g"])


def test_the_bearings_in_one_file_have_their_own_titles_and_their_machine_comes_first(page, path, tmp_path):
    ill = render(damaged("outer_race", 3), seconds=4)
    np.save(tmp_path / "rig.npy", [render(SOUND, seconds=4, start=9) + 0.3 * ill, ill])
    (tmp_path / "route.csv").write_text("path,channel,sensor,machine\nrig.npy,1,fan end,rig\nrig.npy,2,drive end,rig")
    diagnose(manifest=tmp_path / "route.csv", report=path, **KNOWN)
    page.goto(path.as_uri())
    expect(page.locator("article h2")).to_have_text(["rig.npy · drive end, channel 2", "rig.npy · fan end, channel 1"])
    expect(page.locator(".row").first).to_contain_text("The 6205 bearing at drive end has a damaged outer race")
    expect(page.locator(".advice")).to_contain_text(["replace this bearing", "hears the damaged bearing at drive end"])


@pytest.mark.parametrize(("bad", "moments"), [(1, ["Latest", "When healthy"]), (3, ["Latest", "At the", "When"])])
def test_a_history_draws_its_alarm_even_on_the_last_recording_and_its_moments(page, path, tmp_path, bad, moments):
    machines = [SOUND] * 3 + [damaged("outer_race", 4)] * bad
    for hour, machine in enumerate(machines):
        np.save(tmp_path / f"{hour}.npy", render(machine, seconds=3, start=10 * hour))
    rows = [f"{hour}.npy,fan,2027-01-01T{hour:02}:00:00Z" for hour in range(len(machines))]
    (tmp_path / "life.csv").write_text("\n".join(["path,sensor,time", *rows]))
    diagnose(manifest=tmp_path / "life.csv", history=True, report=path, **KNOWN)
    page.goto(path.as_uri())
    trend = page.get_by_role("img", name="Acceleration RMS")
    assert trend.locator(".alarm").count() >= 1
    assert trend.locator("rect.fault").bounding_box()["width"] > 5
    for stack in page.locator(".stack").all():
        expect(stack.locator("figcaption")).to_have_text([re.compile(title) for title in moments])
    expect(page.locator(".stack")).to_have_count(3)


def test_a_suspect_is_counted_and_shaded_but_is_no_alarm(page, path):
    view = make_view("odd", "suspect")
    event = make_event("odd", time=START, position=0, previous=Status("healthy"), verdict=view.verdict)
    write_report(path, [HEALTHY, replace(HEALTHY, view=view, events=[event]), FAULTY], history=True)
    page.goto(path.as_uri())
    expect(page.locator(".tally > *")).to_have_text(["1 Fault", "1 Suspect", "1 Healthy"])
    expect(page.locator("#item-2 .legend")).to_have_text("Suspect")
    expect(page.locator("#item-2")).not_to_contain_text("Alarms")


def test_a_long_history_shows_its_alarms_but_not_its_stops_and_stays_small(page, path):
    view = make_view("bad", "fault", "outer_race", "warning", points=5000)
    stopped, healthy = make_view("bad", "stopped").verdict, Status("healthy")
    alarm = view.verdict.fault, view.verdict.severity
    events = [
        make_event("bad", time=START + 600, position=1, previous=healthy, verdict=stopped),
        make_event("bad", time=START + 7200, position=2, previous=healthy, verdict=view.verdict),
        make_event("bad", time=START + 9000, position=3, previous=Status("stopped", *alarm), verdict=view.verdict),
    ]
    write_report(path, [replace(FAULTY, view=view, events=events)], history=True)
    page.goto(path.as_uri())
    expect(page.locator("article .row")).to_contain_text("2027-01-15 10:00:00 UTC")
    expect(page.get_by_role("img", name="Acceleration RMS").locator(".alarm")).to_have_count(1)
    expect(page.locator("article")).not_to_contain_text("Stopped")
    assert path.stat().st_size < 400_000


def test_many_files_are_all_listed_and_the_worst_drawn(path, monkeypatch):
    monkeypatch.setattr(report, "MOST_SECTIONS", 3)
    write_report(path, [HEALTHY] * 20 + [FAULTY])
    overview, *sections = path.read_text().split("<article")
    assert overview.count("good.wav") == 20
    assert ["bad.wav" in section for section in sections] == [True, False, False]
    assert all(len(section) < 80_000 for section in sections)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("samples", [NOISE[:0], NOISE[:20], 0 * NOISE, 0 * NOISE + 32767, 1e15 * NOISE, 1e-12 * NOISE])
def test_odd_signals_and_names_still_get_their_report(path, samples):
    write_report(path, [item("caf\udce9.wav", HEALTHY.view, samples)])
    assert "caf?.wav" in path.read_text()


@pytest.mark.parametrize("rate", [8000, 51200])
def test_a_tone_is_drawn_at_its_frequency(rate):
    tones, _ = tfcf_pictures(np.sin(2 * np.pi * 1000 * np.arange(rate) / rate).astype(np.float32), rate=rate)
    shades = np.array(Image.open(io.BytesIO(base64.b64decode(tones.url.partition(",")[2]))))
    assert (1 - shades.sum(axis=1).argmax() / len(shades)) * tones.y.high == pytest.approx(1.0, abs=0.03)
