"""One worker takes over from another, which is dead or only stalled."""

import asyncio
import math

import pytest
from redis.exceptions import ConnectionError as RedisGone

from bot.queue.lanes import HELD, Batch, Lanes
from bot.slack.api import STATUS, SlackUnreachable, open_api
from bot.standin.faults import Fault
from tests.standins.bedrock import MODEL, Bedrock, answer_from_passages
from tools.lease import LeaseLost

PRICE = "How much is the curl cream?"
ANSWER = "The Define Curl Cream costs $24. It suits wavy hair. It has shea butter."


def answer(call):
    return answer_from_passages(call) if call.is_judge else ANSWER


@pytest.fixture
def lanes(redis, namespace):
    return Lanes(redis, namespace)


@pytest.fixture
def expire_leases(redis, namespace):
    async def expire():
        due = f"{namespace}:lanes:due"
        await redis.zadd(due, dict.fromkeys(await redis.zrange(due, 0, -1), 0), xx=True)

    return expire


def entries(*ids, lane="in:a"):
    batch = Batch()
    for id in ids:
        batch.append(lane, id, {})
    return batch


async def test_a_lane_has_one_worker_and_keeps_its_order(lanes):
    [lease] = await lanes.push(entries("1", "2"), claim=True)
    assert await lanes.push(entries("2", "3", "1"), claim=True) == []
    await lanes.commit(lease, 1, Batch())
    assert [entry.id for entry in lease.entries] == ["2", "3"]


async def test_a_stalled_worker_can_write_nothing_after_a_takeover(lanes, expire_leases):
    [stalled] = await lanes.push(entries("1"), claim=True)
    await expire_leases()
    [successor] = await lanes.claim("in:a")
    assert successor.attempt == 2
    with pytest.raises(LeaseLost):
        await lanes.commit(stalled, 1, entries("late", lane="out:a"))
    with pytest.raises(LeaseLost):
        await lanes.push(entries("late", lane="out:a"), claim=False, under=stalled)
    await lanes.commit(successor, 1, Batch())
    assert await lanes.busy() == 0


async def test_a_post_that_was_on_its_way_when_the_lease_ended_never_leaves(harness, lanes):
    [lease] = await lanes.push(entries("1"), claim=True)

    async def post():
        HELD.set(lease)
        async with open_api(harness.slack.bot_token, harness.slack.api_url) as api:
            await api.call_once("chat.postMessage", channel=harness.support.id, text="in time")
            asyncio.get_running_loop().call_soon(setattr, lease, "valid_until", 0)
            await api.call_once("chat.postMessage", channel=harness.support.id, text="too late")

    with pytest.raises(SlackUnreachable):
        await asyncio.create_task(post())
    assert [message.text for message in harness.slack.history(harness.support)] == ["in time"]


async def test_a_stalled_worker_tells_the_customer_nothing(harness, expire_leases, monkeypatch):
    await harness.start()
    _, card = await harness.request_refund()
    graph, stalled, resume = harness.desk.approvals, asyncio.Event(), asyncio.Event()
    drive, over = graph.drive, asyncio.Event()

    async def stall_with_news_in_hand(request_id, notifier):
        monkeypatch.setattr(graph, "drive", drive)
        refund = await harness.desk.ledger.get(request_id)
        stalled.set()
        await resume.wait()
        try:
            await notifier.tell_customer(refund, "Stale news", "See your messages")
        finally:
            over.set()

    monkeypatch.setattr(graph, "drive", stall_with_news_in_hand)
    await harness.slack.click(harness.maya, card, "Approve")
    await stalled.wait()
    monkeypatch.setattr(harness.service.bot.workers.lanes, "renew", lambda _: asyncio.sleep(0))
    await expire_leases()
    await harness.idle()
    resume.set()
    await over.wait()
    await harness.idle()
    assert "approved your refund" in harness.told(harness.jordan)
    assert "Stale" not in harness.told(harness.jordan)


