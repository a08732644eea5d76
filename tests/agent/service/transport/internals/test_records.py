import tracemalloc
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka import IsolationLevel, TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder
from kafka.record.memory_records import MemoryRecords, MemoryRecordsBuilder

from agent.core.frames.decode import Decoder
from agent.service.transport.internals.patches import apply_patches
from agent.service.worker.gate import Gate

FIELD = st.none() | st.binary(max_size=200)
RECORDS = st.tuples(st.integers(0, 2**42), FIELD, FIELD, st.lists(st.tuples(st.text(max_size=80), FIELD), max_size=3))


def batch_of(records, *, magic=2, codec=0):
    builder = MemoryRecordsBuilder(magic, codec, batch_size=2**20)
    for timestamp, key, value, headers in records:
        builder.append(timestamp, key, value, headers if magic == 2 else [])
    builder.close()
    return bytes(builder.buffer())


def unpacked(batch, **options):
    apply_patches()
    fetched = Fetcher.PartitionRecords(0, TopicPartition("frames", 0), MemoryRecords(batch), **options)
    return [(one.offset, one.timestamp, one.key, one.value, one.headers) for one in fetched.record_iterator]


@given(st.lists(RECORDS, min_size=1, max_size=5), st.sampled_from([(1, 0), (2, 0), (2, 1), (2, 2), (2, 3), (2, 4)]))
def test_records_are_those_that_the_library_reads(records, kind):
    batch = batch_of(records, magic=kind[0], codec=kind[1])
    theirs = [record for one in MemoryRecords(batch) for record in one]
    assert unpacked(batch) == [(one.offset, one.timestamp, one.key, one.value, one.headers) for one in theirs]


@pytest.mark.parametrize("check_crcs", [True, False])
def test_a_damaged_batch_is_refused(check_crcs):
    batch = batch_of([(0, b"key", b"value", [("name", b"text")])]).replace(b"\x0avalue", b"\x7avalue")
    with pytest.raises(CorruptRecordError):
        unpacked(batch, check_crcs=check_crcs)


@pytest.mark.parametrize("codec", [1, 3, 4])
@pytest.mark.parametrize("part", ["key", "value", "header"])
def test_a_record_that_unpacks_past_the_limit_is_rejected_without_being_held(codec, part):
    huge = bytes(40 * 2**20)
    fields = {"key": b"flat", "value": b"", "header": b""} | {part: huge}
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, batch_size=2**30)
    builder.append(0, 0, fields["key"], fields["value"], [("name", fields["header"])])
    builder.append(1, 0, b"next", b"whole", [])
    batch, gate = bytes(builder.build()), Gate(Decoder([]), lambda sensor: 60)
    apply_patches()
    tracemalloc.start()
    first, second = Fetcher.PartitionRecords(0, TopicPartition("frames", 0), MemoryRecords(batch)).record_iterator
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < len(huge) / 4
    assert (second.offset, second.value) == (1, b"whole")
    assert gate.decode(first) is None
    assert [reject.reason for reject in gate.take_rejects()] == ["too_large"]
    assert list(gate.refusals.current()) == ["" if part == "key" else "flat"]


def in_transaction(offset, key, value, *, ends=False):
    builder = DefaultRecordBatchBuilder(2, 0, True, producer_id=7, producer_epoch=0, base_sequence=0, batch_size=999)
    builder.append(0, 0, key, value, [])
    batch = builder.build()
    batch[:8] = offset.to_bytes(8)
    batch[DefaultRecordBatch.ATTRIBUTES_OFFSET + 1] |= DefaultRecordBatch.CONTROL_MASK * ends
    return bytes(batch)


@pytest.mark.parametrize(
    ("level", "values"),
    [(IsolationLevel.READ_UNCOMMITTED, [b"aborted", b"committed"]), (IsolationLevel.READ_COMMITTED, [b"committed"])],
)
def test_the_ends_of_transactions_are_hidden_and_aborted_ones_if_asked(level, values):
    abort, commit = b"\0\0\0\0", b"\0\0\0\1"
    batches = [
        in_transaction(0, None, b"aborted"),
        in_transaction(1, abort, b"", ends=True),
        in_transaction(2, None, b"committed"),
        in_transaction(3, commit, b"", ends=True),
    ]
    aborted = [SimpleNamespace(producer_id=7, first_offset=0)]
    read = unpacked(b"".join(batches), check_crcs=False, isolation_level=level, aborted_transactions=aborted)
    assert [value for _, _, _, value, _ in read] == values
