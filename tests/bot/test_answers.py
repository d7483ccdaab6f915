"""Questions in Slack, without a model."""

import asyncio

import pytest

QUESTIONS = [
    ("Is the curl cream safe for color-treated hair?", "safe for color-treated hair"),
    ("How much is the divine curl cream?", "$24"),
    ("What ingredients does it have?", "shea butter, flaxseed extract and glycerin"),
    ("What about wavy hair, can I use it for that?", "wavy hair"),
]


async def test_a_thread_keeps_its_product_across_a_restart(harness, any_redis_url):
    await harness.start()
    chat = harness.chat()
    for number, (question, fact) in enumerate(QUESTIONS):
        if number == 2:
            await harness.restart()
        answer = await chat.say(question)
        assert fact in answer
        assert "products/define-curl-cream.md" in answer
        assert len(chat.new) == 1
    assert not harness.slack.refused


async def test_what_the_documents_do_not_say_gets_no_guess(shop):
    chat = shop.chat()
    reply = await chat.say("Does the curl cream cure dandruff in horses?")
    assert reply.startswith("One of these may have the answer") and "Source" not in reply
    assert chat.buttons[-1] == "Talk to a person"
    assert all(label.startswith("Define Curl Cream") for label in chat.buttons[:-1])
    assert not shop.cards()


async def test_without_a_chat_model_the_reranker_answers_what_the_search_doubts(harness, reader):
    question = "do you take amex"
    await harness.start()
    assert "American Express" not in await harness.chat().say(question)
    await harness.restart(rerank=True)
    async with asyncio.timeout(60):  # a reply does not wait long for the model to load
        while "American Express" not in await harness.chat().say(question):
            await asyncio.sleep(0.1)


async def test_every_follow_up_button_asks_something_that_is_answered(shop):
    chat = shop.chat()
    await chat.say("How much is the Hydrate Shampoo?")
    for _ in range(4):
        follow_ups = [label for label in chat.buttons if label.endswith("?")]
        assert 2 <= len(follow_ups) <= 3
        answer = await chat.click(follow_ups[0])
        assert follow_ups[0] in answer
        assert "Source:" in answer
        assert follow_ups[0] not in chat.buttons


async def test_a_recall_is_mentioned_with_its_product(shop):
    answer = await shop.chat().say("How much is the Scalp Soothe Serum?")
    assert "$26" in answer
    assert "recall" in answer.lower()


@pytest.mark.parametrize("pick", ["Clarifying Shampoo", "the clarifying one"])
async def test_two_products_that_fit_equally_get_a_question(shop, pick):
    chat = shop.chat()
    assert "Which do you mean" in await chat.say("How much is the shampoo?")
    answer = await (chat.click(pick) if pick in chat.buttons else chat.say(pick))
    assert "Clarifying Shampoo costs $19" in answer


async def test_a_direct_message_channel_is_one_conversation(shop):
    direct = shop.slack.dm(shop.jordan)
    await shop.chat(channel=direct).say("Tell me about the curl cream")
    assert "$24" in await shop.chat(channel=direct).say("How much is it?")


async def test_elsewhere_the_bot_answers_only_once_mentioned(shop):
    chat = shop.chat(channel=shop.slack.add_channel("general", [shop.jordan]))
    assert await chat.say("How much is the curl cream?") == ""
    assert "$24" in await chat.say(f"{shop.slack.bot.mention} how much is the curl cream?")
    assert len(chat.new) == 1
    assert "shea butter" in await chat.say("What ingredients does it have?")


async def test_a_bare_mention_gets_a_greeting(shop):
    assert "Hi!" in await shop.chat().say(shop.slack.bot.mention)


async def test_a_status_is_shown_and_never_left_standing(shop):
    chat = shop.chat()
    await chat.say("How much is the curl cream?")
    await chat.say("Where is my order?")
    shown = [c.args["status"] for c in shop.slack.calls if c.method.endswith("setStatus")]
    assert [status for status in shown if status] == [
        "Searching the knowledge base",
        "Looking up your order",
    ]
    await shop.slack.until(lambda: not shop.slack.statuses)


async def test_edits_joins_emoji_and_asides_get_no_reply(shop):
    chat = shop.chat()
    question = await chat.send("How much is the curl cream?")
    await shop.idle()
    await shop.slack.edit(question, "How much is the mask?")
    await shop.slack.join(shop.slack.add_user("New Comer"), shop.support)
    await chat.say(":+1:")
    await chat.say(f"{shop.sam.mention} have you tried it?")
    await chat.joined_by(shop.sam).say("I bought mine on a Tuesday in Lisbon")
    await shop.chat().say(f"Hey {shop.sam.mention}, lunch?")
    assert len([message for message in shop.slack.messages if message.from_bot]) == 1
    assert await chat.say("Thanks!") == "You're welcome!"


