"""Chromium, and sensors made up for it to show."""

import shutil

import numpy as np
import pytest

from agent.core.trend import TrendPoint
from agent.core.view import Picture, SensorView
from agent.diagnosis.verdict import BaselineEvidence, ClassifierEvidence, DefectLine, Levels, LinesEvidence, Verdict
from tests.support.brokers import require

MARKUP = "\"'><img src=x onerror=document.title='ran'> &amp; {{ 7*7 }} #ü/?%41+"
PHONE = {"width": 360, "height": 740}
START = 1_800_000_000.0


def make_view(sensor, state="healthy", fault=None, severity=None, *, points=50):
    lines = (DefectLine("outer_race", 107.0, 107.5, 25.0, 3), DefectLine("inner_race", 162.0, None, 1.0, 0))
    verdict = Verdict(
        state,
        fault,
        severity,
        f"Why it is {state}.",
        ClassifierEvidence("tfrcnn-small", "outer_race", 0.97, True),
        Levels("g", 0.2, 1.1, 5.5, 6.1, 0.2, 1.1, 3.0, "C"),
        LinesEvidence(rpm=1797.0, lines=lines),
        BaselineEvidence(1.0, 7.5, (2000.0, 3000.0)),
    )
    trend = tuple(TrendPoint(START + 600 * n, 0.1 + n / points, 3.0, None, n / points, state) for n in range(points))
    hz = np.arange(1000) / 2
    return SensorView(sensor, verdict, START, trend, Picture(hz, np.where(hz == 107.5, 25.0, 1.0)))


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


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
