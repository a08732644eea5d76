"""Writing the evidence topic, in an order that a crash at any point leaves sound."""

import logging
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from typing import Any

from kafka.errors import KafkaError
from msgspec.structs import replace

from agent.config.kafka import KafkaSettings
from agent.core.evidence.sighting import Forgotten, News
from agent.core.evidence.waveform import Waveform
from agent.service.clients import LARGEST_REQUEST, make_producer
from agent.service.evidence.choice import EMPTY, advance
from agent.service.evidence.vault import LEDGERS, Vault
from agent.state.evidence import Key, Ledger, Listed, encode_key, encode_ledger, encode_waveform
from agent.state.schema import CheckpointError

log = logging.getLogger(__name__)

PATIENCE = 15.0  # seconds; longer than a change of leaders takes

_PART_BYTES = 2**19  # with room to spare under the smallest limit that hosted brokers set
_STALE = 2.0  # seconds after which the ledgers are read on, since a sensor may have come from another agent
_OPTIONS = {"max_block_ms": 5_000, "max_request_size": LARGEST_REQUEST}


@dataclass
class _Change:
    """To one sensor's evidence. A ledger that is `EMPTY` is not stored."""

    before: Ledger
    after: Ledger
    fresh: dict[int, Waveform] = field(default_factory=dict)  # by number


class Clerk:
    """For one thread. It raises KafkaError unless the topic can be read and written, and is of no use after that."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._unreadable: set[str] = set()
        with ExitStack() as clients:
            self._vault = clients.enter_context(closing(Vault(kafka, patience=PATIENCE)))
            self._catch_up()
            self._producer = make_producer(kafka, **_OPTIONS)
            clients.callback(self._close_producer)
            _await([self._send(Key(kafka.group), None, LEDGERS)])  # deletes nothing, and shows that writing works
            self.close = clients.pop_all().close

    def file(self, news: list[News]) -> None:
        """Returns once Kafka has all that comes of it. Filing the same news again changes nothing."""
        stale = time.monotonic() > self._read_at + _STALE
        if not (stale or self._changes(news) or any(isinstance(one, Forgotten) for one in news)):
            return
        self._catch_up()
        if changes := self._changes(news):
            self._write(changes)
            self._catch_up()

    def _changes(self, news: list[News]) -> dict[str, _Change]:
        changes: dict[str, _Change] = {}
        for one in news:
            if not (change := changes.get(one.sensor) or self._unchanged(one)):
                continue
            changes[one.sensor], number = change, change.after.numbered
            if isinstance(one, Forgotten):
                change.after, change.fresh = EMPTY, {}
                continue
            change.after = advance(change.after, one)
            if one.waveform and change.after.numbered > number:
                change.fresh[number] = one.waveform
        return {sensor: change for sensor, change in changes.items() if change.after is not change.before}

    def _unchanged(self, news: News) -> _Change | None:
        """A ledger that cannot be read is left as it is, unless its sensor is forgotten."""
        try:
            ledger = self._vault.ledger(news.sensor) or EMPTY
        except CheckpointError as error:
            if isinstance(news, Forgotten):
                return _Change(replace(EMPTY), EMPTY)
            if news.sensor not in self._unreadable:
                self._unreadable.add(news.sensor)
                log.error("no waveforms are kept of sensor %r, since its ledger is of no use: %s", news.sensor, error)
            return None
        return _Change(ledger, ledger)

    def _write(self, changes: dict[str, _Change]) -> None:
        # 1. Delete what is no longer listed. After a crash, the old ledger still tells what to delete.
        _await([sent for sensor, change in changes.items() for sent in self._delete_unlisted(sensor, change)])

        # 2. The new waveforms. After a crash they get the same numbers again, so none is left over.
        sending = {
            (sensor, listed.number): self._send_waveform(sensor, listed.number, change.fresh[listed.number])
            for sensor, change in changes.items()
            for listed in _all_listed(change.after)
            if not listed.offsets
        }
        offsets = {which: _await(parts) for which, parts in sending.items()}

        # 3. The ledgers, which say where they lie.
        _await([self._send_ledger(sensor, change.after, offsets) for sensor, change in changes.items()])

    def _delete_unlisted(self, sensor: str, change: _Change) -> list[Any]:
        kept = set(_all_listed(change.after))
        return [
            self._send(Key(self._kafka.group, sensor, listed.number, part), None, listed.partition)
            for listed in _all_listed(change.before)
            if listed not in kept
            for part in range(len(listed.offsets))
        ]

    def _send_waveform(self, sensor: str, number: int, waveform: Waveform) -> list[Any]:
        value, partition = encode_waveform(waveform), self._vault.partition_for(sensor)
        return [
            self._send(Key(self._kafka.group, sensor, number, part), value[start : start + _PART_BYTES], partition)
            for part, start in enumerate(range(0, len(value), _PART_BYTES))
        ]

    def _send_ledger(self, sensor: str, ledger: Ledger, offsets: dict[tuple[str, int], tuple[int, ...]]) -> Any:
        def placed(listed: Listed) -> Listed:
            if listed.offsets:
                return listed
            return replace(listed, partition=self._vault.partition_for(sensor), offsets=offsets[sensor, listed.number])

        series = tuple(replace(one, waveforms=tuple(map(placed, one.waveforms))) for one in ledger.series)
        value = None if ledger is EMPTY else encode_ledger(replace(ledger, series=series))
        return self._send(Key(self._kafka.group, sensor), value, LEDGERS)

    def _send(self, key: Key, value: bytes | None, partition: int) -> Any:
        return self._producer.send(self._kafka.evidence_topic, value, encode_key(key), partition=partition)

    def _catch_up(self) -> None:
        self._vault.catch_up()
        self._read_at = time.monotonic()

    def _close_producer(self) -> None:
        with suppress(KafkaError):
            self._producer.close(timeout=0)


def _all_listed(ledger: Ledger) -> list[Listed]:
    return [listed for series in ledger.series for listed in series.waveforms]


def _await(sent: Iterable[Any]) -> tuple[int, ...]:
    """The records' offsets."""
    return tuple(future.get(PATIENCE).offset for future in sent)
