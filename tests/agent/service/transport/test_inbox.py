from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from agent.service.transport.inbox import CAPACITY, Assign, HandOver, Inbox


def record(partition, offset, timestamp, size=10):
    sizes = {"serialized_key_size": 1, "serialized_value_size": size, "serialized_header_size": -1}
    return SimpleNamespace(partition=partition, offset=offset, timestamp=timestamp, **sizes)


def assigned(*partitions):
    inbox = Inbox()
    inbox.assign(frozenset(partitions))
    assert inbox.take(0) == Assign(frozenset(partitions))
    return inbox


def put(inbox, partition, records, *, more=False):
    inbox.put(partition, records, fetched=records[-1].offset + 1 if records else 0, more=more, at=0.0)


def drain(inbox):
    return [arrival.record for batch in iter(lambda: inbox.take(0), []) for arrival in batch]


@given(st.lists(st.integers(0, 2), min_size=1, max_size=60), st.randoms())
def test_records_come_out_in_the_order_sent_however_they_are_fetched(partitions, chance):
    sent = [record(partition, offset, timestamp=offset) for offset, partition in enumerate(partitions)]
    unfetched = {partition: [one for one in sent if one.partition == partition] for partition in set(partitions)}
    inbox, taken = assigned(*unfetched), []
    while unfetched:
        partition, count = chance.choice(list(unfetched)), chance.randint(1, 5)
        records = unfetched.pop(partition)
        if records[count:]:
            unfetched[partition] = records[count:]
        put(inbox, partition, records[:count], more=partition in unfetched)
        taken += drain(inbox)
    assert taken == sent


def test_a_timestamp_in_the_future_does_not_starve_its_partition():
    inbox = assigned(0, 1)
    put(inbox, 0, [record(0, 0, timestamp=10**15)])
    put(inbox, 1, [record(1, 0, timestamp=10**14)], more=True)
    assert [one.partition for one in drain(inbox)] == [0, 1]


def test_a_partition_is_full_past_its_share_until_it_is_drained():
    inbox = assigned(0, 1)
    put(inbox, 0, [record(0, offset, 0, size=CAPACITY // 8) for offset in range(5)])
    put(inbox, 1, [record(1, 0, 0)])
    assert (inbox.full(), inbox.positions()) == ({0}, {0: 0, 1: 0})
    assert len(drain(inbox)) == 6
    assert (inbox.full(), inbox.positions()) == (set(), {0: 5, 1: 1})


def test_after_a_hand_over_only_the_partitions_that_stay_yield_their_records():
    inbox = assigned(0, 1)
    put(inbox, 0, [record(0, 0, 0)])
    put(inbox, 1, [record(1, 0, 0)])
    assert HandOver(inbox.hand_over()) == inbox.take(0)
    assert drain(inbox) == []
    inbox.assign(frozenset([1]))
    assert inbox.take(0) == Assign(frozenset([1]))
    assert [one.partition for one in drain(inbox)] == [1]


def test_a_batch_is_unfinished_until_the_worker_asks_for_more():
    inbox = assigned(0, 1)
    put(inbox, 0, [record(0, offset, 0) for offset in range(3)])
    put(inbox, 1, [])
    assert len(inbox.take(0)) == 3
    assert (inbox.unfinished(), inbox.positions()) == ({0: 0, 1: 0}, {0: 3, 1: 0})
    assert inbox.take(0) == []
    assert inbox.unfinished() == {0: 3, 1: 0}
