import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import get_args
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from agent.core.view import SensorView
from agent.diagnosis.verdict import State, Verdict
from agent.pages.status import PAGE_SIZE, respond
from tests.support.pages import MARKUP, PHONE, make_view, scrolls_sideways

PLANT = [
    make_view("pump-10"),
    make_view("pump-2"),
    make_view("fan", "stopped", None, "warning"),
    make_view("hoist", "stopped", "ball", "warning"),
    make_view("mill", "fault", "outer_race", "critical"),
    make_view("press", "silent"),
]


def get(views, path="/", **query):
    by_id = {view.sensor: view for view in views}
    return respond(path, query, lambda: {sensor: view.verdict for sensor, view in by_id.items()}, by_id.get)


@pytest.fixture
def agent():
    """Serves the page for `views`, which a test may change, as it may `ready` and `answers`."""
    state = SimpleNamespace(views=list(PLANT), ready=True, answers=True)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            if not state.answers:
                return
            if url.path == "/readyz":
                status, kind, body = 200 if state.ready else 503, "text/plain", b""
            else:
                status, kind, body = get(state.views, url.path, **dict(parse_qsl(url.query)))
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.url = f"http://127.0.0.1:{server.server_port}/"
        yield state
        server.shutdown()


def listed(page):
    return page.locator("#rows .row bdi")


def test_the_fleet_is_listed_worst_first_beside_its_worst_sensor(page, agent):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(agent.url)
    expect(listed(page)).to_have_text(["mill", "hoist", "fan", "press", "pump-2", "pump-10"])
    expect(page.locator("#rows")).to_contain_text("Ball fault, now stopped")
    expect(page.locator("#tally a")).to_have_text(["6 All", "2 Fault", "1 Anomalous", "1 Silent", "2 Healthy"])
    expect(page.locator("#sensor")).to_contain_text("Why it is fault.")
    expect(page.get_by_role("img", name="Acceleration RMS")).to_be_visible()
    assert all(url.startswith(agent.url) for url in requested)


def test_every_state_has_a_name_and_a_colour_and_suspect_ranks_under_the_alarms(page, agent):
    agent.views = [make_view(state, state) for state in get_args(State)]
    page.goto(f"{agent.url}?sensor=suspect")
    ranked = ["fault", "anomalous", "sensor_fault", "silent", "suspect", "unknown", "stopped", "healthy"]
    expect(listed(page)).to_have_text(ranked)
    expect(page.locator("#sensor")).to_contain_text("Not an alarm.")
    colours = page.locator("#rows .badge").evaluate_all("all => all.map(one => getComputedStyle(one).color)")
    assert len({*colours, page.evaluate("getComputedStyle(document.body).color")}) == 8  # silent shares sensor_fault's
    page.get_by_role("link", name="1 Suspect").click()
    expect(listed(page)).to_have_text(["suspect"])


def test_the_defect_line_is_marked_on_its_peak(page, agent):
    page.goto(agent.url)
    chart = page.get_by_role("img", name="Envelope spectrum")
    expect(chart).to_contain_text("Outer race 108 Hz")
    peak, mark = chart.evaluate("""chart => {
        const path = chart.querySelector("path"), line = chart.querySelector(".damaged line");
        const points = Array.from({length: 500}, (_, n) => path.getPointAtLength(n / 500 * path.getTotalLength()));
        const top = points.reduce((a, b) => a.y < b.y ? a : b).matrixTransform(path.getScreenCTM());
        return [top.x, line.getBoundingClientRect().x];
    }""")
    assert peak == pytest.approx(mark, abs=3)


def test_a_large_fleet_can_be_paged_searched_and_filtered(page, agent):
    healthy = PLANT[0].verdict
    agent.views += [SensorView(f"line-{n}", healthy, None, (), None) for n in range(10_000)]
    page.goto(agent.url)
    expect(listed(page)).to_have_count(PAGE_SIZE)
    page.get_by_role("link", name="Next").click()
    expect(listed(page).first).to_have_text("line-96")
    page.get_by_role("searchbox").fill("LINE 9876")
    expect(listed(page)).to_have_text(["line-9876"])
    page.get_by_role("searchbox").fill("")
    expect(listed(page)).to_have_count(PAGE_SIZE)
    page.get_by_role("link", name="2 Fault").click()
    expect(listed(page)).to_have_text(["mill", "hoist"])


def test_the_page_follows_the_agent_and_says_when_it_cannot(page, agent):
    page.clock.install()
    page.goto(agent.url)
    expect(page.locator("#updated")).to_contain_text("Updated")

    def after(**changes):
        vars(agent).update(changes)
        page.clock.fast_forward(2000)
        return expect(page.locator("#trouble"))

    after(views=[make_view("pump-2", "fault", "cage", "warning")]).to_be_hidden()
    expect(page.locator("#sensor")).to_contain_text("Cage fault")
    after(ready=False).to_contain_text("not receiving from Kafka")
    after(answers=False).to_contain_text("does not answer")
    expect(page.locator("#sensor")).to_contain_text("Cage fault")
    after(ready=True, answers=True).to_be_hidden()


def test_on_a_phone_any_id_opens_its_sensor_and_stays_text(page, agent):
    sensor = MARKUP + "x" * 150
    agent.views.append(make_view(sensor))
    page.set_viewport_size(PHONE)
    page.goto(agent.url)
    expect(page.locator("#sensor")).to_be_hidden()
    assert not scrolls_sideways(page)
    page.get_by_text(sensor).click()
    expect(page.locator("#sensor h2")).to_have_text(sensor)
    expect(page.locator("#rows")).to_be_hidden()
    expect(page.locator("img")).to_have_count(0)
    assert not scrolls_sideways(page)
    page.go_back()
    expect(page.locator("#rows")).to_be_visible()


def test_a_sensor_without_evidence_and_an_empty_fleet_are_explained():
    new = SensorView("new", Verdict("unknown", None, None, "Too little signal yet."), None, (), None)
    assert b"No history to compare with yet." in get([new])[2]
    assert b"No sensor has sent a frame yet." in get([])[2]


def test_what_does_not_exist_is_not_found():
    assert get(PLANT, "/other")[0] == get(PLANT, sensor="other")[0] == 404


@given(st.dictionaries(st.sampled_from(["q", "state", "page", "sensor"]), st.text() | st.just(MARKUP)))
def test_any_query_gets_a_page_and_stays_text(query):
    status, _, body = get(PLANT, **query)
    assert status == (404 if query.get("sensor") else 200)
    assert b"<img" not in body
