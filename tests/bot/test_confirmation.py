"""What reaches a manager is what the customer saw and agreed to, however they put it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from agent import turn
from agent.context import Caller, Incoming
from agent.returns import choosing, proposals
from bot.commands.rehearsal import NoDisplay

EMAIL = "ana@correo.es"
POLICY = """---
returns: {window_days: 14, final_sale: [sourdough starter]}
---
You may return cookware within 14 days. Sourdough starter cannot be returned.
"""
ORDERS = [
    ("#1042", "delivered", [("Skillet", 1, 59), ("Mug", 4, 12), ("Sourdough Starter", 1, 9)]),
    ("#1043", "delivered", [("Bread Knife", 1, 35)]),
    ("#1044", "unfulfilled", [("Whisk", 2, 8), ("Apron", 1, 20)]),
]


@pytest.fixture(scope="module")
def sample_shop(tmp_path_factory):
    """A kitchen shop in place of the usual one."""
    shop = tmp_path_factory.mktemp("kitchen")
    orders = [
        {
            "number": number,
            "name": "Ana Ruiz",
            "email": EMAIL,
            "postcode": "28010",
            "placed_at": str(datetime.now(UTC).date() - timedelta(3)),
            "status": status,
            "currency": "EUR",
            "items": [{"name": n, "quantity": q, "price": str(p)} for n, q, p in items],
        }
        for number, status, items in ORDERS
    ]
    for name, text in {
        "docs/returns-policy.md": POLICY,
        "docs/mug.md": "# Mug\nThe Mug holds 350 ml and is dishwasher safe.",
        "orders/orders.json": json.dumps(orders),
    }.items():
        (shop / name).parent.mkdir(exist_ok=True)
        (shop / name).write_text(text)
    return shop


async def filed(shop):
    refunds = await shop.desk.requests.of_user(shop.jordan.id)
    return [{line.name: line.quantity for line in refund.lines} for refund in refunds]


async def at_the_summary(chat):
    await chat.say(f"return #1043, {EMAIL}")
    assert "Please confirm" in await chat.click("Not right for me")
    return chat


async def test_doubt_or_thanks_sends_nothing(shop):
    chat = await at_the_summary(shop.chat())
    for words in ("ok let me think about it", "ok thanks", "no wait"):
        assert "confirm" in await chat.say(words)
    assert "Nothing was requested" in await chat.say("no")
    assert await filed(shop) == []


async def test_a_yes_typed_before_the_summary_confirms_nothing(shop):
    caller, respond = Caller(shop.jordan.id, confidential=True), shop.desk.conversations.respond
    await respond("thread", caller, [Incoming("1", f"return #1043, {EMAIL}")], NoDisplay())
    together = [Incoming("2", "it's too heavy"), Incoming("3", "yes")]
    response = await respond("thread", caller, together, NoDisplay())
    assert "€35.00" in response.outcome["text"]
    assert await filed(shop) == []


async def test_a_yes_to_the_offer_of_a_person_sends_no_request(shop):
    chat = await at_the_summary(shop.chat())
    await chat.say("I want to talk to a person")
    await chat.say("yes")
    assert await filed(shop) == []


async def test_the_items_can_be_changed_until_the_request_is_sent(shop):
    chat = shop.chat()
    await chat.say(f"return #1042, {EMAIL}")
    everything = await chat.click("Everything")
    assert "€107.00" in everything and "Left out" in everything
    await chat.click("Changed my mind")
    assert "Total: €107.00" in await chat.say("I'll keep the mugs")
    await chat.click("Choose other items")
    assert "Total: €59.00" in await chat.say("the skilet")
    await chat.click("Add another item")
    await chat.click("Mug")
    assert "Total: €95.00" in await chat.say("3")
    await chat.say("yes")
    assert await filed(shop) == [{"Skillet": 1, "Mug": 3}]


async def test_a_reason_that_changes_the_sum_is_in_the_summary(shop):
    chat = shop.chat()
    await chat.say(f"return #1042, {EMAIL}")
    await chat.click("Everything")
    assert "arrived damaged?" in await chat.click("It arrived damaged")
    assert "Total: €116.00" in await chat.click("Everything")
    assert await filed(shop) == []
    await chat.say("yes")
    assert await filed(shop) == [{"Skillet": 1, "Mug": 4, "Sourdough Starter": 1}]


async def test_an_old_yes_is_asked_for_again(shop, monkeypatch):
    chat = await at_the_summary(shop.chat(channel=shop.slack.dm(shop.jordan)))
    monkeypatch.setattr(proposals, "SUMMARY_SECONDS", 0)
    assert "Please confirm" in await chat.say("yes")
    assert await filed(shop) == []


async def test_a_yes_to_part_of_a_cancellation_cancels_nothing(shop):
    chat = shop.chat()
    await chat.say(f"where is 1044? {EMAIL}")
    await chat.say("can you cancel")
    await chat.click("Ordered by mistake")
    assert "Please confirm" in await chat.say("yes just the whisks")
    assert await filed(shop) == []


async def test_another_order_replaces_an_unsent_request_and_says_so(shop):
    chat = await at_the_summary(shop.chat())
    reply = await chat.say("oops, I meant to return order 1042")
    assert "dropped the unsent request for order #1043" in reply and "from order #1042" in reply
    assert "final sale" in await chat.say("the skillet and the starter")
    await chat.click("Choose other items")
    await chat.say("the skillet")
    await chat.click("Changed my mind")
    assert "hasn't shipped" in await chat.say("where is order 1044?")
    await chat.say("yes")
    assert await filed(shop) == [{"Skillet": 1}]


async def test_a_request_takes_photos_and_survives_loose_words(shop):
    chat, card = await shop.request_refund("#1043", EMAIL)
    assert "added that" in await chat.say("", files={"a.png": b"blunt"})
    for words in ("never mind", "don't cancel my refund please"):
        await chat.say(words)
    assert card.buttons
    assert "items from order #1042" in await chat.say("thanks, and I want to return 1042 too")


async def test_a_name_and_postcode_may_come_apart_and_without_capitals(shop):
    chat = shop.chat()
    await chat.say("I want to return order 1043")
    await chat.say("is the mug dishwasher safe?")
    assert "full name and postcode" in await shop.chat().say("ana ruiz")
    assert "€35.00" in await shop.chat().say("28010")


async def test_the_same_question_is_not_asked_for_ever(shop):
    chat = shop.chat()
    await chat.say(f"return #1042, {EMAIL}")
    assert "passed this to the team" not in await chat.say("the pan")
    assert "Skillet" in chat.buttons
    assert "passed this to the team" in await chat.say("the frying pan")


async def test_a_card_names_the_person_who_proved_its_order(shop):
    chat = shop.chat(shop.sam)
    await chat.say("is the mug dishwasher safe?")
    await (jordans := chat.joined_by(shop.jordan)).say(f"where is order 1043, {EMAIL}")
    await jordans.click("Talk to a person")
    card = shop.cards()[0].visible_text
    assert "#1043" in card and shop.jordan.mention in card and shop.sam.mention not in card


async def test_a_staff_reply_too_long_to_relay_is_refused_rather_than_cut(shop):
    await shop.chat(channel=shop.slack.dm(shop.jordan)).say("I want to talk to a person")
    [card] = shop.cards()
    await shop.slack.say(shop.maya, shop.managers, "word " * 1000, card.ts)
    await shop.idle()
    assert "word" not in shop.told(shop.jordan)
    assert "not sent" in shop.slack.thread(shop.managers, card.ts, shop.maya)[-1].visible_text


@pytest.mark.parametrize(
    "words", ["no don't send it, I'll keep it", "thanks", "actually I want to exchange it instead"]
)
async def test_an_ok_after_other_words_at_the_summary_is_no_yes(shop, words):
    chat = await at_the_summary(shop.chat())
    await chat.say(words)
    await chat.say("ok")
    assert await filed(shop) == []


async def test_a_second_order_takes_nothing_from_the_first(shop):
    chat = shop.chat()
    await chat.say("order 1043 arrived smashed", files={"a.png": b"bits"})
    assert "dropped the unsent request for order #1043" in await chat.say("return order 1042 too")
    await chat.say(EMAIL)
    await chat.click("Skillet")
    await chat.click("Changed my mind")
    await chat.say("yes")
    [refund] = await shop.desk.requests.of_user(shop.jordan.id)
    assert (refund.order, refund.claim, refund.photos) == ("#1042", None, ())


async def test_a_photo_sent_with_another_matter_joins_no_later_return(shop):
    chat = shop.chat()
    await chat.say(f"where is my order 1044? {EMAIL}", files={"tracking.png": b"map"})
    await at_the_summary(chat)
    await chat.say("yes")
    assert "Photo" not in shop.cards()[0].visible_text


async def test_a_refusal_takes_a_typed_claim_only_in_the_next_message(shop):
    chat = shop.chat()
    assert "final sale" in await chat.say(f"return the starter from order 1042, {EMAIL}")
    await chat.say("thanks")
    reply = await chat.say("the skillet arrived cracked")
    assert "1 × Sourdough Starter: €9.00\n*Total" not in reply


async def test_any_count_can_be_typed(shop, monkeypatch):
    monkeypatch.setattr(choosing, "_MOST_QUANTITIES", 2)
    chat = shop.chat()
    await chat.say(f"return the mugs from order 1042, {EMAIL}")
    assert "3" not in chat.buttons and "How many" in await chat.say("9")
    assert "3 × Mug" in await chat.say("3")


async def test_never_mind_drops_only_its_own_request(shop):
    chat = await at_the_summary(shop.chat())
    await chat.say("please cancel my order 1044")
    assert "order #1043" in await chat.click("Never mind")
    await chat.say("yes")
    assert await filed(shop) == [{"Bread Knife": 1}]


async def test_what_was_left_unfinished_lapses(shop, monkeypatch):
    chat = await at_the_summary(shop.chat(channel=shop.slack.dm(shop.jordan)))
    monkeypatch.setattr(turn, "FLOW_SECONDS", -1)
    assert "confirm" not in await chat.say("is the mug dishwasher safe?")


async def test_a_bystander_who_chats_on_is_left_alone(shop):
    chat = shop.chat()
    await chat.say("is the mug dishwasher safe?")
    sam = chat.joined_by(shop.sam)
    await sam.say("my order 1043 got here really fast btw")
    assert [await sam.say(words) for words in ("lol yes", "nice weather today")] == ["", ""]
    assert not shop.cards()