async def test_several_quick_messages_get_one_reply(shop):
    chat = shop.chat()
    for piece in ("hi", "quick question", "how much is", "the curl cream?"):
        await chat.send(piece)
    await shop.idle()
    [reply] = chat.seen
    assert reply.visible_text.startswith("The Define Curl Cream costs $24")


async def test_quick_top_level_messages_get_one_reply(shop):
    await shop.chat().send("hi")
    await shop.chat().say("how much is the curl cream?")
    [reply] = [message for message in shop.slack.messages if message.from_bot]
    assert "$24" in reply.visible_text


async def test_a_top_level_reply_continues_the_conversation_but_a_new_question_does_not(shop):
    await shop.chat().say("I want a refund")
    assert "order number" not in await shop.chat().say("How much is the curl cream?")
    await shop.chat().say("I want a refund")
    second = shop.chat()
    assert "LLM-1001 is yours" in await second.say("LLM-1001")
    assert "Weekly Repair Mask" in await second.say("jordan@example.com")
    assert "LLM-1001" not in await shop.chat(shop.sam).say("yes")


async def test_an_overlong_message_is_refused_clearly(shop):
    assert "under 4,000 characters" in await shop.chat().say("shampoo " * 4000)


async def test_past_the_cap_a_user_is_told_once(harness):
    await harness.start(messages_per_hour=2)
    chat = harness.chat()
    replies = [await chat.say("How much is the curl cream?") for _ in range(4)]
    assert ["$24" in reply for reply in replies] == [True, True, False, False]
    assert "more messages than I can take" in replies[2]
    assert replies[3] == ""
    assert "$24" in await harness.chat(harness.sam).say("How much is the curl cream?")


async def test_a_shop_can_reword_a_message(harness):
    await harness.start(messages={"en": {"thanks": "Any time, from {shop}!"}})
    assert await harness.chat().say("thank you") == "Any time, from Luna Locks & Mane!"


async def test_a_changed_document_is_in_the_next_answers_and_a_conflict_is_told_once(
    harness, tmp_path
):
    docs = harness.own_shop(tmp_path) / "docs"
    await harness.start()
    page = docs / "products" / "define-curl-cream.md"
    page.write_text(page.read_text().replace("$24", "$27"))

    async def has_the_new_price():
        return "$27" in await harness.chat().say("How much is the curl cream?")

    await harness.slack.until(has_the_new_price)
    (docs / "price-list.md").write_text("# Price list\n\nThe Define Curl Cream costs $31.\n")
    await harness.slack.until(lambda: "price-list.md" in harness.told(harness.olu))
    await harness.restart()
    await harness.chat().say("thanks")
    assert harness.told(harness.olu).count("could mislead") == 1


async def test_a_shop_without_orders_answers_order_questions_from_its_faq(harness, tmp_path):
    shop = harness.own_shop(tmp_path)
    (shop / "orders" / "orders.json").unlink()
    faq = "---\nalso_asked: [Where is my order?]\n---\n# Tracking\n\nUse the link we sent.\n"
    (shop / "docs" / "tracking.md").write_text(faq)
    await harness.start()
    assert "Use the link we sent." in await harness.chat().say("where is my order")


async def test_a_request_for_a_person_gets_the_shops_words_on_it_and_a_person(harness, tmp_path):
    shop = harness.own_shop(tmp_path)
    asked = "[I want to talk to a person, call me back, speak to an agent]"
    faq = f"---\nalso_asked: {asked}\n---\n# Callbacks\n\nWe ring back within the hour.\n"
    (shop / "docs" / "callbacks.md").write_text(faq)
    await harness.start()
    answer = await harness.chat().say("I want to talk to a person")
    assert "within the hour" in answer and "passed this to the team" in answer
    chat = harness.chat(harness.sam)
    await chat.say("How much is the curl cream?")
    answer = await chat.say("I want to talk to a person")
    assert "within the hour" not in answer and "passed this to the team" in answer


async def test_a_follow_up_that_the_product_page_answers_starts_no_return(shop):
    chat = shop.chat()
    await chat.say("How much is the curl cream?")
    assert "order number" not in await chat.say("Quick question: how do I apply it again?")
    assert "order number" in await chat.say("Can I send it back?")


async def test_questions_that_only_sound_like_errands_are_put_to_the_documents(shop):
    assert "business days" in await shop.chat().say("how long will my order take to arrive")
    assert "may have the answer" in await shop.chat(shop.sam).say("what's your phone number")
    assert not shop.cards()


async def test_a_question_that_sounds_like_a_wish_gets_the_documents_answer_too(shop):
    reply = await shop.chat().say("Will I get a tracking number for my order?")
    assert "tracking link" in reply


async def test_a_wish_with_no_order_also_gets_the_rules_on_it(shop):
    assert "To exchange a product" in await shop.chat().say("can i exchange the one i got")
