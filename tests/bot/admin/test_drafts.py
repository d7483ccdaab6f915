"""Draft mode: staff see each answer before the customer does."""

import asyncio

import pytest
from redis.exceptions import ConnectionError as RedisConnectionError

from bot.storage.backup import backup, restore
from tests.standins.bedrock import MODEL

PRICE = "How much is the curl cream?"
UNKNOWN = "Who founded the company?"


@pytest.fixture
async def drafting(shop, admin):
    assert "Draft mode" in await admin.run("mode draft")
    return shop


async def edit(harness, card, words, user=None):
    user = user or harness.maya
    await harness.click(user, card, "Edit")
    await harness.slack.until(lambda: harness.slack.modal(user))
    await harness.submit(user, {"reply": words})


async def test_only_an_admin_sets_the_mode_and_it_outlasts_a_restart(shop, admin):
    assert "Only Deskhand's admins" in await admin.run("mode draft", shop.maya)
    assert "nothing was changed" in await admin.run("mode drafty")
    assert "Live mode" in await admin.run("mode")
    await admin.run("mode draft")
    await shop.restart()
    assert "Draft mode" in await admin.run("status")
    assert "$24" not in await shop.chat().say(PRICE)
    assert "still wait" in await admin.run("mode live")
    assert "$24" in await shop.chat().say(PRICE)


async def test_an_answer_waits_for_send_and_goes_out_once_as_shown(drafting, admin):
    chat = drafting.chat()
    assert await chat.say(PRICE) == "Thanks. The team has your question, and will reply here."
    assert chat.buttons == []
    [card] = drafting.cards()
    shown, send = card.visible_text, card.buttons[0]
    assert PRICE in shown and "$24" in shown and PRICE in await admin.run("pending")
    await asyncio.gather(*(drafting.slack.click(u, card, send) for u in [drafting.maya] * 2))
    await drafting.click(drafting.noor, card, send)
    _, answer = chat.seen
    assert "$24" in answer.visible_text and "Sent unchanged" in card.visible_text
    assert all(b.label in shown for b in answer.buttons if b.label not in "👍👎")
    assert PRICE not in await admin.run("pending")


async def test_a_draft_counts_among_the_commonest_subjects(drafting, admin):
    await drafting.chat().say(PRICE)
    assert "• Define Curl Cream: 1" in await admin.run("stats")


async def test_an_edit_goes_out_in_its_place_and_can_become_an_faq(harness, admin, tmp_path):
    harness.own_shop(tmp_path)
    harness.managers.members.add(harness.olu.id)
    await harness.start()
    await admin.run("mode draft")
    chat = harness.chat()
    await chat.say(UNKNOWN)
    [card] = harness.cards()
    await edit(harness, card, "Luna Marsh founded it in 2019.")
    assert "Luna Marsh" in chat.seen[-1].visible_text and "don't know" not in chat.public
    await admin.click("Save as an FAQ", card)
    assert (await admin.form())["question"] == UNKNOWN
    await admin.submit()
    await admin.run("mode live")
    assert "Luna Marsh" in await harness.chat(harness.sam).say(UNKNOWN)


async def test_an_edit_survives_a_failed_commit_and_is_sent_once(drafting, monkeypatch):
    chat, workers = drafting.chat(), drafting.service.bot.workers
    await chat.say(PRICE)
    commit, failures = workers.commit, [RedisConnectionError()]

    async def failing_once(lease, *rest):
        if lease.entries[0].payload.get("kind") == "send_draft" and failures:
            raise failures.pop()
        return await commit(lease, *rest)

    monkeypatch.setattr(workers, "commit", failing_once)
    await edit(drafting, drafting.cards()[0], "It is $20 this week.")
    assert not failures and ["$20" in m.visible_text for m in chat.seen] == [False, True]


async def test_a_late_edit_sends_nothing_and_gives_its_words_back(drafting):
    chat = drafting.chat()
    await chat.say(PRICE)
    [card] = drafting.cards()
    await drafting.click(drafting.noor, card, "Edit")
    await drafting.slack.until(lambda: drafting.slack.modal(drafting.noor))
    await drafting.click(drafting.maya, card, "Send")
    await drafting.submit(drafting.noor, {"reply": "Twenty-four dollars."})
    assert "Twenty-four" in drafting.told(drafting.noor) and "Twenty-four" not in chat.public


async def test_a_customer_cannot_settle_a_draft(drafting):
    drafting.managers.members.add(drafting.sam.id)
    await drafting.restart(managers=drafting.maya.id)
    chat = drafting.chat()
    await chat.say(PRICE)
    for label in ("Send", "Edit", "Discard"):
        await drafting.click(drafting.sam, drafting.cards()[0], label)
    assert len(chat.seen) == 1 and len(drafting.cards()[0].buttons) == 3


