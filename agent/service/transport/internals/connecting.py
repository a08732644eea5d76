"""Why a new client could not connect."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any

from kafka.errors import KafkaError, KafkaTimeoutError
from kafka.net.compat import KafkaNetClient


@contextmanager
def connecting() -> Iterator[Callable[..., KafkaNetClient]]:
    """A client that cannot connect only times out: it leaves the cause in its log, and its thread running."""
    made, logged = [], BufferingHandler(capacity=10_000)
    logged.setLevel(logging.WARNING)

    def make(**config: Any) -> KafkaNetClient:
        made.append(KafkaNetClient(**config))
        return made[-1]

    (connections := logging.getLogger("kafka.net.manager")).addHandler(logged)
    try:
        yield make
    except KafkaError as error:
        for network in made:
            network.close()
        seen = (cause for record in logged.buffer for cause in record.args or () if isinstance(cause, Exception))
        causes = dict.fromkeys(str(cause) for cause in seen if not isinstance(cause, KafkaTimeoutError))
        if isinstance(error, KafkaTimeoutError) and causes:
            raise KafkaError("; ".join(causes)) from None
        raise
    finally:
        connections.removeHandler(logged)
