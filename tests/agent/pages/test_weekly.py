import pytest

from agent.pages.weekly import write_weekly
from tests.support.overviews import SETTINGS, week
from tests.support.pages import MARKUP, PHONE, scrolls_sideways


@pytest.fixture
def report(page, tmp_path):
    write_weekly(tmp_path / "week.html", week(), SETTINGS)
    page.goto((tmp_path / "week.html").as_uri())
    return page


def test_each_machine_is_under_what_a_planner_must_do_about_it(report):
    def names(section):
        return report.locator(f"#{section} .heading bdi").all_inner_texts()

    assert names("new") == ["pump-7"]
    assert names("open") == ["fan-2/de"]
    assert names("repaired") == ["pump-3"]  # once, for both its sensors; that of pump-10 is older than a week
    assert names("dismissed") == [MARKUP]
    assert names("suspect") == ["mill/de"]
    assert names("unwatched") == ["kiln/de"]


def test_it_speaks_an_engineers_words_and_leaves_a_note_as_text(report):
    text = report.inner_text("main")
    assert "_" not in text
    assert "inner race damage found" in text
    assert "Growing, doubling every 2 days" in text
    assert report.inner_text("#dismissed q") == MARKUP
    assert not report.locator("img").count()
    report.set_viewport_size(PHONE)
    assert not scrolls_sideways(report)
