"""The leases that keep one worker at a time on a thread."""

import pytest

from bot.queue.lanes import Batch, Lanes
from tools.lease import LeaseLost


def entries(lane, *ids):
    batch = Batch()
    for entry_id in ids:
        batch.append(lane, entry_id, {"n": entry_id})
    return batch


@pytest.fixture
def lanes(redis, namespace):
    return Lanes(redis, namespace)


async def test_entries_keep_their_order_and_an_id_is_taken_once(lanes):
    [lease] = await lanes.push(entries("in:a", "1", "2", "1"), claim=True)
    assert await lanes.push(entries("in:a", "3", "2"), claim=True) == []
    await lanes.commit(lease, 1, Batch())
    assert [entry.id for entry in lease.entries] == ["2", "3"]
    await lanes.commit(lease, 2, Batch())
    await lanes.push(entries("in:a", "1"), claim=True)
    assert await lanes.busy() == 0


async def test_a_worker_whose_lease_ran_out_writes_nothing(lanes, redis, namespace):
    [stale] = await lanes.push(entries("in:a", "1"), claim=True)
    assert await lanes.stranded() == []
    await redis.zadd(f"{namespace}:lanes:due", {"in:a": 0})
    assert await lanes.stranded() == ["in:a"]
    [fresh] = await lanes.claim("in:a")
    assert fresh.attempt == 2
    with pytest.raises(LeaseLost):
        await lanes.commit(stale, 1, entries("out:a", "reply"))
    with pytest.raises(LeaseLost):
        await lanes.peek(stale)
    [outbox] = await lanes.commit(fresh, 1, entries("out:a", "reply"))
    assert (outbox.lane, outbox.attempt) == ("out:a", 1)


async def test_a_commit_sent_twice_finishes_one_entry(lanes):
    [lease] = await lanes.push(entries("in:a", "1", "2"), claim=True)
    before = lease.entries
    await lanes.commit(lease, 1, Batch())
    lease.entries = before
    with pytest.raises(LeaseLost):
        await lanes.commit(lease, 1, Batch())
    await lanes.peek(lease)
    assert [entry.id for entry in lease.entries] == ["2"]
