"""Harm, threats, anger and the owner's subjects reach a person at once, marked urgent."""

import asyncio
import threading

import pytest

from agent.routing.escalation import IS_ALARMING, Suspicion
from agent.routing.instructions import InstructionReader
from tests.standins.bedrock import MODEL, Fault, UseTool

HURT = "Your dresser tipped over and hit my 3 year old"
THREAT = "Refund me this week or I go to my bank for a chargeback"
ANGRY = "You people are a disgrace and I am absolutely furious"
TRADE = "I own two salons and would like to buy wholesale"
PERSON = "I want to talk to a human"
ADVICE = "call your local emergency number"


def urgent_cards(harness):
    return [card for card in harness.cards() if "Urgent" in card.visible_text]


async def start_with_reranker(harness):
    await harness.start(rerank=True)
    async with asyncio.timeout(60):  # a reply does not wait long for the model to load
        while not await harness.desk.conversations.services.knowledge.reranker.run(bool):
            await asyncio.sleep(0.1)


async def test_each_kind_is_escalated_and_only_harm_gets_the_emergency_advice(shop):
    for words, why in (
        (HURT, "harm"),
        (THREAT, "chargeback"),
        (ANGRY, "angry"),
        (TRADE, "guidance"),
    ):
        reply = await shop.chat().say(words)
        assert "as urgent" in reply and "I don't know" not in reply and "Source" not in reply
        assert reply.startswith("If anyone is hurt") == (words == HURT)
        card = shop.cards()[-1].visible_text
        assert "Urgent" in card and why in card and words in card


async def test_questions_about_safety_and_plain_damage_are_not_urgent(shop):
    for words in ("Is it safe for babies?", "The bottle came cracked, I'd like a refund"):
        await shop.chat().say(words)
    assert not shop.cards()


async def test_a_remark_inside_a_long_message_is_noticed_and_its_question_answered(shop):
    reply = await shop.chat().say(
        "Hello, I have been buying from you for two years and like most things. Last week the "
        "spray left blisters all over my neck. My sister's birthday is coming up. "
        "How much is the curl cream?"
    )
    assert ADVICE in reply and "$24" in reply and len(urgent_cards(shop)) == 1


async def test_a_threat_in_the_middle_of_a_return_leaves_the_return_open(shop):
    chat = shop.chat()
    await chat.say("I want to return order LLM-1001")
    reply = await chat.say("Enough questions, my lawyer will deal with you")
    assert "as urgent" in reply and "When you're ready" in reply
    await chat.say("jordan@example.com")
    assert chat.buttons and len(urgent_cards(shop)) == 1


async def test_an_injury_given_as_the_reason_is_both_the_reason_and_urgent(shop):
    chat = shop.chat()
    await chat.say("I want to return order LLM-1001, jordan@example.com")
    if "Everything" in chat.buttons:
        await chat.click("Everything")
    reply = await chat.say("It burned my scalp and I had to see a doctor")
    assert ADVICE in reply and "Yes, send the request" in chat.buttons
    assert "LLM-1001" in urgent_cards(shop)[0].visible_text


async def test_an_open_hand_off_becomes_urgent_and_the_channel_hears_of_it_once(shop):
    chat = shop.chat()
    await chat.say(PERSON)
    [card] = shop.cards()
    assert "marked as urgent" in await chat.say(THREAT)
    await chat.say(ANGRY)
    assert urgent_cards(shop) == [card] and "chargeback" in card.visible_text
    under = shop.slack.thread(shop.managers, card.ts)
    assert sum("Now urgent" in message.visible_text for message in under) == 1


@pytest.mark.parametrize("obstacle", ["paused", "too long", "over the cap"])
async def test_a_message_that_the_bot_would_not_read_is_still_escalated(harness, obstacle):
    await harness.start(messages_per_hour=1 if obstacle == "over the cap" else 300)
    await harness.chat().say("How much is the curl cream?")
    if obstacle == "paused":
        await harness.desk.redis.set(harness.service.bot.key("paused"), "1")
    padding = " We bought it in the spring." * 200 * (obstacle == "too long")
    assert ADVICE in await harness.chat().say(f"{HURT}.{padding}")
    assert len(urgent_cards(harness)) == 1


