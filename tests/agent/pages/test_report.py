import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from agent.core.events import make_event
from agent.diagnosis.verdict import Status
from agent.pages import report
from agent.pages.images import tfcf_pictures
from agent.pages.report import ReportItem, write_report
from tests.support.pages import MARKUP, PHONE, START, make_view, scrolls_sideways

RATE = 12000
NOISE = np.random.default_rng(0).standard_normal(3 * RATE, np.float32)
HEALTHY = ReportItem("good.wav", make_view("good"), (), NOISE, RATE, "g")
FAULTY = replace(HEALTHY, source="bad.wav", view=make_view("bad", "fault", "outer_race", "warning"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def test_a_report_stands_alone_with_verdict_evidence_and_every_figure(page, path):
    write_report(path, [HEALTHY, replace(FAULTY, source=MARKUP)], refused=[(MARKUP, "It is cut short.")])
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.as_uri())
    expect(page.locator("article h2")).to_have_text([MARKUP, "good.wav"])
    expect(page.locator(".overview")).to_contain_text("It is cut short.")
    worst = page.locator("article").first
    expect(worst).to_contain_text("Outer race fault · warning")
    expect(worst.locator("tr.damaged td")).to_have_text(["Outer race", "107.0 Hz", "107.5 Hz", "25.0 dB", "3"])
    expect(worst.locator("figcaption")).to_contain_text(["Envelope", "Waveform", "Spectrum", "(MSST)", "(TMSST)"])
    expect(page.locator("img, script")).to_have_count(0)
    assert requested == [path.as_uri()]
    page.set_viewport_size(PHONE)
    assert not scrolls_sideways(page)


def test_a_suspect_is_counted_and_shaded_but_is_no_alarm(page, path):
    view = make_view("odd", "suspect")
    event = make_event("odd", time=START, position=0, previous=Status("healthy"), verdict=view.verdict)
    write_report(path, [HEALTHY, replace(HEALTHY, view=view, events=[event]), FAULTY], history=True)
    page.goto(path.as_uri())
    expect(page.locator(".tally span")).to_have_text(["1 Fault", "1 Suspect", "1 Healthy"])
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
    write_report(path, [replace(HEALTHY, source="caf\udce9.wav", samples=samples)])
    assert "caf?.wav" in path.read_text()


@pytest.mark.parametrize("rate", [8000, 51200])
def test_a_tone_is_drawn_at_its_frequency(rate):
    tones, _ = tfcf_pictures(np.sin(2 * np.pi * 1000 * np.arange(rate) / rate).astype(np.float32), rate=rate)
    shades = np.array(Image.open(io.BytesIO(base64.b64decode(tones.url.partition(",")[2]))))
    assert (1 - shades.sum(axis=1).argmax() / len(shades)) * tones.y.high == pytest.approx(1.0, abs=0.03)