@pytest.mark.parametrize("taken_over", [True, False])
async def test_a_post_that_leaves_after_its_lease_stands_once(
    harness, expire_leases, monkeypatch, taken_over
):
    await harness.start()
    api, stalled, resume = harness.service.bot.workspace.api, asyncio.Event(), asyncio.Event()
    call, workers = api.call_once, []

    async def stall_behind_the_fence(method, **arguments):
        if method != "chat.postMessage" or stalled.is_set():
            return await call(method, **arguments)
        workers.append(asyncio.current_task())
        stalled.set()
        await resume.wait()
        HELD.get().valid_until = math.inf
        sent = await call(method, **arguments)
        HELD.get().valid_until = 0
        return sent

    monkeypatch.setattr(api, "call_once", stall_behind_the_fence)
    chat = harness.chat()
    await chat.send(PRICE)
    await stalled.wait()
    if taken_over:
        monkeypatch.setattr(harness.service.bot.workers.lanes, "renew", lambda _: asyncio.sleep(0))
        await expire_leases()
        await harness.idle()
    resume.set()
    await workers[0]
    await harness.idle()
    posts = [call for call in harness.slack.calls if call.method == "chat.postMessage"]
    assert len(posts) == 1 + taken_over
    [_, reply] = harness.slack.thread(harness.support, chat.thread_ts)
    assert "$24" in reply.visible_text


@pytest.fixture
async def dying_mid_stream(harness, monkeypatch):
    """The first turn's worker dies once it has streamed, before it has saved anything."""
    async with Bedrock(answer, word_delay=0.01) as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        await harness.start(model=MODEL)
        saver, died = harness.desk.threads.saver, asyncio.Event()
        save = saver.save_conversation

        async def die(*_):
            monkeypatch.setattr(saver, "save_conversation", save)
            HELD.get().valid_until = 0
            died.set()
            raise RedisGone

        monkeypatch.setattr(saver, "save_conversation", die)
        yield died


@pytest.mark.parametrize("failures", [0, 1])
async def test_a_dead_workers_stream_is_completed_even_if_the_edit_fails_at_first(
    harness, dying_mid_stream, expire_leases, failures
):
    harness.slack.faults.append(Fault("chat.update", status=500, times=failures))
    chat = harness.chat()
    await chat.send(PRICE)
    await dying_mid_stream.wait()
    await expire_leases()
    await harness.idle()
    [reply] = chat.seen
    assert reply.streamed and not reply.streaming
    assert ANSWER in reply.visible_text and "define-curl-cream.md" in reply.visible_text
    assert not harness.slack.statuses


async def test_a_dead_workers_stream_goes_when_the_reply_moves_to_a_later_message(
    harness, dying_mid_stream, expire_leases
):
    slack, direct = harness.slack, harness.slack.dm(harness.jordan)
    first = await slack.say(harness.jordan, direct, PRICE)
    await dying_mid_stream.wait()
    slack.statuses[direct.id, first.ts] = "Searching"
    await slack.say(harness.jordan, direct, "Is it safe for color-treated hair?")
    await expire_leases()
    await harness.idle()
    [reply] = [message for message in direct.by_ts.values() if message.from_bot]
    assert "$24" in reply.visible_text and not reply.streaming
    assert not slack.statuses


async def test_a_status_that_lands_after_the_reply_is_cleared_despite_a_failure(harness):
    slack = harness.slack
    await harness.start()
    slack.faults += [
        Fault(STATUS, delay=1, when=lambda call: call.args["status"]),
        failure := Fault(STATUS, status=500, when=lambda call: not call.args["status"]),
    ]
    await harness.chat().say("Where is my order?")
    await slack.until(lambda: failure.struck)
    await slack.until(lambda: not slack.statuses)


async def test_a_status_that_lands_in_the_middle_of_a_stream_is_cleared(harness, monkeypatch):
    harness.slack.faults.append(Fault(STATUS, delay=0.7))
    async with Bedrock(answer, word_delay=0.08) as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        await harness.start(model=MODEL)
        assert ANSWER in await harness.chat().say(PRICE)
    await harness.slack.until(lambda: not harness.slack.statuses)


async def test_a_click_that_is_neither_stored_nor_answered_is_not_acknowledged(
    harness, monkeypatch
):
    async def down(*_, **__):
        raise RedisGone

    await harness.start()
    _, card = await harness.request_refund()
    monkeypatch.setattr(harness.service.bot.workers, "push", down)
    harness.slack.faults.append(Fault("response_url", status=500))
    assert not (await harness.slack.click(harness.maya, card, "Approve")).acked