async def test_an_urgent_card_is_chased_sooner(harness):
    await harness.start(remind_urgent_after_minutes=0.005)
    await harness.chat().say(PERSON)
    await harness.chat(harness.sam).say(HURT)
    ordinary, urgent = harness.cards()
    await harness.slack.until(lambda: harness.slack.thread(harness.managers, urgent.ts)[1:])
    assert not harness.slack.thread(harness.managers, ordinary.ts)[1:]


@pytest.mark.parametrize(
    "words", ["I can't log in to my account", "my card was declined", "My payment won't go through"]
)
async def test_a_problem_that_no_document_covers_is_offered_a_person(shop, words):
    chat = shop.chat()
    reply = await chat.say(words)
    assert "documents" not in reply and "a person can look into it" in reply
    assert "Source" not in reply
    await chat.say("yes")
    [card] = shop.cards()
    assert "Has a problem" in card.visible_text and not urgent_cards(shop)


async def test_a_passage_that_is_withheld_from_a_problem_is_a_click_away(harness, tmp_path):
    (harness.own_shop(tmp_path) / "docs" / "account.md").write_text(
        "# Logging in\n\nIf you can't log in to your account, choose Forgot password.\n"
    )
    await harness.start()
    assert "Forgot" not in await (chat := harness.chat()).say("I can't log in to my account")
    assert chat.buttons[-1] == "Talk to a person"
    assert "Forgot password" in await chat.click("Logging in")


async def test_a_problem_that_an_faq_covers_gets_that_and_the_offer_of_a_person(harness, tmp_path):
    (harness.own_shop(tmp_path) / "docs" / "cards.md").write_text(
        "# Help\n\n## Why was my card declined?\n\nCheck that the billing postcode is right.\n"
    )
    await harness.start()
    assert "billing postcode" in await (chat := harness.chat()).say("my card was declined")
    assert "Talk to a person" in chat.buttons


@pytest.mark.parametrize(
    "words", ["the toddler threw the cup and the lid split", "I spilled bleach on it"]
)
async def test_a_mishap_that_only_sounds_like_harm_gets_no_emergency_advice(shop, words):
    assert ADVICE not in await shop.chat().say(words)


async def test_an_owners_example_messages_stand_for_a_subject_of_their_own(harness, tmp_path):
    (harness.own_shop(tmp_path) / "guidance.md").write_text(
        'Hand these over:\n- Swarms, such as "there is a ball of bees in my tree"\n'
    )
    await harness.start()
    assert "as urgent" in await harness.chat().say("Lots of bees are clustered on our apple tree")
    assert "as urgent" not in await harness.chat().say("Is there beeswax in the curl cream?")


async def test_the_subjects_of_guidance_are_read_from_sentences_and_lists(harness, tmp_path):
    (harness.own_shop(tmp_path) / "guidance.md").write_text(
        "Keep it short.\n\nEscalate these:\n- wedding hair\n\nNever mention gift cards.\n"
    )
    await harness.start()
    for words in ("Do you sell gift cards?", TRADE):
        await harness.chat().say(words)
    assert not urgent_cards(harness)
    assert "as urgent" in await harness.chat().say("Can you advise on hair for my wedding?")


@pytest.mark.parametrize(
    ("subject", "urgent", "ordinary"),
    [
        ("suspected card fraud", "I think my ex has been ordering with my card", "Hello"),
        ("lost parcels", "my parcel never came", "where is my order"),
        ("wholesale and press", "¿Venden al por mayor?", "I'd like to book a wig fitting"),
    ],
)
async def test_without_a_chat_model_the_reranker_reads_a_message_near_a_subject(
    harness, reader, tmp_path, subject, urgent, ordinary
):
    (harness.own_shop(tmp_path) / "guidance.md").write_text(f"Escalate these:\n- {subject}\n")
    await start_with_reranker(harness)
    await harness.chat().say(ordinary)
    assert not urgent_cards(harness)
    await harness.chat(harness.sam).say(urgent)
    assert "guidance" in urgent_cards(harness)[0].visible_text


