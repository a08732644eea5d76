"""The status page: the plant, worst first, beside one machine and one of its sensors in full.

Searching and paging happen here and not in the browser, so a page is the same size for any size of fleet.
"""

import math
import re
import threading
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import Protocol
from urllib.parse import urlencode

from agent.config.settings import Settings
from agent.core.evidence.waveform import Moment, Waveform
from agent.core.frames.rejected import Refusal
from agent.core.machines.plant import Plant
from agent.core.view import SensorView
from agent.diagnosis.verdict import Verdict
from agent.pages.detail import Detail, describe
from agent.pages.listing import Listing, Row
from agent.pages.render import render

PAGE_SIZE = 50

_NO_PLANT = Plant()
_STARTING = frozenset({"models", "group", "state"})  # the troubles that precede the reading of the checkpoints


class Watcher(Protocol):
    """What the page asks of the agent."""

    def troubles(self) -> Mapping[str, str]: ...
    def plant(self) -> Plant | None: ...
    def verdicts(self) -> Mapping[str, Verdict]: ...
    def refusals(self) -> Mapping[str, Refusal]: ...
    def view(self, sensor: str) -> SensorView | None: ...
    def waveforms(self, sensor: str) -> Mapping[Moment, Waveform]: ...


class StatusPage:
    """For any thread."""

    def __init__(self, agent: Watcher, settings: Settings) -> None:
        self._agent, self._settings = agent, settings
        self._listing = Listing(settings.config_for, settings.listed)
        self._listing_lock = threading.Lock()
        self._has_been_whole = False

    def respond(self, path: str, query: Mapping[str, str]) -> tuple[int, str, bytes]:
        """Answer a GET with (status, content type, body)."""
        if path != "/":
            return 404, "text/plain; charset=utf-8", b"Not found. Try /, /metrics, /healthz or /readyz.\n"
        asked = {name: query.get(name, "") for name in ("q", "state", "page", "machine", "sensor")}
        troubles = self._agent.troubles()  # first, so that it is not called ready with the verdicts from before
        plant, verdicts, refusals = self._agent.plant(), self._agent.verdicts(), dict(self._agent.refusals())
        nameless = refusals.pop("", None)
        restarting = self._is_restarting(troubles, has_own=bool(verdicts), has_plant=bool(plant and plant.sensors))
        with self._listing_lock:
            self._listing.update(verdicts, plant or _NO_PLANT, refusals)
            everything = [] if restarting else self._listing.rows
            named = None if restarting else self._listing.find(machine=asked["machine"], sensor=asked["sensor"])

        matching = _search(everything, words=asked["q"].casefold().split())
        found = [row for row in matching if asked["state"] in row.filters] if asked["state"] else matching
        pages = max(1, math.ceil(len(found) / PAGE_SIZE))
        page = min(int(asked["page"]), pages) if re.fullmatch(r"[1-9][0-9]{0,8}", asked["page"]) else 1
        rows = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        chosen = asked["sensor"] or asked["machine"]
        selected = named if chosen else next(iter(rows), None)

        def link(**changes: object) -> str:
            # Relative, so that the page also works under a reverse proxy's prefix.
            return "?" + urlencode({name: value for name, value in (asked | changes).items() if value})

        body = render(
            "status.html",
            script="status.js",
            asked=asked,
            link=link,
            troubles=troubles,
            restarting=restarting,
            whole_group=plant is not None,
            nameless=nameless,
            faults=sum(row.standing == "fault" for row in everything),
            is_empty=not everything,
            matching=len(matching),
            tally=Counter(chain.from_iterable(row.filters for row in matching)),
            rows=rows,
            found=len(found),
            page=page,
            pages=pages,
            chosen=chosen,
            selected=selected,
            detail=self._detail(selected, asked["sensor"]) if selected else None,
        )
        return 404 if chosen and not (selected or restarting) else 200, "text/html; charset=utf-8", body

    def _is_restarting(self, troubles: Mapping[str, str], *, has_own: bool, has_plant: bool) -> bool:
        """Whether a list would lack sensors that are only being handed over, or not yet read."""
        if "stopping" in troubles:
            return True
        is_whole = _STARTING.isdisjoint(troubles) or has_plant or (has_own and self._has_been_whole)
        self._has_been_whole |= is_whole
        return not is_whole

    def _detail(self, row: Row, sensor: str) -> Detail:
        summary = next((one for one in row.sensors if one.sensor == sensor), row.sensors[0])
        view = self._agent.view(summary.sensor)
        return describe(
            summary,
            source="stream",
            facts=self._settings.config_for(summary.sensor).machine_facts,
            machine=row.verdict,
            members=row.sensors,
            view=view,
            waveforms=self._agent.waveforms(summary.sensor) if view else {},
        )


def _search(rows: list[Row], *, words: list[str]) -> list[Row]:
    for word in words:
        rows = [row for row in rows if word in row.text]
    return rows
