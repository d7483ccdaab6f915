import asyncio

import pytest

READERS = {
    "string": lambda redis, key: redis.get(key),
    "hash": lambda redis, key: redis.hgetall(key),
    "list": lambda redis, key: redis.lrange(key, 0, -1),
    "set": lambda redis, key: redis.smembers(key),
    "zset": lambda redis, key: redis.zrange(key, 0, -1),
    "ReJSON-RL": lambda redis, key: redis.execute_command("JSON.GET", key),
}


async def keys_holding(shop, *words):
    """The queue's record of which ids it has seen is left out: it holds nothing else."""
    redis, found = shop.desk.redis, []
    async for key in redis.scan_iter(f"*{shop.desk.namespace}*", count=10_000):
        reader = READERS.get(await redis.type(key))
        if reader and ":seen:" not in key and ":docket" not in key:
            stored = f"{key} {await reader(redis, key)}"
            found += [key] if any(word in stored for word in words) else []
    return found


async def test_forgetting_leaves_only_the_money_facts(harness, admin, any_redis_url):
    shop = await harness.start()
    direct = shop.chat(channel=shop.slack.dm(shop.jordan))
    await direct.say("Do you sell zebra saddles?")
    await direct.say("I want to talk to a human")
    chat = shop.chat()
    await chat.say("How much is the Define Curl Cream?")
    await chat.click("👎")
    _, card = await shop.request_refund()
    await shop.slack.click(shop.maya, card, "Deny")
    await shop.submit(shop.maya, {"Reason": "It was used"})
    await shop.chat(shop.sam).say("Do you offer gift wrapping?")
    traces = (shop.jordan.id, "zebra", "greasy", direct.channel.id, chat.thread_ts)
    assert await keys_holding(shop, *traces)

    assert "from 3 conversations" in await admin.run(f"forget {shop.jordan.mention}")
    assert await keys_holding(shop, *traces) == []
    assert "zebra" not in shop.cards()[0].visible_text
    [refund] = await shop.desk.ledger.for_order("LLM-1001")
    assert (refund.status, refund.user) == ("denied", "") and refund.amount > 0
    listed = await admin.run("gaps")
    assert "1 gap," in listed and "gift wrapping" in listed
    assert "👎 0" in await admin.run("stats")
    assert "Weekly Repair Mask" not in await shop.chat().say("Where is my order LLM-1001?")


async def test_a_turn_under_way_does_not_write_them_back(shop, admin, monkeypatch):
    conversations, started, go_on = shop.desk.conversations, asyncio.Event(), asyncio.Event()
    respond = conversations.respond

    async def slowly(*arguments):
        started.set()
        await go_on.wait()
        return await respond(*arguments)

    monkeypatch.setattr(conversations, "respond", slowly)
    asked = await shop.chat().send("Do you sell zebra saddles?")
    await started.wait()
    await shop.slack.command(shop.olu, shop.support, "/deskhand", f"forget {shop.jordan.mention}")
    inbox = shop.service.bot.workers.lanes.entries_key(f"in:{shop.support.id}:{asked.ts}")
    await shop.slack.until(lambda: shop.desk.redis.lindex(inbox, 1))
    go_on.set()
    await shop.idle()
    assert await keys_holding(shop, shop.jordan.id, "zebra", asked.ts) == []


async def test_another_customers_hand_off_outlives_a_forgotten_bystander(shop, admin):
    chat = shop.chat()
    await chat.say("How much is the Define Curl Cream?")
    aside = await chat.joined_by(shop.sam).send("How long does shipping take for a zebra?")
    await shop.idle()
    await chat.say("I want to talk to a human")

    await admin.run(f"forget {shop.sam.mention}")
    assert await keys_holding(shop, shop.sam.id, "zebra") == []
    assert "zebra" not in shop.cards()[0].visible_text and "Claim" in repr(shop.cards()[0].buttons)
    assert "no record" in await admin.run(f"why {shop.slack.permalink(aside)}")
    assert "Curl Cream" in await admin.run(f"why {shop.slack.permalink(chat.seen[0])}")
    assert "1 open hand-off" in await admin.run("pending")


async def test_every_hand_off_card_is_blanked_with_what_was_copied_under_it(shop, admin):
    slack, direct = shop.slack, shop.chat(channel=shop.slack.dm(shop.jordan))
    for _ in range(2):
        await direct.say("Do you sell zebra saddles?")
        await direct.say("I want to talk to a human")
        await direct.say("This is my zebra", {"zebra.png": b"stripes"})
        await slack.say(shop.maya, shop.managers, "Let me look", shop.cards()[-1].ts)
        await shop.click(shop.maya, shop.cards()[-1], "Resolve")
    assert sum(file.owner is slack.bot for file in slack.files.values()) == 2

    await admin.run(f"forget {shop.jordan.mention}")
    await shop.idle()
    left = [message.visible_text for message in shop.managers.by_ts.values()]
    assert left == ["An admin has erased this conversation.", "Let me look"] * 2
    assert not any(file.owner is slack.bot for file in slack.files.values())
    assert await keys_holding(shop, shop.jordan.id) == []


@pytest.mark.parametrize("clicks", [[], ["Approve", "Mark as paid"]], ids=["open", "paid"])
async def test_a_reason_goes_from_every_copy_that_the_bot_posted(shop, admin, clicks):
    slack, direct = shop.slack, shop.chat(channel=shop.slack.dm(shop.jordan))
    await direct.say("I want to return order LLM-1001, jordan@example.com")
    await direct.say("It made my hair greasy", {"hair.png": b"greasy"})
    await direct.say("yes")
    [card] = shop.cards()
    for label in clicks:
        await shop.click(shop.maya, card, label)
    await admin.run("refunds")

    def copies():
        posted = [m for m in slack.messages if m.from_bot and not m.deleted]
        files = [file for file in slack.files.values() if file.owner is slack.bot]
        return [m for m in posted if "greasy" in f"{m.text} {m.blocks}"] + [
            file for file in files if b"greasy" in file.content
        ]

    assert len(copies()) == 4  # the summary, the card, the photo and the CSV file
    await admin.run(f"forget {shop.jordan.mention}")
    assert copies() == [] and shop.cards() == [card] and "$32.00" in card.visible_text
    for label in [] if clicks else ["Approve", "Mark as paid"]:
        await shop.click(shop.maya, card, label)
    assert shop.cards() == [card] and "Marked as paid" in card.visible_text
    assert await keys_holding(shop, shop.jordan.id, "greasy") == []
