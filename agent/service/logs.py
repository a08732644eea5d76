"""Logs for a person or, as JSON, for a collector. No line of code can flood them."""

import logging
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from agent.config.settings import LogSettings
from agent.text import printable

_BURST = 50  # messages from one line of code before it is held to one in _PAUSE seconds
_LIBRARY_BURST = 2
_PAUSE = 10.0
# These warn of a busy CPU, a slow hand-over or a topic that has yet to appear, none of which is an error here.
_NOISY = {
    "kafka.cluster": "CRITICAL",
    "kafka.coordinator.assignors": "ERROR",
    "kafka.coordinator.consumer": "ERROR",
    "kafka.net.selector": "ERROR",
}


def set_up_logging(settings: LogSettings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=settings.format == "json"))
    handler.addFilter(RateLimit())
    # Libraries stay at warnings: at debug, kafka-python writes out its passwords.
    logging.basicConfig(
        level=max(logging.WARNING, logging.getLevelNamesMapping()[settings.level.upper()]),
        handlers=[handler],
        force=True,
    )
    for package in ("agent", "models"):
        logging.getLogger(package).setLevel(settings.level.upper())
    for name, level in _NOISY.items():
        logging.getLogger(name).setLevel(level)
    logging.captureWarnings(True)


@dataclass
class _Allowance:
    left: float
    at: float
    held: int = 0


class RateLimit(logging.Filter):
    """A token bucket for each line of code, and `kind` if given. The next to pass says how many were held back."""

    def __init__(self) -> None:
        super().__init__()
        self._allowances: dict[tuple[str, int, str], _Allowance] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        now, burst = time.monotonic(), _BURST if record.name.startswith("agent.") else _LIBRARY_BURST
        source = (record.pathname, record.lineno, getattr(record, "kind", ""))
        allowance = self._allowances.setdefault(source, _Allowance(burst, now))
        allowance.left, allowance.at = min(allowance.left + (now - allowance.at) / _PAUSE, burst), now
        if allowance.left < 1:
            allowance.held += 1
            return False
        if allowance.held:
            record.msg, record.args = f"{record.getMessage()} (and {allowance.held} more like it)", None
        allowance.left, allowance.held = allowance.left - 1, 0
        return True


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        level, message = record.levelname.lower(), record.getMessage()
        traceback = self.formatException(record.exc_info) if record.exc_info else record.exc_text
        trace = {"traceback": traceback} if traceback else {}
        if self._as_json:
            return _ascii_json({"time": when, "level": level, "logger": record.name, "message": message} | trace)
        source = "" if record.name.startswith("agent.") else f"{record.name}: "
        lines = [
            f"{when} {level:7} {source}{message}",
            *(f"  {line}" for line in trace.get("traceback", "").splitlines()),
        ]
        return "\n".join(map(printable, lines))


def _ascii_json(fields: dict[str, str]) -> str:
    """In ASCII, so that it is one line of JSON whatever the stream's encoding."""
    encodable = {name: text.encode(errors="backslashreplace").decode() for name, text in fields.items()}
    return re.sub(r"[^ -~]", _json_escape, msgspec.json.encode(encodable).decode())


def _json_escape(character: re.Match[str]) -> str:
    code_units = character[0].encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in code_units)
