import json

from bearingwatch.status import print_json, print_lines
from tests.support.overviews import DAY, week
from tests.support.pages import MARKUP, START


def test_machines_come_worst_first_with_cause_outlook_since_and_note(capsys):
    print_lines(week())
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:4] == [
        "pump-7 Outer race fault, critical since 2027-01-13 08:00:00 UTC",
        "Cause: The bearing at pump-7/de has outer race damage.",
        "Outlook: Growing, doubling every 2 days: 4 days to 38 days of running left.",
        "Also: pump-7/nde: Hears pump-7/de.",
    ]
    assert "Note: Repaired on 2027-01-12, inner race damage found: WO 4711: spalled, grease dry" in lines
    assert "kiln/de Never heard" in lines


def test_old_news_is_called_old():
    assert "no agent" not in week().age
    assert "20 days ago. Since then no sensor has sent, or no agent has run." in week(now=START + 20 * DAY).age


def test_json_has_every_sensor_in_the_same_order(capsys):
    print_json(week())
    machines = json.loads(capsys.readouterr().out)["machines"]
    names = [machine["name"] for machine in machines]
    assert names == ["pump-7", "fan-2/de", "kiln/de", "mill/de", MARKUP, "pump-3", "pump-10/de"]
    assert [sensor["fault"] for sensor in machines[0]["sensors"]] == ["outer_race", None]
    assert (machines[0]["since"], machines[0]["outlook"]["hours"]) == ("2027-01-13T08:00:00.000Z", [100, 900])
    assert machines[2]["updated"] is None
