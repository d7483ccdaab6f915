"""A backlog of refunds waits its turn, and customers are served meanwhile."""

import asyncio
from dataclasses import replace

import pytest

from bot.queue import room
from bot.queue.lanes import Batch
from bot.standin.faults import Fault

BACKLOG = 40


async def wake_copies(floor):
    """Of the one open refund, all at once. Their cards are still to be posted."""
    ledger, batch = floor.desk.ledger, Batch()
    [refund] = await ledger.open()
    for number in range(BACKLOG):
        copy = replace(refund, id=f"copy{number}", order=f"B-{number}")
        await ledger.change(copy.order, lambda refunds, now, copy=copy: (copy, None))
        batch.append(f"refund:{copy.id}", copy.id, {"kind": "wake"})
    await floor.service.office.workers.push(batch)


async def is_answered(floor):
    chat = floor.chat(floor.sam)
    await chat.send("How much is the curl cream?")
    [reply] = await floor.slack.until(lambda: chat.seen)
    return "$24" in reply.visible_text


@pytest.fixture
async def slow_copies(floor, monkeypatch):
    """The ids of the copies that have begun, and the event that lets them go on."""
    await floor.start()
    begun, go_on, drive = set(), asyncio.Event(), floor.desk.refund_graph.drive

    async def slowly(refund_id, notifier):
        if refund_id.startswith("copy"):
            begun.add(refund_id)
            await go_on.wait()
        await drive(refund_id, notifier)

    monkeypatch.setattr(floor.desk.refund_graph, "drive", slowly)
    yield begun, go_on
    go_on.set()


async def test_refunds_take_turns_and_a_click_does_not_wait_for_them(floor, slow_copies):
    begun, go_on = slow_copies
    _, card = await floor.request_refund()
    await wake_copies(floor)
    await floor.slack.click(floor.maya, card, "Approve")
    await floor.slack.until(lambda: "approved your refund" in floor.told(floor.jordan))
    await floor.slack.until(lambda: len(begun) >= room.REFUNDS_AT_ONCE)
    assert len(begun) == room.REFUNDS_AT_ONCE < BACKLOG
    go_on.set()
    await floor.idle()
    assert len(floor.cards()) == BACKLOG + 1


async def test_a_replica_full_of_refunds_answers_new_and_stranded_messages(
    floor, slow_copies, monkeypatch
):
    await floor.request_refund()
    monkeypatch.setattr(room, "LANES_AT_ONCE", BACKLOG // 2)
    await wake_copies(floor)
    workers, older = floor.service.office.workers, Batch()
    for number in range(600):
        older.append(f"refund:old{number}", f"old{number}", {"kind": "wake"})
    await workers.push(older)
    assert len(await workers.lanes.stranded()) == 600
    assert await is_answered(floor)

    route = workers.route
    monkeypatch.setattr(workers, "route", lambda message, **_: route(message, at_once=False))
    assert await is_answered(floor)
    # These were never in the ledger.
    await floor.desk.redis.zrem(
        f"{floor.desk.namespace}:lanes:due", *(lane for lane, _, _ in older.entries)
    )


async def test_cards_that_slack_holds_back_keep_no_customer_waiting(floor, monkeypatch):
    await floor.start()
    await floor.request_refund()
    monkeypatch.setattr(room, "LANES_AT_ONCE", BACKLOG // 2)
    limit = Fault(
        "chat.postMessage",
        status=429,
        times=None,
        when=lambda call: call.args["channel"] == floor.managers.id,
    )
    floor.slack.faults.append(limit)
    await wake_copies(floor)

    async def all_cards_wait():
        lanes = await floor.desk.redis.zrange(f"{floor.desk.namespace}:lanes:due", 0, -1)
        return sum(lane.startswith("out:refund:") for lane in lanes) == BACKLOG

    await floor.slack.until(all_cards_wait)
    assert await is_answered(floor)
    floor.slack.faults.remove(limit)
    await floor.idle()
    assert len(floor.cards()) == BACKLOG + 1
