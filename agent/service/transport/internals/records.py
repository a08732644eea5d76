"""Kafka's record batches to records, in place of kafka-python 3.0's parser.

This takes half the time, unpacks a compressed batch a record at a time, and reads a header whose name is not UTF-8,
which brokers accept and the library would never get past. A record in gzip, lz4 or zstd that would unpack past the
limit keeps only its key and its size.
"""

import gzip
import io
from collections.abc import Callable, Iterator
from typing import Any

import lz4.frame
import zstandard
from kafka import IsolationLevel, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import decode_varint

from agent.config import limits

# Snappy is left out: it packs no more than 22 to one.
_STREAMS: dict[int, Callable[[io.BytesIO], Any]] = {
    DefaultRecordBatch.CODEC_GZIP: gzip.open,
    DefaultRecordBatch.CODEC_LZ4: lz4.frame.open,
    DefaultRecordBatch.CODEC_ZSTD: lambda packed: io.BufferedReader(
        zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    ),
}

_PIECE = 2**20  # bytes that are unpacked at a time of a record that is too large

_Headers = list[tuple[str, bytes | None]]


def unpack_records(fetched: Any, source: TopicPartition, batches: Any, *deserializers: None) -> Iterator[Any]:
    """For `PartitionRecords._unpack_records`, whose bookkeeping this keeps. Keys and values stay bytes."""
    for batch in batches:
        if fetched.check_crcs and not batch.validate_crc():
            raise CorruptRecordError(f"the batch at {source} offset {batch.base_offset} fails its checksum")
        is_current = batch.magic == 2
        if is_current:
            fetched.leader_epoch = batch.leader_epoch
        if not (is_current and _is_hidden(fetched, batch)):
            for record in _records(source, batch) if is_current else _old_records(source, batch):
                fetched.records_read += 1
                fetched.bytes_read += unpacked_size(record)
                fetched.next_fetch_offset = record.offset + 1
                yield record
        if is_current:
            fetched.next_fetch_offset = batch.next_offset  # its last records may have been compacted away
    fetched.drain()


def unpacked_size(record: ConsumerRecord) -> int:
    return record.serialized_key_size + record.serialized_value_size + record.serialized_header_size


def _is_hidden(fetched: Any, batch: Any) -> bool:
    """Whether it marks the end of a transaction, or belongs to an aborted one that is not to be read."""
    if fetched.isolation_level == IsolationLevel.READ_COMMITTED and batch.has_producer_id():
        fetched._consume_aborted_transactions_up_to(batch.last_offset)
        if fetched._contains_abort_marker(batch):
            fetched.aborted_producer_ids.discard(batch.producer_id)
        elif fetched._is_batch_aborted(batch):
            return True
    return batch.is_control_batch


def _records(source: TopicPartition, batch: Any) -> Iterator[ConsumerRecord]:
    topic, partition = source
    epoch, first_offset, first_timestamp = batch.leader_epoch, batch.base_offset, batch.first_timestamp
    timestamp_type = batch.timestamp_type
    appended_at = batch.max_timestamp if timestamp_type == batch.LOG_APPEND_TIME else None
    try:
        for buffer, at, end in _spans(batch):
            later_ms, at = decode_varint(buffer, at + 1)  # after the attributes, which are unused
            further, at = decode_varint(buffer, at)
            offset = first_offset + further
            timestamp = first_timestamp + later_ms if appended_at is None else appended_at
            key_size, at = decode_varint(buffer, at)
            key, at = (buffer[at : at + key_size], at + key_size) if key_size >= 0 else (None, at)
            if end > limits.LARGEST_RECORD_BYTES and end > len(buffer):
                value, headers, value_size, at = None, [], end - at, end
            else:
                value_size, at = decode_varint(buffer, at)
                value, at = (buffer[at : at + value_size], at + value_size) if value_size >= 0 else (None, at)
                headers = _headers(buffer, at, end)
            yield ConsumerRecord(
                topic, partition, epoch, offset, timestamp, timestamp_type,
                key, value, headers, None, key_size, value_size, end - at,
            )  # fmt: skip
    except (IndexError, ValueError) as error:
        raise CorruptRecordError(f"the batch at {source} offset {first_offset} is malformed: {error}") from None


def _headers(buffer: bytes, at: int, end: int) -> _Headers:
    """A length under 64 is one byte, which holds twice its value. Reading that in place is most of the gain."""
    count, at = decode_varint(buffer, at)
    headers: _Headers = []
    for _ in range(count):
        size, at = decode_varint(buffer, at) if buffer[at] & 0x81 else (buffer[at] >> 1, at + 1)
        if size < 0:
            raise ValueError("a header has no name")
        name = buffer[at : at + size].decode("utf-8", "replace")
        at += size
        size, at = decode_varint(buffer, at) if buffer[at] & 0x81 else (buffer[at] >> 1, at + 1)
        value, at = (buffer[at : at + size], at + size) if size >= 0 else (None, at)
        headers.append((name, value))
    if at != end:
        raise ValueError("a record is not as long as it says")
    return headers


def _spans(batch: Any) -> Iterator[tuple[bytes, int, int]]:
    """For each record, a buffer and where it lies there. A record is its length as a varint, then that many bytes."""
    if open_stream := _STREAMS.get(batch.compression_type):
        stream = open_stream(io.BytesIO(batch._buffer[batch._pos :]))
        for _ in range(batch.records_count):
            length = _read_length(stream)
            yield _read_record(stream, length), 0, length
        return
    batch._maybe_uncompress()
    buffer, end = bytes(batch._buffer), batch._pos
    for _ in range(batch.records_count):
        length, at = decode_varint(buffer, end)
        end = at + length
        if end > len(buffer):
            raise ValueError("it ends within a record")
        yield buffer, at, end


def _read_record(stream: Any, length: int) -> bytes:
    """Of one past the limit only the first piece, and the rest is passed over."""
    if length <= limits.LARGEST_RECORD_BYTES:
        return stream.read(length)
    start, left = stream.read(_PIECE), length - _PIECE
    while left > 0:
        if not (piece := stream.read(min(left, _PIECE))):
            raise ValueError("it ends within a record")
        left -= len(piece)
    return start


def _read_length(stream: Any) -> int:
    prefix = b""
    while not prefix or prefix[-1] & 0x80:
        if not (byte := stream.read(1)):
            raise ValueError("it ends before its last record")
        prefix += byte
    return decode_varint(prefix, 0)[0]


def _old_records(source: TopicPartition, batch: Any) -> Iterator[ConsumerRecord]:
    """Of the formats before Kafka 0.11, which have no headers."""
    for old in batch:
        sizes = (-1 if field is None else len(field) for field in (old.key, old.value))
        yield ConsumerRecord(
            *(*source, -1, old.offset, old.timestamp, old.timestamp_type),
            *(old.key, old.value, [], old.checksum, *sizes, -1),
        )