async def test_discard_leaves_a_hand_off_and_stats_give_the_share(drafting, admin):
    chats = [drafting.chat() for _ in range(5)]
    for chat in chats:
        await chat.say(PRICE)
    cards = drafting.cards()
    await drafting.click(drafting.maya, cards[0], "Send")
    await edit(drafting, cards[1], chats[0].seen[-1].text)
    await edit(drafting, cards[2], "It is $20 this week.")
    await drafting.click(drafting.maya, cards[3], "Discard")
    assert "$24" not in chats[3].public and "still owed a reply" in drafting.cards()[5].visible_text
    stats = await admin.run("stats")
    assert "50% sent unchanged (2 of 4), 1 edited, 1 discarded" in stats
    for result in ("no word back*\n2 ", "Handed over*\n2 ", "Failed*\n1 "):
        assert result in stats


async def test_a_sent_offer_can_be_taken_but_an_unsent_one_cannot(drafting):
    unsent, sent = drafting.chat(), drafting.chat(drafting.sam)
    await unsent.say(UNKNOWN)
    await sent.say(UNKNOWN)
    await drafting.click(drafting.maya, drafting.cards()[1], "Send")
    assert "passed this to the team" not in await unsent.say("yes")
    assert "passed this to the team" in await sent.say("yes")


async def test_returns_greetings_and_emergencies_do_not_wait(drafting):
    _, card = await drafting.request_refund()
    assert "Approve" in [button.label for button in card.buttons]
    chat = drafting.chat()
    assert "Hi!" in await chat.say("hello") and chat.buttons == []
    reply = await chat.say("The spray burned my face. How much is the curl cream?")
    assert "emergency number" in reply and "$24" not in reply


async def test_a_draft_is_not_streamed_and_enters_the_history_only_as_sent(harness, admin, bedrock):
    await harness.start(model=MODEL)
    await admin.run("mode draft")
    bedrock.queue("The Define Curl Cream costs $24.")
    chat = harness.chat()
    await chat.say(PRICE)

    async def history():
        await chat.say("How long does shipping take?")
        return str([c for c in bedrock.calls if not c.is_judge][-1].body["messages"][:-1])

    assert "$24" not in await history()
    await edit(harness, harness.cards()[0], "It is $20 this week.")
    for _ in range(2):
        said = await history()
        assert said.count("$20") == 1 and "$24" not in said
    assert not harness.slack.calls_to("chat.startStream")


async def test_a_draft_about_an_order_is_sent_to_its_owner_alone(harness, admin, bedrock):
    await harness.start(model=MODEL)
    await admin.run("mode draft")
    bedrock.script = lambda call: "1 OK" if call.is_judge else "Order LLM-1001 has been delivered."
    chat = harness.chat()
    await chat.say("Has order LLM-1001 come? jordan@example.com")
    assert not any("delivered" in message.visible_text for message in chat.seen)
    await harness.click(harness.maya, harness.cards()[0], "Send")
    assert "delivered" in harness.told(harness.jordan) and "delivered" not in chat.public
    assert "direct message" in chat.public


async def test_a_waiting_draft_is_chased(harness, admin):
    await harness.start(remind_after_minutes=0.005)
    await admin.run("mode draft")
    await harness.chat().say(PRICE)
    [reminder] = await harness.slack.until(
        lambda: harness.slack.thread(harness.managers, harness.cards()[0].ts)[1:]
    )
    assert "still waiting for this answer" in reminder.visible_text


async def test_resolving_their_hand_off_discards_what_still_waits(drafting):
    chat = drafting.chat()
    await chat.say(PRICE)
    await chat.joined_by(drafting.maya).say("It's $24!")
    draft, handoff = drafting.cards()
    await drafting.click(drafting.maya, handoff, "Resolve")
    assert "Discarded" in draft.visible_text and not draft.buttons


async def test_forget_erases_drafts_and_both_hand_offs(drafting, admin):
    chat = drafting.chat()
    for _ in range(2):
        await chat.say("Is the curl cream good for zebra manes?")
        await chat.say("My zebra is furious and so am I, you are a disgrace")
        await chat.say("zebra zebra")
        card = next(c for c in drafting.cards() if "Resolve" in [b.label for b in c.buttons])
        await drafting.click(drafting.maya, card, "Resolve")
    other = drafting.chat(drafting.sam)
    await other.say(PRICE)
    await other.joined_by(drafting.jordan).say("How much is the curl cream for a zebra?")
    await chat.say("How much is the curl cream, for my zebra?")
    await admin.run(f"forget {drafting.jordan.mention}")
    left = [m.visible_text for m in drafting.slack.messages if m.from_bot and not m.deleted]
    assert not [text for text in left if "zebra" in text]
    redis, bot = drafting.desk.redis, drafting.service.bot
    assert not [
        k async for k in redis.scan_iter(bot.key("talk", "*")) if "zebra" in await redis.get(k)
    ]
    assert "1 open draft" in await admin.run("pending")


async def test_a_restored_shop_is_still_in_draft_mode(drafting, tmp_path):
    desk = drafting.desk
    await backup(desk.redis, desk.namespace, tmp_path / "backup.json")
    await restore(desk.redis, f"{desk.namespace}-new", tmp_path / "backup.json")
    await drafting.restart(namespace=f"{desk.namespace}-new")
    assert "The team has your question" in await drafting.chat().say(PRICE)
