"""The status page: the fleet, worst first, beside one sensor in full.

Searching and paging happen here and not in the browser, so a page costs about the same for any size of fleet.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from urllib.parse import urlencode

from agent.core.view import SensorView
from agent.diagnosis.verdict import Verdict
from agent.pages.render import render
from agent.pages.wording import headline, rank, standing

PAGE_SIZE = 100


def respond(
    path: str,
    query: Mapping[str, str],
    verdicts: Callable[[], Mapping[str, Verdict]],
    view: Callable[[str], SensorView | None],
    expected: Iterable[str] = (),
) -> tuple[int, str, bytes]:
    """Answer a GET with (status, content type, body). The query may hold `q`, `state`, `page` and `sensor`."""
    if path != "/":
        return 404, "text/plain; charset=utf-8", b"Not found. Try /, /metrics, /healthz or /readyz.\n"
    fleet = verdicts()
    asked = {name: query.get(name, "") for name in ("q", "state", "page", "sensor")}
    found = _search(fleet, words=asked["q"].casefold().split(), state=asked["state"])
    pages = max(1, math.ceil(len(found) / PAGE_SIZE))
    page = min(int(asked["page"]), pages) if re.fullmatch(r"[1-9][0-9]{0,8}", asked["page"]) else 1
    listed = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    selected = asked["sensor"] or (listed[0] if listed else None)
    detail = view(selected) if selected else None

    def link(**changes: object) -> str:
        # Relative, so that the page also works under a reverse proxy's prefix.
        return "?" + urlencode({name: value for name, value in (asked | changes).items() if value})

    body = render(
        "status.html",
        script="status.js",
        asked=asked,
        link=link,
        tally=Counter(map(standing, fleet.values())),
        rows=[(sensor, fleet[sensor]) for sensor in listed],
        found=len(found),
        unheard=[sensor for sensor in expected if sensor not in fleet],
        page=page,
        pages=pages,
        selected=selected,
        detail=detail,
    )
    return 404 if asked["sensor"] and not detail else 200, "text/html; charset=utf-8", body


def _search(fleet: Mapping[str, Verdict], *, words: list[str], state: str) -> list[str]:
    """The sensors listed under `state` whose id or headline holds every word, worst first."""

    def matches(sensor: str, verdict: Verdict) -> bool:
        text = f"{sensor} {headline(verdict)} {verdict.severity or ''}".casefold()
        return all(word in text for word in words)

    found = [
        sensor
        for sensor, verdict in fleet.items()
        if (not state or standing(verdict) == state) and (not words or matches(sensor, verdict))
    ]
    return sorted(found, key=lambda sensor: (rank(fleet[sensor]), _natural(sensor)))


@lru_cache(maxsize=2**16)
def _natural(sensor: str) -> str:
    """A sort key that puts pump-2 before pump-10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), sensor.casefold())
