"""A made-up plant after an eventful week."""

from dataclasses import replace

from agent.config.sensors import SensorConfig
from agent.config.settings import Settings
from agent.core.answers import Answer
from agent.core.machines.plant import Plant
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import Damage, MachineVerdict
from agent.diagnosis.verdict import Outlook
from agent.pages.overview import make_overview
from tests.support.pages import MARKUP, START, make_view

DAY = 86400.0
SETTINGS = Settings()
SETTINGS.listed["kiln/de"] = SensorConfig()


def summary(sensor, *status, machine=None, days, answer=None, outlook=None):
    verdict = replace(make_view(sensor, *status).verdict, outlook=outlook)
    return Summary(sensor, machine, verdict, time=START, since=START - days * DAY, answer=answer)


def week(*, now=START + 60):
    repair = Answer("repaired", START - 3 * DAY, "WO 4711: spalled, grease dry", "inner_race")
    growing = Outlook("growing", 50.0, (100.0, 900.0))
    summaries = [
        summary("pump-7/de", "fault", "outer_race", "critical", machine="pump-7", days=2, outlook=growing),
        summary("pump-7/nde", "anomalous", None, "warning", machine="pump-7", days=1),
        summary("fan-2/de", "fault", "inner_race", "warning", days=30, outlook=Outlook("steady")),
        summary("pump-3/de", machine="pump-3", days=3, answer=repair),
        summary("pump-3/nde", machine="pump-3", days=3, answer=repair),
        summary("pump-10/de", days=8, answer=replace(repair, time=START - 8 * DAY)),
        summary("mill/de", "suspect", days=4),
        summary(MARKUP, days=1, answer=Answer("dismissed", START - DAY, MARKUP)),
    ]
    reason = "The bearing at pump-7/de has outer race damage."
    damage = Damage("pump-7/de", "outer_race", "critical", None, reason, ("pump-7/nde",))
    damaged = MachineVerdict("pump-7", "fault", "critical", reason, ("pump-7/de",), damage=(damage,))
    machines = {"pump-7": replace(damaged, since=START - 2 * DAY), "pump-3": MachineVerdict("pump-3", "healthy")}
    plant = Plant({one.sensor: one for one in summaries}, machines, {one.sensor: START for one in summaries})
    return make_overview(SETTINGS, plant, now=now)
