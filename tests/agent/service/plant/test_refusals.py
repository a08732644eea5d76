from types import SimpleNamespace

from agent.config.settings import Settings
from agent.core.frames.rejected import Refusal
from agent.core.machines.plant import Plant
from agent.pages.overview import make_overview
from agent.pages.weekly import write_weekly
from agent.service.plant.ledger import Ledger
from agent.service.plant.records import refusal_record
from agent.service.plant.refusals import MOST_STRAYS, MOST_TOLD, ROUND, ToldRefusals
from tests.support.pages import START, make_plant, make_view

SETTINGS = Settings()
DAY = 86400


def refused(frames, at):
    return Refusal("no rate", frames, at, at + DAY)


def nobody(sensor):
    return False


def test_a_flood_of_made_up_ids_writes_few_keys_and_does_not_hide_a_sensor_that_goes_on():
    told, written = ToldRefusals(), {}
    for now in range(0, 600, 5):
        flood = {f"{now}-{number}": refused(1, now) for number in range(300)}
        written |= told.news(flood | ({"steady": refused(now, now)} if now > 300 else {}), is_known=nobody, now=now)
    assert len(written) == MOST_STRAYS + 1 and written["steady"].frames > 580

    many = {str(number): refused(9, 700) for number in range(3 * MOST_TOLD)}
    assert len(written | told.news(many, is_known=nobody, now=700)) == MOST_TOLD
    assert told.news({"later": refused(1, 2 * DAY)}, is_known=nobody, now=2 * DAY)


def test_a_refusal_is_told_once_a_round_and_withdrawn_as_soon_as_a_frame_is_taken():
    told = ToldRefusals()
    times = [now for now in range(25) if told.news({"a": refused(now + 1, now)}, is_known=nobody, now=now)]
    assert times == [0, ROUND, 2 * ROUND]
    assert told.news({}, is_known=lambda _: True, now=25) == {"a": None}


def test_a_refusal_that_has_lapsed_or_been_outlived_is_deleted_once():
    ledger, records = Ledger(SETTINGS.kafka), {}
    for sensor, at in {"invented": START - 2 * DAY, "mended": START - 60, "broken": START - 60}.items():
        record = records[sensor] = refusal_record(SETTINGS.kafka, sensor, refused(5, at))
        ledger.note(SimpleNamespace(key=record.key, value=record.value, partition=0))
    plant = make_plant({None: [make_view("mended"), make_view("broken", "silent")]})
    plant.written_at.update(mended=START, broken=START)
    tombstones = [(one.key, one.value) for one in ledger.take_ended_refusals(plant, now=START)]
    assert tombstones == [(records["invented"].key, None), (records["mended"].key, None)]
    assert list(ledger.plant().refusals) == ["broken"] and not ledger.take_ended_refusals(plant, now=START)


def test_the_weekly_report_lists_a_sensor_that_has_only_been_refused(tmp_path):
    overview = make_overview(SETTINGS, Plant(refusals={"new": refused(5, START)}), now=START)
    write_weekly(tmp_path / "week.html", overview, SETTINGS)
    assert "Its frames arrive, but are refused: no rate" in (tmp_path / "week.html").read_text()
    assert overview.updated == START
