"""Chromium, and sensors made up for it to show."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from agent.config.settings import Settings
from agent.core.evidence.waveform import Waveform
from agent.core.machines.plant import Plant
from agent.core.machines.summary import Summary
from agent.core.trend import TrendPoint
from agent.core.view import Picture, SensorView
from agent.diagnosis.verdict import BaselineEvidence, ClassifierEvidence, DefectLine, Levels, LinesEvidence, Verdict
from agent.pages.plots.chart import HEIGHT, WIDTH
from agent.pages.status import StatusPage
from tests.support.brokers import require

MARKUP = "\"'><img src=x onerror=document.title='ran'> &amp; {{ 7*7 }} #ü/?%41+"
PHONE = {"width": 320, "height": 640}
START = 1_800_000_000.0
RATE = 12000
NOISE = np.random.default_rng(0).standard_normal(3 * RATE, np.float32)
DEFAULT_SETTINGS = Settings()
PREFIX = "/plant/north/"


def make_view(sensor, state="healthy", fault=None, severity=None, *, points=50, rms=0.2, **verdict):
    lines = (DefectLine("outer_race", 107.0, 107.5, 25.0, 3), DefectLine("inner_race", 162.0, None, 1.0, 0))
    evidence = {
        "reason": f"Why it is {state}.",
        "classifier": ClassifierEvidence("tfrcnn-small", "outer_race", 0.97, True),
        "levels": Levels("g", rms, 1.1, 5.5, 6.1, rms, 1.1, 3.0, "C"),
        "defect_lines": LinesEvidence(rpm=1797.0, lines=lines),
        "baseline": BaselineEvidence(1.0, 7.5, (2000.0, 3000.0)),
    }
    trend = tuple(TrendPoint(START + 600 * n, 0.1 + n / points, 3.0, None, n / points, state) for n in range(points))
    hz = np.arange(1000) / 2
    envelope = Picture(hz, np.where(hz == 107.5, 25.0, 1.0))
    return SensorView(sensor, Verdict(state, fault, severity, **evidence | verdict), START, trend, envelope)


def make_waveform(view, samples=NOISE, *, time=START, rate=RATE, unit="g"):
    return Waveform(time, rate, unit, ("",), np.asarray(samples, np.float32)[None], None, view.verdict)


def make_plant(members, *machines):
    """`members` maps each machine, or None, to its sensors' views."""
    sensors = {
        view.sensor: Summary(view.sensor, name, view.verdict, START) for name in members for view in members[name]
    }
    return Plant(sensors, {machine.name: machine for machine in machines})


def plotted(chart):
    """The curve's points, read back in the axes' units."""
    columns, rows = np.array(chart.path[1:].split(), int).reshape(-1, 2).cumsum(axis=0).T
    x, y = chart.x, chart.y
    return x.low + columns / WIDTH * (x.high - x.low), y.high - rows / HEIGHT * (y.high - y.low)


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


class MadeUpAgent:
    """Answers the status page from attributes that a test may change."""

    def __init__(self, views=(), settings=None):
        self.views, self.group, self.refused, self.saved, self.wrong = list(views), Plant(), {}, {}, {}
        self.answers = True
        self.restart(settings)

    def restart(self, settings=None):
        self.status_page = StatusPage(self, settings or DEFAULT_SETTINGS)

    def get(self, path="/", **query):
        return self.status_page.respond(path, query)

    def troubles(self):
        return self.wrong

    def plant(self):
        return self.group

    def verdicts(self):
        return {view.sensor: view.verdict for view in self.views}

    def refusals(self):
        return self.refused

    def view(self, sensor):
        return next((view for view in self.views if view.sensor == sensor), None)

    def waveforms(self, sensor):
        return self.saved


@pytest.fixture
def site():
    """A `MadeUpAgent`, whose page is at its `url`: behind a proxy that serves nothing outside its prefix."""
    agent = MadeUpAgent()

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            status, kind, body = 502, "text/html", b"Bad gateway"
            if agent.answers and url.path.startswith(PREFIX):
                status, kind, body = agent.get(url.path[len(PREFIX) - 1 :], **dict(parse_qsl(url.query)))
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        agent.url = f"http://127.0.0.1:{server.server_port}{PREFIX}"
        yield agent
        server.shutdown()


# Playwright keeps an event loop running in this thread, which must not outlast the tests that use it.
@pytest.fixture(scope="module")
def chromium():
    require("chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@pytest.fixture
def page(chromium):
    """A tab that fails its test on a script error or a breach of the page's own policy."""
    tab, errors = chromium.new_page(viewport={"width": 1280, "height": 800}), []
    tab.on("pageerror", errors.append)
    tab.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    yield tab
    tab.close()
    assert not errors
