"""What an earlier version stored, or another Redis held, can still be finished."""

import shutil

import pytest

from bot.standin.slack import SlackStandIn
from bot.storage.backup import restore
from bot.storage.connection import connect
from bot.storage.format import FORMAT_VERSION
from tests.desk import Chat
from tests.processes import run_command
from tests.redis_servers import redis_server
from tests.reliability.stored_data import SAVERS, STORED, load, stored_harness


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
async def test_a_stored_refund_and_conversation_can_be_finished(version, saver, tmp_path):
    folder = STORED / f"format-{version}"
    shop = shutil.copytree(folder / "shop", tmp_path / "shop")
    with redis_server(modules=saver == "redis") as server:
        async with SlackStandIn() as slack:
            harness = stored_harness(slack, shop, server.url)
            load(folder / f"{saver}.json", slack, server.url)
            try:
                await harness.start()
                assert harness.desk.threads.kind == saver
                await finish(harness)
                redis = harness.desk.redis
                assert await redis.hget("deskhand:format", "version") == str(FORMAT_VERSION)
                assert await redis.keys("*:write_keys_zset:*") == []
            finally:
                await harness.stop()


async def finish(harness):
    [card], [refund] = harness.cards(), await harness.desk.ledger.open()
    assert await harness.desk.threads.peek(f"refund-{refund.id}") == {"refund": refund.id}
    waiting = await harness.desk.threads.saver.aget_tuple(
        harness.desk.threads.config(f"refund-{refund.id}")
    )
    assert [write[1] for write in waiting.pending_writes] == ["__interrupt__"]
    await harness.click(harness.maya, card, "Approve")
    await harness.click(harness.maya, card, "Mark as paid")
    assert harness.told(harness.jordan).count("$32.00 for order ST-1001 has been paid") == 1

    thread = harness.slack.history(harness.support)[-1]
    chat = Chat(harness, harness.sam, harness.support, thread.ts)
    await chat.say("It is too long for me")
    await chat.say("yes")
    [_, second] = harness.cards()
    assert "ST-1002: $18.50" in second.visible_text


async def test_a_backup_in_format_1_is_restored_and_its_refund_paid(tmp_path):
    folder = STORED / "format-1"
    shop = shutil.copytree(folder / "shop", tmp_path / "shop")
    with redis_server() as server:
        async with SlackStandIn() as slack:
            harness = stored_harness(slack, shop, server.url)
            load(folder / "plain.json", slack, server.url)  # for the card in Slack
            async with connect(server.url) as redis:
                await redis.flushall()
                await restore(redis, "deskhand", folder / "backup.json")
                assert await redis.hget("deskhand:format", "version") == str(FORMAT_VERSION)
            try:
                await harness.start()
                [card] = harness.cards()
                await harness.click(harness.maya, card, "Approve")
                await harness.click(harness.maya, card, "Mark as paid")
                assert "$32.00 for order ST-1001 has been paid" in harness.told(harness.jordan)
            finally:
                await harness.stop()


async def test_serve_refuses_a_newer_format_and_leaves_it_alone(harness, redis, namespace):
    await redis.hset(f"{namespace}:format", "version", FORMAT_VERSION + 1)
    status, _, errors = await run_command(harness.shop, harness.settings, "serve", "--port", "0")
    [line] = errors.splitlines()
    assert status == 2 and "Upgrade Deskhand" in line
    assert await redis.keys(f"{namespace}:*") == [f"{namespace}:format"]


async def test_a_refund_moved_to_another_redis_is_approved_from_its_old_card(
    harness, modules_redis_url, tmp_path
):
    harness.own_shop(tmp_path)
    await harness.start(redis_url="")
    _, card = await harness.request_refund()
    before = harness.desk.threads.kind
    await harness.stop()

    file, moved = tmp_path / "move.json", harness.settings | {"redis_url": modules_redis_url}
    for command, settings in (("backup", harness.settings), ("restore", moved)):
        status, _, errors = await run_command(harness.shop, settings, command, file)
        assert status == 0, errors

    await harness.start(**moved)
    assert (before, harness.desk.threads.kind) == ("plain", "redis")
    await harness.click(harness.maya, card, "Approve")
    assert harness.cards() == [card] and "Approved by" in card.visible_text
    assert harness.told(harness.jordan).count("approved your refund of $32.00") == 1