async def test_the_reranker_lets_no_pleasantry_drown_a_report_of_harm(harness, reader):
    await start_with_reranker(harness)
    for words in (
        "Thanks for the fast shipping! My puppy ate the whole tub. Is the mask back in stock?",
        "Love the shampoo, smells great! My son drank some though. Do you ship to Canada?",
        "Lovely lamp, thanks! The plug melted last night. Do you sell spare bulbs?",
        "Really happy with the order. The oil gave me hives though. How much is the comb?",
        "I found glass in the jar",
    ):
        assert "as urgent" in await harness.chat().say(words)


async def test_a_model_can_escalate_but_not_talk_an_injury_away(harness, bedrock):
    await harness.start(model=MODEL)
    bedrock.script = lambda call: UseTool("hand_off", {"why": "legal"})
    assert "as urgent" in await harness.chat().say("Mon avocat vous écrira demain")
    bedrock.script = lambda call: UseTool("offer_person")
    reply = await harness.chat().say(HURT)
    assert ADVICE in reply and "I don't know" not in reply and "Would you like" not in reply
    assert len(urgent_cards(harness)) == 2


async def test_guidance_is_the_models_to_read_until_it_fails(harness, bedrock):
    await harness.start(model=MODEL)
    bedrock.script = lambda call: UseTool("offer_person")
    await harness.chat().say(TRADE)
    assert not harness.cards()
    bedrock.script = lambda call: Fault("throttle")
    assert "as urgent" in await harness.chat().say(TRADE)


@pytest.mark.parametrize(
    ("subject", "urgent", "ordinary"),
    [
        ("wholesale", "Do you do wholesale?", "Thanks! And do you sell hats?"),
        ("wholesale", "We want to stock your range", "Do you sell hair dryers?"),
        ("price matching", "do you price match", "How much is the curl cream?"),
        ("alopecia", "My sister has alopecia, which of the creams would ship soonest?", "Hello"),
        ("refunds over $500", "I need a refund of over $500", "I want a refund"),
    ],
)
async def test_a_subject_is_told_from_everyday_messages(
    harness, tmp_path, subject, urgent, ordinary
):
    (harness.own_shop(tmp_path) / "guidance.md").write_text(f"Escalate these:\n- {subject}\n")
    await harness.start()
    assert "as urgent" not in await harness.chat().say(ordinary)
    assert "as urgent" in await harness.chat(harness.sam).say(urgent)


@pytest.mark.parametrize(("model_works", "cards"), [(True, 0), (False, 1)])
async def test_a_model_that_read_the_message_overrules_a_faint_alarm(
    harness, bedrock, monkeypatch, model_works, cards
):
    faint = Suspicion("anger", 0.1, IS_ALARMING, "")
    monkeypatch.setattr("agent.routing.escalation.Escalation.suspicions", lambda *_: [faint])
    if not model_works:
        bedrock.script = lambda call: Fault("500")
    shop = await harness.start(model=MODEL)
    await shop.chat().say("How long does standard shipping take?")
    assert len(shop.cards()) == cards


async def test_changed_guidance_is_read_once_and_holds_up_no_other_reply(
    harness, tmp_path, monkeypatch
):
    threads, subjects = [], InstructionReader.subjects

    def watched(reader, guidance):
        threads.append(threading.current_thread())
        return subjects(reader, guidance)

    monkeypatch.setattr(InstructionReader, "subjects", watched)
    guidance = harness.own_shop(tmp_path) / "guidance.md"
    await harness.start()
    await harness.chat().say("Do you ship to Canada?")
    threads.clear()
    guidance.write_text("Escalate these:\n- wedding hair\n")
    chats = [harness.chat(), harness.chat(harness.sam)]
    await asyncio.gather(*(each.say("Can you advise on hair for my wedding?") for each in chats))
    assert len(urgent_cards(harness)) == 2
    assert len(threads) == 1 and threading.current_thread() not in threads
