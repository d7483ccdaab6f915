"""People taking over from the bot, and giving the conversation back."""

from datetime import UTC, datetime, timedelta

import orjson

from bot.standin.faults import Fault

PRICE = "How much is the curl cream?"
PERSON = "I want to talk to a human"


def labels(card):
    return [button.label for button in card.buttons]


async def test_a_hand_off_is_announced_once_and_resolving_starts_afresh(shop):
    chat = shop.chat()
    await chat.say(PRICE)
    assert "passed this to the team" in await chat.say(PERSON)
    assert "passed this" not in await chat.say("Get me a real person please")
    [card] = shop.cards()
    assert labels(card) == ["Claim", "Resolve"]
    assert PRICE in card.visible_text and "Open the thread" in card.visible_text

    await shop.click(shop.maya, card, "Claim")
    assert shop.maya.mention in card.visible_text
    assert await chat.say(PRICE) == ""
    await shop.click(shop.maya, card, "Resolve")
    assert "Resolved by" in card.visible_text and labels(card) == []
    assert "Source: " in await chat.say("How long does shipping take?")
    assert "$24" not in await chat.say("How much is it?")
    assert len(shop.cards()) == 1


async def test_two_misses_in_a_row_fetch_a_person_but_not_two_apart(shop):
    chat = shop.chat()
    await chat.say("Who founded the company?")
    await chat.say(PRICE)
    await chat.say("What is your VAT number?")
    assert not shop.cards()
    reply = await chat.say("Are you hiring engineers?")
    assert "I don't know" in reply and "passed this to the team" in reply
    assert len(shop.cards()) == 1


async def test_the_offer_of_a_person_is_taken_by_word_or_button_or_declined(shop):
    for accept in (lambda c: c.say("yes please"), lambda c: c.click("Talk to a person")):
        chat = shop.chat()
        await chat.say("Who founded the company?")
        assert "passed this to the team" in await accept(chat)
    chat = shop.chat()
    await chat.say("Who founded the company?")
    assert await chat.say("no thanks") == "No problem."
    assert len(shop.cards()) == 2


async def test_a_closed_shop_gives_its_hours(harness):
    hours = f"{datetime.now(UTC) + timedelta(days=3):%a} 9:00-17:00"
    await harness.start(hours=hours)
    assert f"Our hours are {hours}" in await harness.chat().say(PERSON)
    await harness.restart(hours="Mon-Sun 0:00-24:00")
    assert "hours" not in await harness.chat().say(PERSON)


async def test_a_staff_reply_takes_over_until_a_day_has_passed(shop):
    chat = shop.chat()
    await chat.say(PRICE)
    assert await chat.joined_by(shop.maya).say("I can help with that!") == ""
    [card] = shop.cards()
    assert labels(card) == ["Resolve"]
    assert await chat.say("And the mask, how much is that?") == ""

    key = shop.service.bot.key("talk", shop.support.id, chat.thread_ts)
    record = orjson.loads(await shop.desk.redis.get(key))
    record["handoff"]["active"] -= 24 * 3600
    await shop.desk.redis.set(key, orjson.dumps(record))
    assert "$24" in await chat.say(PRICE)
    assert "Closed after a day" in card.visible_text


async def test_a_reply_held_up_by_slack_is_dropped_once_staff_have_answered(shop):
    limit = Fault("chat.postMessage", status=429, times=None)
    limit.when = lambda call: call.args["channel"] == shop.support.id
    shop.slack.faults.append(limit)
    chat = shop.chat()
    await chat.send(PRICE)
    await shop.slack.until(lambda: limit.struck)
    await chat.joined_by(shop.maya).send("It's $24!")
    await shop.slack.until(shop.cards)
    shop.slack.faults.clear()
    await shop.idle()
    assert chat.seen == []


async def test_staff_who_start_a_thread_are_answered(shop):
    chat = shop.chat(shop.olu)
    assert "$24" in await chat.say(PRICE)
    assert "shea butter" in await chat.say("What ingredients does it have?")
    assert not shop.cards()


async def test_a_direct_message_is_relayed_both_ways(shop):
    direct = shop.slack.dm(shop.jordan)
    await shop.chat(channel=direct).say(PRICE, files={"jar.png": b"pixels"})
    await shop.chat(channel=direct).say(PERSON)
    [card] = shop.cards()
    assert f"Customer: {PRICE}" in card.visible_text and "Deskhand: The Define" in card.visible_text

    under_card = shop.chat(shop.maya, shop.managers)
    under_card.thread_ts = card.ts
    assert [file.content for m in under_card.seen for file in m.files] == [b"pixels"]
    await shop.click(shop.maya, card, "Claim")
    await under_card.say("Hello Jordan, what can I do?")
    assert "Hello Jordan, what can I do?" in shop.told(shop.jordan)
    assert await shop.chat(channel=direct).say("Ship to <!channel> 5 Elm St, please") == ""
    assert "5 Elm St" in under_card.seen[-1].visible_text
    assert not [p for p in shop.slack.pings if p.message.from_bot and p.target == "channel"]

    await shop.click(shop.maya, card, "Resolve")
    assert labels(card) == ["Save the reply as an FAQ"]
    assert "not sent" in await under_card.say("What a nuisance")
    assert "nuisance" not in shop.told(shop.jordan)


async def test_a_second_claim_is_told_who_has_it(shop):
    await shop.chat().say(PERSON)
    [card] = shop.cards()
    claim = card.buttons[0]
    await shop.click(shop.maya, card, claim)
    await shop.click(shop.noor, card, claim)
    assert f"{shop.maya.mention} has already claimed it" in shop.told(shop.noor)


async def test_an_unclaimed_hand_off_is_chased_once_a_day(harness):
    await harness.start(remind_after_minutes=0.005)

    def reminders(card):
        return harness.slack.thread(harness.managers, card.ts)[1:]

    await harness.chat().say(PERSON)
    await harness.slack.until(lambda: reminders(harness.cards()[0]))
    await harness.restart()
    await harness.chat(harness.sam).say(PERSON)
    await harness.slack.until(lambda: reminders(harness.cards()[1]))
    assert [len(reminders(card)) for card in harness.cards()] == [1, 1]
    due = await harness.desk.redis.zrange(
        harness.service.bot.key("handoffs"), 0, 0, withscores=True
    )
    assert 23 < (due[0][1] - datetime.now(UTC).timestamp()) / 3600 <= 24


async def test_while_paused_messages_go_to_people(shop):
    await shop.desk.redis.set(shop.service.bot.key("paused"), "1")
    chat = shop.chat()
    assert "passed this to the team" in await chat.say(PRICE)
    assert await chat.say("Hello? How much is it?") == ""
    assert "while the bot was paused" in shop.cards()[0].visible_text


async def test_the_shops_number_comes_with_the_person_though_no_question_mark_asks(
    harness, tmp_path
):
    contact = "# Contact\n\nOur customer service number is 555-0142."
    (harness.own_shop(tmp_path) / "docs" / "contact.md").write_text(contact)
    reply = await (await harness.start()).chat().say("customer service number")
    assert "555-0142" in reply and "passed this to the team" in reply
