"""Mends to kafka-python 3.0's unpacking of records, so that memory is bounded however well they compress.

A flat signal packs 6,000 to one. The library counts only packed bytes, and unpacks all that it has fetched at once.
"""

import gzip
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import lz4.frame
import zstandard
from kafka.consumer.fetcher import ConsumerRecord, Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import decode_varint

_append = Fetcher._append
_unpack_whole = DefaultRecordBatch.__iter__

# Snappy is left out: it packs no more than 22 to one.
_STREAMS: dict[int, Callable[[io.BytesIO], Any]] = {
    DefaultRecordBatch.CODEC_GZIP: gzip.open,
    DefaultRecordBatch.CODEC_LZ4: lz4.frame.open,
    DefaultRecordBatch.CODEC_ZSTD: lambda packed: io.BufferedReader(
        zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    ),
}


def bound_unpacking() -> None:
    Fetcher._append = _append_within_limits
    Fetcher.PartitionRecords.take = _take_within_limit
    DefaultRecordBatch.__iter__ = _unpack


def unpacked_size(record: ConsumerRecord) -> int:
    return record.serialized_key_size + record.serialized_value_size + record.serialized_header_size


def _append_within_limits(fetcher: Any, polled: dict, fetched: Any, wanted: int, update_offsets: bool) -> int:
    """Hold a poll to the limits of a fetch, in unpacked bytes. The rest stays packed until the next.

    Returns how many of the `wanted` records it has added to `polled`; claiming all of them ends the poll.
    """
    fetched.read_until = fetched.bytes_read + fetcher.config["max_partition_fetch_bytes"]
    added = _append(fetcher, polled, fetched, wanted, update_offsets)
    size = sum(unpacked_size(record) for records in polled.values() for record in records) if added else 0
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


def _unpack(batch: Any) -> Iterator[Any]:
    open_stream = _STREAMS.get(batch.compression_type)
    if open_stream is None:
        return _unpack_whole(batch)
    return _unpack_one_by_one(batch, open_stream(io.BytesIO(batch._buffer[batch._pos :])))


def _unpack_one_by_one(batch: Any, stream: Any) -> Iterator[Any]:
    """The library parses each record, from a buffer that holds that record alone."""
    for _ in range(batch.records_count):
        batch._buffer, batch._pos = _read_record(stream), 0
        yield next(batch)


def _read_record(stream: Any) -> bytes:
    """A record is its length as a varint, and then that many bytes."""
    prefix = b""
    while not prefix or prefix[-1] & 0x80:
        byte = stream.read(1)
        if not byte:
            raise CorruptRecordError("a compressed batch ends before its last record")
        prefix += byte
    length, _ = decode_varint(prefix, 0)
    return prefix + stream.read(length)
