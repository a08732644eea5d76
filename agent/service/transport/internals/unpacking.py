"""Mends to kafka-python 3.0's unpacking of records, so that memory is bounded however well they compress.

A flat signal packs 6,000 to one. The library counts only packed bytes, and unpacks all that it has fetched at once.
"""

from itertools import islice
from typing import Any

from kafka.consumer.fetcher import ConsumerRecord, Fetcher

from agent.service.transport.internals.records import unpack_records

_append = Fetcher._append


def bound_unpacking() -> None:
    Fetcher._append = _append_within_limits
    Fetcher.PartitionRecords.take = _take_within_limit
    Fetcher.PartitionRecords._unpack_records = unpack_records


def _append_within_limits(fetcher: Any, polled: dict, fetched: Any, wanted: int, update_offsets: bool) -> int:
    """Hold a poll to the limits of a fetch, in unpacked bytes. The rest stays packed until the next.

    Returns how many of the `wanted` records it has added to `polled`; claiming all of them ends the poll.
    """
    already = fetched.bytes_read
    fetched.read_until = already + fetcher.config["max_partition_fetch_bytes"]
    earlier = fetcher.bytes_polled if polled else 0  # our own count, from the call that first added to this poll
    added = _append(fetcher, polled, fetched, wanted, update_offsets)
    fetcher.bytes_polled = size = earlier + fetched.bytes_read - already
    has_more = bool(fetched)
    return wanted if has_more or size > fetcher.config["fetch_max_bytes"] else added


def _take_within_limit(fetched: Any, wanted: int) -> list[ConsumerRecord]:
    fetched._maybe_raise_next_inline_exception()
    records = []
    try:
        for record in islice(fetched.record_iterator, wanted):
            records.append(record)
            if fetched.bytes_read > fetched.read_until:
                break
    except Exception as error:
        if not records:
            raise
        fetched._next_inline_exception = error  # as the library does: the good records come first
    return records
