"""How the status page behaves while it refreshes, and while its reader acts."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from agent.pages.status import PAGE_SIZE
from tests.support.pages import PHONE, make_view

HEALTHY = make_view("any")
FLEET = [replace(HEALTHY, sensor=f"pump-{number}") for number in range(40)]


def faulty(sensor, severity="warning"):
    return make_view(sensor, "fault", "outer_race", severity)


@pytest.fixture
def refresh(page, site):
    """Opens the page, with its clock stopped. `refresh(**changes)` alters the agent, and lets one refresh pass."""
    site.views = list(FLEET)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.goto(site.url)
    expect(page.locator("#updated")).to_contain_text("Updated")

    def refresh(**changes):
        vars(site).update(changes)
        page.evaluate("refresh()")

    return refresh


def listed(page):
    return page.locator("#rows .name")


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.clock.run_for(200)


def test_the_page_follows_the_agent_by_itself_and_says_when_it_cannot(page, site, refresh):
    site.views = [faulty("pump-0")]
    page.clock.run_for(2000)
    expect(page.locator("#sensor")).to_contain_text("Outer race fault")
    trouble = page.locator("#trouble")
    refresh(wrong={"broker": "Kafka does not answer"})
    expect(trouble).to_contain_text("not receiving from Kafka")
    refresh(answers=False)
    expect(trouble).to_contain_text("The agent does not answer")
    expect(page.locator("#sensor")).to_contain_text("Outer race fault")
    refresh(wrong={}, answers=True)
    expect(trouble).to_be_hidden()


def test_a_restarting_agent_does_not_say_that_the_fleet_is_empty(page, site, refresh):
    refresh(views=[faulty("mill")])
    page.get_by_role("link", name="1 Fault").click()
    expect(page).to_have_url(re.compile("state=fault&sensor=mill"))
    refresh(views=[], wrong={"stopping": "stopping"})
    site.restart()
    refresh(views=FLEET[:1], group=None, wrong={"state": "reading checkpoints"})  # one of its processes has begun
    expect(page.locator("#trouble")).to_contain_text("The agent is starting")
    expect(page.locator("#tally a")).to_have_text(["1 All", "1 Fault"])
    page.reload()
    expect(page.locator("#rows")).to_have_text("Waiting for the agent.")
    expect(page.locator("#tally a")).to_have_count(0)
    refresh(views=[faulty("mill")], wrong={})
    expect(listed(page)).to_have_text(["mill"])


def test_selected_text_stays_selected_and_freezes_nothing(page, refresh):
    page.locator("#sensor .verdict > p").select_text()
    refresh(views=[faulty("pump-0")])
    expect(page.locator("#sensor .badge")).to_have_text("Outer race fault · warning")
    assert page.evaluate("getSelection().toString()").strip() == "Why it is fault."


def test_a_click_that_spans_a_refresh_opens_the_row_that_was_pressed(page, refresh):
    listed(page).nth(3).hover()
    page.mouse.down()
    refresh(views=[*FLEET, faulty("mill")])
    page.mouse.up()
    expect(page.locator("#sensor h2")).to_have_text("pump-3")
    expect(listed(page).first).to_have_text("mill")


def test_a_filter_tapped_just_after_typing_keeps_the_search_and_the_counts_follow_it(page, refresh):
    refresh(views=[*FLEET, faulty("mill"), faulty("pump-77")])
    page.get_by_role("searchbox").fill("pump 7")
    page.get_by_role("link", name="2 Fault").click()
    expect(listed(page)).to_have_text(["pump-77"])
    expect(page.locator("#tally a")).to_have_text(["5 All", "1 Fault", "4 Healthy"])


def test_the_address_names_the_sensor_on_show_so_that_it_stays(page, site, refresh):
    expect(page).to_have_url(f"{site.url}?sensor=pump-0")
    refresh(views=[*FLEET, faulty("mill")])
    expect(listed(page).first).to_have_text("mill")
    expect(page.locator("#sensor h2")).to_have_text("pump-0")


def test_back_and_reload_keep_the_place_in_the_list(page, refresh):
    row = listed(page).get_by_text("pump-35")
    row.click()
    expect(page.locator("#sensor h2")).to_have_text("pump-35")
    page.reload()
    expect(row).to_be_in_viewport()
    page.get_by_role("link", name="40 Healthy").click()
    expect(row).not_to_be_in_viewport()
    page.go_back()
    expect(row).to_be_in_viewport()


@pytest.mark.parametrize("by_link", [False, True])
def test_so_they_do_on_a_phone(page, site, by_link):
    site.views = FLEET
    page.set_viewport_size(PHONE)
    page.goto(site.url)
    row = listed(page).get_by_text("pump-35")
    row.click()
    expect(page.locator("#sensor h2")).to_be_in_viewport()
    if by_link:
        page.get_by_text("Back to the list").click()
    else:
        page.go_back()
    expect(row).to_be_in_viewport()
    page.reload()
    expect(row).to_be_in_viewport()


def test_the_keyboard_can_skip_the_list_and_keeps_its_row_when_the_order_changes(page, refresh):
    page.get_by_role("searchbox").press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_be_focused()
    row = page.get_by_role("link", name="pump-3 Healthy")
    row.focus()
    refresh(views=[*FLEET, faulty("mill")])
    expect(row).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(row).to_be_focused()


def test_a_large_fleet_can_be_paged_and_searched(page, refresh):
    refresh(views=[replace(HEALTHY, sensor=f"line-{number}") for number in range(10_000)])
    expect(listed(page)).to_have_count(PAGE_SIZE)
    page.get_by_role("link", name="Next").click()
    expect(listed(page).first).to_have_text(f"line-{PAGE_SIZE}")
    search(page, "LINE 9876")
    expect(listed(page)).to_have_text(["line-9876"])
