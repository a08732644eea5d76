import json
import logging

import pytest

from agent.config.settings import LogSettings
from agent.service import logs

log = logging.getLogger("agent.test")


@pytest.fixture(autouse=True)
def untouched_logging(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    loggers = [logging.getLogger(name) for name in ("", "agent", "models")]
    levels = [logger.level for logger in loggers]
    yield
    logging.captureWarnings(False)
    for logger, level in zip(loggers, levels, strict=True):
        logger.setLevel(level)


def test_a_flood_is_held_back_and_counted_and_hides_no_other_message(capsys, monkeypatch):
    logs.set_up_logging(LogSettings())
    for number in range(1001):
        monkeypatch.setattr(logs.time, "monotonic", lambda now=60.0 * (number == 1000): now)
        log.warning("bad frame %d", number)
    log.warning("something else")
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 52
    assert lines[-2].endswith("bad frame 1000 (and 950 more like it)")
    assert lines[-1].endswith("something else")


def test_a_message_stays_one_line_of_text(capsys):
    logs.set_up_logging(LogSettings())
    log.info("sensor %s", "a\nforged line \x1b[2J")
    (line,) = capsys.readouterr().err.splitlines()
    assert "\x1b" not in line


def test_json_logs_are_one_object_a_line_and_debug_does_not_open_the_libraries(capsys):
    logs.set_up_logging(LogSettings(format="json", level="debug"))
    logging.getLogger("kafka.admin.client").debug("configuration: %s", {"sasl_plain_password": "secret"})
    log.debug("sensor %r", "pump")
    (line,) = capsys.readouterr().err.splitlines()
    assert json.loads(line).items() >= {"level": "debug", "message": "sensor 'pump'"}.items()


def test_json_logs_are_ascii_whatever_a_message_holds(capsys):
    logs.set_up_logging(LogSettings(format="json"))
    log.info("%s, and a file name that is no UTF-8: %s", text := "Lüfter 泵 \U0001f527 \u2028\x9b\x7f\n", "\udce9")
    (line,) = capsys.readouterr().err.splitlines()
    assert line.isascii()
    assert json.loads(line)["message"] == f"{text}, and a file name that is no UTF-8: \\udce9"
