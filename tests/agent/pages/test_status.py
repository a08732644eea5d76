"""What the status page shows. `test_live.py` has how it behaves."""

from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from agent.core.answers import Answer
from agent.core.frames.rejected import Refusal
from agent.core.machines.verdict import Damage, Leftover, MachineVerdict
from agent.diagnosis.verdict import Outlook, State
from agent.recordings.assets import load_plant
from tests.support.pages import (
    MARKUP,
    PHONE,
    START,
    MadeUpAgent,
    make_plant,
    make_view,
    make_waveform,
    scrolls_sideways,
)

SOURCE = make_view("pump/de", "fault", "outer_race", "warning", outlook=Outlook("growing", 30.0, (20.0, 200.0)))
NEIGHBOUR = make_view("motor/de", "fault", "inner_race", "critical")
DAMAGE = Damage("pump/de", "outer_race", "warning", "6205", "It is at pump/de.", heard_at=("motor/de",))
PUMP_SET = MachineVerdict("Pump 7", "fault", "warning", DAMAGE.reason, damaged_at=("pump/de",), damage=(DAMAGE,))
ROUGH = make_view("fan", condition="unbalance")

# The least contrast of any text with what lies behind it, by WCAG 2.
LEAST_CONTRAST = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = (colours) => {
        for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
            .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (one) => one ? [...behind(one.parentElement), getComputedStyle(one).backgroundColor] : [];
    const hasText = (one) => [...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    return Math.min(...[...document.querySelectorAll("body :not(script)")].filter(hasText).map((one) => {
        const ratio = luminance([getComputedStyle(one).color]) / luminance(behind(one));
        return Math.max(ratio, 1 / ratio);
    }));
}"""


def listed(page):
    return page.locator("#rows .name")


def test_the_fleet_is_listed_worst_first_beside_its_worst_sensor(page, site):
    site.views = [
        make_view("pump-10", rms=0.3),
        make_view("pump-2"),
        make_view("drum", "stopped", None, "warning"),
        make_view("hoist", "stopped", "ball", "warning"),
        make_view("mill", "fault", "outer_race", "critical"),
        make_view("press", "silent"),
        ROUGH,
    ]
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(site.url)
    expect(listed(page)).to_have_text(["mill", "hoist", "drum", "fan", "press", "pump-2", "pump-10"])
    expect(page.locator("#rows")).to_contain_text("Ball fault, now stopped")
    counts = ["7 All", "2 Fault", "1 Anomalous", "1 Rough running", "1 Silent", "2 Stopped", "2 Healthy"]
    expect(page.locator("#tally a")).to_have_text(counts)
    expect(page.locator("#sensor")).to_contain_text("Why it is fault.")
    expect(page.locator(".stack")).not_to_contain_text("multiples.T")
    listed(page).get_by_text("fan").click()
    expect(page.locator("#sensor .badge")).to_have_text("Unbalance")
    expect(page.locator(".advice")).to_contain_text("balance it")
    assert all(url.startswith(site.url) for url in requested)


def test_a_machine_is_one_row_that_names_the_damaged_bearing_though_a_neighbour_is_louder(page, site):
    site.views, site.group = [SOURCE, NEIGHBOUR], make_plant({"Pump 7": [NEIGHBOUR, SOURCE], None: [ROUGH]}, PUMP_SET)
    repaired = Answer("repaired", START, MARKUP, "cage")
    site.group.sensors["pump/de"] = replace(site.group.sensors["pump/de"], answer=repaired)
    site.saved = {moment: make_waveform(SOURCE) for moment in ("healthy", "alarm", "now")}
    page.goto(f"{site.url}?machine=Pump+7")
    expect(listed(page)).to_have_text(["Pump 7", "fan"])
    row = page.locator(".row").first
    expect(row.locator(".badge")).to_have_text("Outer race fault · warning")
    expect(row.locator(".blamed")).to_have_text("pump/de")
    expect(row).to_contain_text("Growing, doubling every 30 hours: 20 hours to 8 days of running left")
    expect(page.locator(".sensors a")).to_contain_text(["Damaged bearing", "Hears pump/de"])
    expect(page.locator("#sensor")).to_contain_text(f"Repaired on 2027-01-15, cage damage found: {MARKUP}")
    expect(page.locator(".stack h3")).to_contain_text(["Envelope spectrum", "Velocity spectrum", "Waveform"])
    expect(page.locator(".stack figcaption")).to_contain_text(["Now", "At the alarm", "When healthy"] * 3)
    page.locator(".sensors").get_by_text("motor/de").click()
    expect(page.locator(".advice")).to_contain_text("hears the damaged bearing at pump/de")


def test_the_whole_group_is_listed_with_this_agents_fresher_verdicts_and_plots_for_its_own(page, site):
    site.group = make_plant({"Pump 7": [make_view("pump/de")], None: [ROUGH]}, MachineVerdict("Pump 7", "healthy"))
    site.views = [SOURCE]
    page.goto(f"{site.url}?sensor=fan")
    expect(page.locator("#rows .badge")).to_have_text(["Outer race fault · warning", "Unbalance"])
    expect(page.locator("#sensor")).to_contain_text("Another agent of the group watches this sensor")
    expect(page.locator(".plot")).to_have_count(0)


def test_a_machine_is_well_again_once_its_source_is_repaired(page, site):
    leftovers = (Leftover("motor/de", "pump/de", START),)
    site.views = [make_view("pump/de"), NEIGHBOUR]
    site.group = make_plant({"Pump 7": site.views}, MachineVerdict("Pump 7", "healthy", leftovers=leftovers))
    page.goto(site.url)
    expect(page.locator("#tally a")).to_have_text(["1 All", "1 Healthy"])


def test_without_the_groups_summaries_the_configuration_gives_the_machines(page, site, tmp_path):
    (tmp_path / "plant.csv").write_text("sensor,machine\npump/de,Pump 7\ntypo,Pump 7\n")
    site.views, site.group = [SOURCE], None
    (tmp_path / "agent.toml").write_text('assets = "plant.csv"')
    site.restart(load_plant(tmp_path / "agent.toml"))
    page.goto(site.url)
    expect(page.locator("#tally a")).to_have_text(["1 All", "1 Fault", "1 Never heard"])
    expect(page.locator(".sensors a")).to_contain_text(["Outer race fault", "Never heard"])
    expect(page.locator("#partial")).to_contain_text("Only this agent's own sensors")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_state_has_a_name_and_enough_contrast(page, site, scheme):
    site.views = [make_view(state, state) for state in get_args(State)] + [SOURCE, NEIGHBOUR, ROUGH]
    site.refused = {"new": Refusal("bad", 1, START)}
    page.emulate_media(color_scheme=scheme)
    page.goto(site.url)
    expect(listed(page)).to_contain_text(["sensor_fault", "new", "silent", "suspect", "unknown", "stopped", "healthy"])
    page.evaluate("document.querySelectorAll('.row').forEach((row) => row.setAttribute('aria-current', true))")
    assert page.evaluate(LEAST_CONTRAST) >= 4.5


def test_the_defect_line_is_marked_on_its_peak(page, site):
    site.views = [SOURCE]
    page.goto(site.url)
    chart = page.get_by_role("img", name="Envelope spectrum")
    expect(chart).to_contain_text("Outer race 108 Hz")
    peak, mark = chart.evaluate("""chart => {
        const path = chart.querySelector("path"), line = chart.querySelector(".damaged line");
        const points = Array.from({length: 500}, (_, n) => path.getPointAtLength(n / 500 * path.getTotalLength()));
        const top = points.reduce((a, b) => a.y < b.y ? a : b).matrixTransform(path.getScreenCTM());
        return [top.x, line.getBoundingClientRect().x];
    }""")
    assert peak == pytest.approx(mark, abs=3)


def test_on_a_small_phone_any_name_stays_text_and_everything_fits(page, site):
    name = MARKUP + "x" * 150
    view = replace(SOURCE, sensor=name)
    site.views, site.group = [view], make_plant({name: [view]})
    site.saved = {"now": make_waveform(view)}
    page.set_viewport_size(PHONE)
    page.goto(site.url)
    expect(page.locator("#sensor")).to_be_hidden()
    assert not scrolls_sideways(page)
    listed(page).click()
    expect(page.locator("h2")).to_have_text([name, name])
    expect(page.locator("#rows")).to_be_hidden()
    expect(page.locator("img")).to_have_count(0)
    assert not scrolls_sideways(page)
    assert page.locator(".figures").evaluate("table => table.offsetWidth <= table.parentElement.offsetWidth")
    gaps = page.locator(".figures :is(th, td) + *").evaluate_all("""cells => cells.map((cell) => {
        const [before, text] = [cell.previousElementSibling, cell].map((one) => {
            const range = new Range();
            range.selectNodeContents(one);
            return range.getBoundingClientRect();
        });
        return text.left - before.right;
    })""")
    assert min(gaps) >= 6


def test_an_empty_fleet_is_explained_and_what_does_not_exist_is_not_found():
    assert b"No sensor has sent a frame yet." in MadeUpAgent().get()[2]
    agent = MadeUpAgent([ROUGH])
    assert agent.get("/other")[0] == agent.get(sensor="other")[0] == agent.get(machine="fan")[0] == 404


@given(st.dictionaries(st.sampled_from(["q", "state", "page", "machine", "sensor"]), st.text() | st.just(MARKUP)))
def test_any_query_gets_a_page_and_stays_text(query):
    status, _, body = MadeUpAgent([ROUGH]).get(**query)
    assert status == (404 if query.get("sensor") or query.get("machine") else 200)
    assert b"<img" not in body
