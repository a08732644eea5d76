"""A sensor's saved waveforms for a page, whichever agent kept them."""

import logging
import threading
import time
from functools import lru_cache

from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.core.evidence.waveform import Moment, Waveform
from agent.service.clients import BrokerError
from agent.service.evidence.vault import Vault
from agent.state.evidence import Kind, Ledger, Listed
from agent.state.schema import CheckpointError

log = logging.getLogger(__name__)

_PATIENCE = 3.0  # seconds
_FRESH = 1.0  # seconds for which the ledgers are not read on
_RESPITE = 30.0  # and for which a topic that has failed is left alone
_REMEMBERED = 16  # waveforms


class Viewer:
    """For any thread. It connects when it is first asked, and has nothing to show while the topic cannot be read."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._lock = threading.Lock()
        self._vault: Vault | None = None
        self._read_at = self._retry_at = 0.0
        self._load = lru_cache(_REMEMBERED)(self._fetch)

    def saved(self, sensor: str) -> dict[Moment, Waveform]:
        """The first waveform of its latest alarm, and of its latest healthy time."""
        if not self._lock.acquire(timeout=_PATIENCE):
            return {}
        try:
            return self._saved(sensor) if time.monotonic() > self._retry_at else {}
        except (BrokerError, KafkaError) as error:
            log.debug("cannot read %s: %s", self._kafka.evidence_topic, error)
            self._retry_at = time.monotonic() + _RESPITE
            return {}
        except CheckpointError:  # the keeper reports it
            return {}
        finally:
            self._lock.release()

    def close(self) -> None:
        if self._vault and self._lock.acquire(blocking=False):  # else it is busy, and ends with the process
            self._vault.close()

    def _saved(self, sensor: str) -> dict[Moment, Waveform]:
        self._vault = self._vault or Vault(self._kafka, patience=_PATIENCE)
        if time.monotonic() > self._read_at + _FRESH:
            self._vault.catch_up()
            self._read_at = time.monotonic()
        ledger = self._vault.ledger(sensor)
        loaded = {kind: self._load(sensor, listed) for kind, listed in _firsts(ledger).items()} if ledger else {}
        return {kind: waveform for kind, waveform in loaded.items() if waveform}

    def _fetch(self, sensor: str, listed: Listed) -> Waveform | None:
        assert self._vault
        return self._vault.load(sensor, listed)


def _firsts(ledger: Ledger) -> dict[Kind, Listed]:
    return {series.kind: series.waveforms[0] for series in ledger.series if series.waveforms}
