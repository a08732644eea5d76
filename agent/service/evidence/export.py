"""Saved waveforms into a folder, with a manifest that the operator's answers have labelled."""

from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path

from kafka.errors import UnknownTopicOrPartitionError

from agent.config.settings import Settings
from agent.core.evidence.waveform import Waveform
from agent.recordings.archive import Archive
from agent.service.clients import broker_errors
from agent.service.evidence.vault import Vault
from agent.service.operator.recorder import Saved, check_written
from agent.service.operator.search import matcher
from agent.service.transport.topics import how_to_provide
from agent.state.evidence import Series
from agent.state.schema import CheckpointError
from models.errors import UserError

_PATIENCE = 30.0  # seconds


def record_evidence(settings: Settings, patterns: list[str], folder: Path, *, start: float, end: float) -> Saved:
    """Those that overlap the range, of the sensors whose id or machine fits a pattern."""
    kafka, fits = settings.kafka, matcher(patterns)
    archive, saved = Archive(folder), Saved(unmatched=set(patterns))
    try:
        with broker_errors(kafka), closing(Vault(kafka, patience=_PATIENCE)) as vault:
            for sensor in takewhile(lambda _: not archive.failure, _sensors(vault, settings)):
                machine = settings.config_for(sensor).machine
                fitting = {*fits(sensor), machine}.intersection(patterns)
                for series, waveform in _waveforms(vault, sensor, saved) if fitting else ():
                    if waveform.time < end and waveform.time + waveform.seconds > start:
                        _add(archive, settings, sensor, series, waveform)
                        saved.unmatched -= fitting
    finally:
        saved.entries = archive.close()
        saved.seconds = archive.seconds
    check_written(archive, saved)
    return saved


def _sensors(vault: Vault, settings: Settings) -> list[str]:
    try:
        vault.catch_up()
    except UnknownTopicOrPartitionError:
        topic = settings.kafka.evidence_topic
        remedy = how_to_provide(settings.kafka, topic)
        raise UserError(f"{topic} is not there, or may not be read. {remedy}") from None
    return sorted(vault.sensors())


def _waveforms(vault: Vault, sensor: str, saved: Saved) -> Iterator[tuple[Series, Waveform]]:
    """What cannot be had is counted in `saved`."""
    try:
        ledger = vault.ledger(sensor)
    except CheckpointError as error:
        saved.skipped[f"a sensor's whole list, since {error}"] += 1
        return
    for series in ledger.series if ledger else ():
        for listed in series.waveforms:
            try:
                waveform = vault.load(sensor, listed)
            except CheckpointError as error:
                saved.skipped[str(error)] += 1
                continue
            if waveform:
                yield series, waveform
            else:
                saved.skipped["Kafka no longer has them"] += 1


def _add(archive: Archive, settings: Settings, sensor: str, series: Series, waveform: Waveform) -> None:
    config = settings.config_for(sensor)
    # An axis that did not hear the damage would teach that a sound signal is a fault.
    labelled = set(waveform.axes).intersection(series.axes if series.found else waveform.axes)
    archive.add_waveform(
        sensor,
        waveform,
        labelled=labelled,
        label=series.label if labelled else None,
        specimen=f"{sensor} #{series.repairs + 1}",
        bearing=config.bearing,
        machine=config.machine,
        note=_note(series, waveform),
    )


def _note(series: Series, waveform: Waveform) -> str:
    if series.kind == "healthy":
        return "Healthy time."
    verdict = waveform.verdict
    answer = (series.answer or "unanswered").capitalize()
    told = f"{answer}: {series.note}" if series.note else f"{answer}."
    return f"Alarm, {verdict.severity or 'over'}. {verdict.reason} {told}"
