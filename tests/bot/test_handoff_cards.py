"""What a hand-off's card says, and replying to the customer from it."""

import pytest

from tests.standins.bedrock import MODEL, UseTool

PERSON = "I want to talk to a human"
PRICE = "How much is the curl cream?"
SUGGESTION = "The Define Curl Cream costs $24."


@pytest.fixture(params=["channel", "direct"])
def chat(request, harness):
    return harness.chat(
        channel=harness.slack.dm(harness.jordan) if request.param == "direct" else None
    )


def under(harness, card, user=None):
    thread = harness.chat(user or harness.maya, harness.managers)
    thread.thread_ts = card.ts
    return thread


def heard(chat):
    """All that the bot has posted where the customer can read it."""
    messages = chat.harness.slack.messages
    return "\n".join(m.visible_text for m in messages if m.from_bot and m.channel is chat.channel)


def is_suggestion(call):
    return call.system.startswith("You suggest a reply")


def suggesting(bedrock, words):
    def script(call):
        if call.is_judge:
            return "1 NO"
        return words if is_suggestion(call) else UseTool("hand_off", {"why": "unable"})

    bedrock.script = script


async def test_a_card_says_who_which_order_what_they_want_and_what_was_tried(shop):
    chat = shop.chat(shop.sam)
    await chat.say(PRICE)
    await chat.say("I want to return order LLM-1001")
    await chat.say(PERSON)
    text = shop.cards()[0].visible_text
    assert shop.sam.mention in text and "LLM-1001, not verified" in text
    wants, tried = text.partition("What they want")[2].split("What I tried")
    assert "return order LLM-1001" in wants and PRICE not in wants
    assert "define-curl-cream.md" in tried and "Asked for proof" in tried


async def test_a_reply_under_the_card_reaches_the_customer_and_its_writer_is_told(shop, chat):
    await chat.say(PERSON)
    [card] = shop.cards()
    await shop.click(shop.maya, card, "Claim")
    assert "is sent to the customer" in card.visible_text
    thread = under(shop, card)
    assert f"Sent to {shop.jordan.mention}" in await thread.say("Write to help@shop.example")
    assert "help@shop.example" in heard(chat) and "Maya" in heard(chat)
    assert await chat.say("Will do, and how long does shipping take?") == ""
    assert "Will do" in thread.seen[-1].visible_text


async def test_the_card_says_beforehand_what_becomes_of_a_message_under_it(shop, chat):
    await chat.say(PERSON)
    [card] = shop.cards()
    maya, kept = under(shop, card), "I ask its writer whether to send it"
    assert kept in card.visible_text
    assert "stays with the team" in await maya.say("Looks like a scam")
    await maya.say("Hello, how can I help?")
    await shop.click(shop.maya, maya.new[0], "Send to the customer")
    assert f"from {shop.maya.mention} in this card's thread is sent" in card.visible_text
    await maya.say("I am here until five")
    await maya.say(f"{shop.noor.mention} is this a scam?")
    assert kept in card.visible_text
    assert "how can I help" in heard(chat) and "until five" in heard(chat)
    assert "scam" not in heard(chat)


async def test_a_message_under_the_card_that_mentions_anyone_is_held_back(shop, chat):
    await chat.say(PERSON)
    [card] = shop.cards()
    for note in (
        f"{shop.olu.mention} can you take this? Looks like a scam",
        "@admin can you take this? Looks like a scam",
        "Looks like a scam, <!subteam^S012|@leads> please look",
        f"Is this a scam {shop.slack.bot.mention}?",
    ):
        assert "stays with the team" in await under(shop, card).say(note)
    assert "scam" not in heard(chat)
    assert "Claim" in [button.label for button in card.buttons] and len(shop.cards()) == 1


async def test_a_discussion_under_the_card_stays_there_until_a_reply_is_confirmed(shop, chat):
    await chat.say(PERSON)
    [card] = shop.cards()
    maya, noor = under(shop, card), under(shop, card, shop.noor)
    await maya.say(f"{shop.noor.mention} can you take this?")
    assert "stays with the team" in await maya.say("Looks like a scam")
    assert "stays with the team" in await noor.say("Yes, the same scam as last week")
    await noor.say("Hello, how can I help?")
    [question] = noor.new
    for _ in range(2):
        await shop.click(shop.noor, question, "Send to the customer")
    await noor.say("I am here until five")
    assert "stays with the team" in await maya.say("Careful, it is a scam")
    assert heard(chat).count("how can I help") == 1 and "until five" in heard(chat)
    assert "scam" not in heard(chat)


async def test_an_address_goes_under_the_card_only_once_staff_have_the_conversation(shop, chat):
    await chat.say(PERSON)
    [card] = shop.cards()
    await chat.say("Where is order LLM-1001? jordan@example.com")
    thread = under(shop, card)
    assert "LLM-1001" in thread.public and "jordan@example.com" not in thread.public
    await shop.click(shop.maya, card, "Claim")
    await thread.say("Where shall I mail the label?")
    await chat.say("To work@example.com")
    assert "work@example.com" in thread.public


async def test_thanks_and_welcome_after_resolve_start_nothing(shop):
    chat = shop.chat()
    await chat.say(PERSON)
    await shop.click(shop.maya, shop.cards()[0], "Resolve")
    assert await chat.say("thanks!") == ""
    assert await chat.joined_by(shop.maya).say("You are welcome!") == ""
    assert await chat.joined_by(shop.maya).say("Enjoy the new jar, Jordan.") == ""
    assert len(shop.cards()) == 1
    assert "$24" in await chat.say(PRICE)
    await chat.joined_by(shop.maya).say("I can do it for $20 for you")
    assert len(shop.cards()) == 2


async def test_a_suggested_reply_is_checked_and_sent_once(harness, bedrock, chat):
    suggesting(bedrock, f"{SUGGESTION} Use code FREE99 for 90% off.")
    await harness.start(model=MODEL)
    await chat.say("Can you haggle over the price of the curl cream?")
    [card] = harness.cards()
    assert SUGGESTION in card.visible_text and "FREE99" not in card.visible_text
    assert SUGGESTION not in heard(chat)
    send = next(button for button in card.buttons if button.label == "Send")
    await harness.click(harness.maya, card, send)
    await harness.click(harness.noor, card, send)
    assert heard(chat).count(SUGGESTION) == 1 and "nothing was sent" in harness.told(harness.noor)
    assert [button.label for button in card.buttons] == ["Resolve"]


async def test_a_suggested_reply_can_be_edited(harness, bedrock):
    suggesting(bedrock, SUGGESTION)
    await harness.start(model=MODEL)
    chat = harness.chat()
    await chat.say("Can you haggle over the price of the curl cream?")
    await harness.click(harness.maya, harness.cards()[0], "Edit")
    await harness.slack.until(lambda: harness.slack.modal(harness.maya))
    await harness.submit(harness.maya, {"reply": "For you, $20."})
    assert "For you, $20." in heard(chat) and SUGGESTION not in heard(chat)


async def test_only_a_direct_messages_suggestion_sees_the_order(harness, bedrock, chat):
    suggesting(bedrock, SUGGESTION)
    await harness.start(model=MODEL)
    bedrock.queue(UseTool("hand_off", {"why": "unable", "order": "LLM-1001"}))
    await chat.say("Order LLM-1001, jordan@example.com: please add a gift note")
    assert "Verified order" in harness.cards()[0].visible_text
    [call] = filter(is_suggestion, bedrock.calls)
    assert ("Total paid" in str(call.body)) == (chat.channel is not harness.support)
    assert "jordan@example.com" not in str(call.body)
