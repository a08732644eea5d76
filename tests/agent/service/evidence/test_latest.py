from agent.service.evidence.latest import Latest
from tests.support.evidence import HEALTHY, Story, alarm


def look(sensor, status=HEALTHY):
    return Story(sensor, seconds=1, rate=2**18).looks(1, status).news  # 1 MiB


def test_a_large_fleet_displaces_neither_an_alarmed_sensor_nor_one_that_was_asked_for():
    latest = Latest()
    latest.follow(look("alarmed", alarm()) + look("asked") + look("other"))
    assert latest.get("asked")
    for number in range(30):
        latest.follow(look(f"pump-{number}"))
    assert [bool(latest.get(name)) for name in ("alarmed", "asked", "other", "pump-29")] == [True, True, False, True]
