"""A backlog of refunds waits its turn, and customers are served meanwhile."""

import asyncio
from dataclasses import replace

import pytest

from bot.queue.lanes import Batch
from bot.queue.workers import REQUESTS_AT_ONCE
from bot.standin.faults import Fault

BACKLOG = 40


async def wake_copies(harness):
    """Of the one open refund, all at once. Their cards are still to be posted."""
    ledger, batch = harness.desk.ledger, Batch()
    [refund] = await ledger.open()
    for number in range(BACKLOG):
        copy = replace(refund, id=f"copy{number}", order=f"B-{number}")
        await ledger.change(copy.order, lambda refunds, now, copy=copy: (copy, None))
        batch.append(f"refund:{copy.id}", copy.id, {"kind": "wake"})
    await harness.service.bot.workers.push(batch)


async def is_answered(harness):
    chat = harness.chat(harness.sam)
    await chat.send("How much is the curl cream?")
    [reply] = await harness.slack.until(lambda: chat.seen)
    return "$24" in reply.visible_text


@pytest.fixture
async def slow_copies(harness, monkeypatch):
    """The ids of the copies that have begun, and the event that lets them go on."""
    await harness.start()
    begun, go_on, drive = set(), asyncio.Event(), harness.desk.approvals.drive

    async def slowly(request_id, notifier):
        if request_id.startswith("copy"):
            begun.add(request_id)
            await go_on.wait()
        await drive(request_id, notifier)

    monkeypatch.setattr(harness.desk.approvals, "drive", slowly)
    yield begun, go_on
    go_on.set()


async def test_refunds_take_turns_and_a_click_does_not_wait_for_them(harness, slow_copies):
    begun, go_on = slow_copies
    _, card = await harness.request_refund()
    await wake_copies(harness)
    await harness.slack.click(harness.maya, card, "Approve")
    await harness.slack.until(lambda: "approved your refund" in harness.told(harness.jordan))
    await harness.slack.until(lambda: len(begun) >= REQUESTS_AT_ONCE)
    assert len(begun) == REQUESTS_AT_ONCE < BACKLOG
    go_on.set()
    await harness.idle()
    assert len(harness.cards()) == BACKLOG + 1


async def test_a_replica_full_of_refunds_answers_new_and_stranded_messages(
    harness, slow_copies, monkeypatch
):
    await harness.request_refund()
    monkeypatch.setattr("bot.queue.workers.LANES_AT_ONCE", BACKLOG // 2)
    await wake_copies(harness)
    workers, older = harness.service.bot.workers, Batch()
    for number in range(600):
        older.append(f"refund:old{number}", f"old{number}", {"kind": "wake"})
    await workers.push(older)
    assert len(await workers.lanes.stranded()) == 600
    assert await is_answered(harness)

    route = workers.route
    monkeypatch.setattr(workers, "route", lambda message, **_: route(message, at_once=False))
    assert await is_answered(harness)
    # These were never in the ledger.
    await harness.desk.redis.zrem(
        f"{harness.desk.namespace}:lanes:due", *(lane for lane, _, _ in older.entries)
    )


async def test_cards_that_slack_holds_back_keep_no_customer_waiting(harness, monkeypatch):
    await harness.start()
    await harness.request_refund()
    monkeypatch.setattr("bot.queue.workers.LANES_AT_ONCE", BACKLOG // 2)
    limit = Fault(
        "chat.postMessage",
        status=429,
        times=None,
        when=lambda call: call.args["channel"] == harness.managers.id,
    )
    harness.slack.faults.append(limit)
    await wake_copies(harness)

    async def all_cards_wait():
        lanes = await harness.desk.redis.zrange(f"{harness.desk.namespace}:lanes:due", 0, -1)
        return sum(lane.startswith("out:refund:") for lane in lanes) == BACKLOG

    await harness.slack.until(all_cards_wait)
    assert await is_answered(harness)
    harness.slack.faults.remove(limit)
    await harness.idle()
    assert len(harness.cards()) == BACKLOG + 1
