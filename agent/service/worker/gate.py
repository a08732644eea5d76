"""Records to frames, or to the reasons for which they are turned away."""

import logging
from collections.abc import Callable

from kafka.consumer.fetcher import ConsumerRecord

from agent.core.frames.decode import Decoder
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import Rejected
from agent.service.operator.commands import is_command
from agent.service.transport.frames import frame_of
from agent.service.transport.outbox import Reject
from agent.service.worker.refusals import Refusals, sender_of

log = logging.getLogger(__name__)

_LONGEST_MESSAGE = 500  # it may quote the frame


class Gate:
    """`patience_for` gives the seconds without a frame after which a sensor is silent, and no longer refused."""

    def __init__(self, decoder: Decoder, patience_for: Callable[[str], float]) -> None:
        self._decoder, self._patience_for = decoder, patience_for
        self._rejects: list[Reject] = []
        self.refusals = Refusals()

    def decode(self, record: ConsumerRecord) -> Frame | None:
        """None for a command, and for a record that it has rejected."""
        if is_command(record):
            return None
        try:
            return frame_of(record, self._decoder)
        except Rejected as error:
            self.reject(record, error.reason, str(error))
        except Exception as error:
            log.exception("the decoder raised")
            self.reject(record, "internal_error", repr(error))
        return None

    def reject(self, record: ConsumerRecord, reason: str, message: str) -> None:
        why, name = message[:_LONGEST_MESSAGE], sender_of(record, self._decoder)
        self._rejects.append(Reject(record, reason, why))
        self.refusals.note(name, why, partition=record.partition, lasts=self._patience_for(name))

    def take_rejects(self) -> list[Reject]:
        rejects, self._rejects = self._rejects, []
        return rejects
