"""The asset list: a row for each sensor of a plant, with the keys of `[[sensors]]`."""

import logging
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from agent.config.fields import parse_rpm_range
from agent.config.sensors import SensorConfig, config_for
from agent.config.settings import Settings, explain, load_settings
from agent.recordings.sheet import RANGES, Cells, Form, Sheet, as_name, means_nothing, read_sheet
from models.errors import UserError
from models.file import load_model

log = logging.getLogger(__name__)

_KEYS = tuple(key for key in SensorConfig.model_fields if key not in ("match", "keys"))
_TOTAL = re.compile(r"(grand )?\w+:?", re.IGNORECASE)  # more words than that make a sensor's id
_FORM = Form("an asset list", ("sensor", *_KEYS), "sensors")


def load_plant(path: Path | None) -> Settings:
    """The settings, along with the asset list that they name. Its path starts from the configuration's folder."""
    settings = load_settings(path)
    if settings.assets:
        folder = path.parent if path else Path()
        settings.listed.update(read_assets(folder / settings.assets, settings.sensors, settings.worker.max_sensors))
    return settings


def read_assets(path: Path, configs: Sequence[SensorConfig], most: int) -> dict[str, SensorConfig]:
    """Each listed sensor's configuration. The `[[sensors]]` entry that fits its id fills in the blanks."""
    sheet = read_sheet(path, _FORM)
    rows = sheet.without_totals(lambda cells: bool(_TOTAL.fullmatch(cells["sensor"])))
    if len(rows) > most:
        raise UserError(f"{path} lists {len(rows):,} sensors, and worker.max_sensors is {most:,}")
    if sheet.other_columns:
        log.warning("%s: these columns are not read: %s", path, ", ".join(map(repr, sheet.other_columns)))
    listed: dict[str, SensorConfig] = {}
    lines: dict[str, int] = {}
    for line, cells in rows.items():
        try:
            if not (sensor := cells.get("sensor")):
                raise UserError("it has no sensor")
            if "*" in sensor:
                raise UserError(f"{sensor!r:.80} is a pattern, which belongs in [[sensors]]: list exact ids")
            if sensor in lines:
                raise UserError(f"sensor {sensor!r:.80} is also on line {lines[sensor]}")
            listed[sensor], lines[sensor] = _configure(config_for(configs, sensor), cells, sheet), line
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
    return listed


def _configure(entry: SensorConfig, cells: Cells, sheet: Sheet) -> SensorConfig:
    given = {key: _parse(key, text, sheet) for key, text in cells.items() if key in _KEYS and not means_nothing(text)}
    try:
        return SensorConfig.model_validate(entry.model_dump(exclude_unset=True) | given)
    except ValidationError as error:
        raise UserError("; ".join(map(explain, error.errors()))) from None


def _parse(key: str, text: str, sheet: Sheet) -> object:
    if key == "rpm" and parse_rpm_range(text):
        return text
    if key == "rpm" and re.fullmatch(r"\d\.\d{3}", text) and sheet.decimal == ".":
        raise UserError(f"rpm {text!r} may have a mark for thousands: write it without one")
    if key == "learn" and text[-1:].isdigit():
        raise UserError(f"learn {text!r:.40} needs a unit, as in 24h")
    if key == "model":
        _check_model(text)
    if key in RANGES:
        return sheet.number(key, text)
    if key == "axes":
        return re.split(r"\s*[,;]\s*|\s+", text)
    if key == "iso_class":
        return re.sub(r"[\s_,-]+", "-", text.casefold())
    if key == "dtype":
        return text.casefold()
    return as_name(text)


@cache
def _check_model(name: str) -> None:
    try:
        load_model(name)
    except UserError as error:
        raise UserError(f"{error}. The column `model` names a network: rename it if it means the equipment's") from None
