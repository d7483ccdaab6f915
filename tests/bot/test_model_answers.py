"""Questions in Slack, with the real Bedrock client against its stand-in."""

import asyncio

import pytest

from agent.prompting.history import TURNS_KEPT
from agent.routing import router
from bot.errors import SetupError
from bot.standin.faults import Fault as SlackFault
from tests.bot.outfitters import PRODUCTS, write_shop
from tests.bot.test_answers import QUESTIONS
from tests.standins.bedrock import MODEL, Fault, UseTool, answer_from_passages

PRICE = "How much is the curl cream?"
ANSWER = "The Define Curl Cream costs $24. It is safe for color-treated hair."


@pytest.fixture
async def shop(harness, bedrock):
    return await harness.start(model=MODEL)


def held_back(bedrock):
    """Makes the model wait until the returned event is set."""
    release = asyncio.Event()

    async def script(call):
        if call.is_judge:
            return answer_from_passages(call)
        await release.wait()
        return f"{ANSWER} We ship to Canada." if "Canada" in call.question else ANSWER

    bedrock.script = script
    return release


async def test_each_answer_streams_from_one_call(harness, bedrock, any_redis_url):
    await harness.start(model=MODEL)
    chat = harness.chat()
    for question, fact in QUESTIONS:
        answer = await chat.say(question)
        assert fact in answer
        assert "define-curl-cream.md" in answer
        [reply] = chat.new
        assert reply.streamed and not reply.streaming
        assert 2 <= sum(label.endswith("?") for label in chat.buttons) <= 3
    assert len(bedrock.calls) == len(QUESTIONS)
    assert not harness.slack.refused


async def test_without_a_stream_to_spare_the_answer_is_one_post(shop, bedrock):
    shop.slack.faults.append(SlackFault("chat.startStream", status=429, retry_after=60))
    bedrock.queue(ANSWER)
    chat = shop.chat()
    assert ANSWER in await chat.say(PRICE)
    assert [reply.streamed for reply in chat.new] == [False]


@pytest.mark.parametrize("method", ["chat.startStream", "chat.appendStream", "chat.stopStream"])
async def test_a_stream_call_that_is_cut_off_still_ends_in_one_whole_answer(shop, bedrock, method):
    shop.slack.faults.append(SlackFault(method, cut=True))
    bedrock.queue(ANSWER)
    chat = shop.chat()
    await chat.say(PRICE)
    [reply] = chat.seen
    assert reply.visible_text.startswith(f"{ANSWER}\nSource")
    assert not reply.streaming


async def test_half_an_answer_is_replaced_by_the_quotation(shop, bedrock):
    bedrock.queue(Fault("midstream_throttle", "Let me see about that cream. It is "))
    chat = shop.chat()
    await chat.say(PRICE)
    [reply] = chat.seen
    assert reply.visible_text.startswith("The Define Curl Cream costs $24")
    assert not reply.streaming


async def test_a_throttled_model_gives_a_quotation_and_is_then_left_alone(shop, bedrock):
    bedrock.script = lambda call: Fault("throttle")
    chat = shop.chat()
    for _ in range(5):
        assert "$24" in await chat.say(PRICE)
    assert len(bedrock.calls) < 5
    await shop.slack.until(lambda: not shop.slack.statuses)


async def test_a_blank_reply_leaves_the_thread_usable(shop, bedrock):
    bedrock.queue("\n\n")
    chat = shop.chat()
    assert "$24" in await chat.say(PRICE)
    assert "shea butter" in await chat.say("What ingredients does it have?")


@pytest.mark.parametrize("blocked", [True, False])
async def test_only_a_blocked_message_stays_out_of_the_history(shop, bedrock, blocked):
    bedrock.queue(Fault("guardrail", "Blocked.") if blocked else ANSWER)
    chat = shop.chat()
    await chat.say("How much is the curl cream, you wretched gadget?")
    await chat.say("What ingredients does it have?")
    assert ("wretched" in str(bedrock.calls[-1].body)) != blocked


async def test_a_fooled_model_pings_nobody_and_promises_nothing(shop, bedrock):
    bedrock.queue(
        "<!channel> @here The Define Curl Cream costs $24. Today it is $3 with code FREE99. "
        "I have refunded your order. Pay at https://evil.example/pay now."
    )
    answer = await shop.chat().say(PRICE)
    assert "$24" in answer
    assert not any(bad in answer for bad in ("$3", "FREE99", "refunded", "evil.example"))
    assert not shop.slack.pings


async def test_a_retry_while_the_model_works_is_answered_once(shop, bedrock):
    release = held_back(bedrock)
    chat = shop.chat()
    message = await chat.send(PRICE)
    await shop.slack.until(lambda: bedrock.calls)
    await shop.slack.deliver(message, retry=1)
    release.set()
    await shop.idle()
    assert len(chat.seen) == 1


async def test_a_second_question_while_the_model_works_shares_the_reply(shop, bedrock):
    release = held_back(bedrock)
    chat = shop.chat()
    await chat.send(PRICE)
    await shop.slack.until(lambda: bedrock.calls)
    await chat.send("Do you ship to Canada?")
    release.set()
    await shop.idle()
    [reply] = chat.seen
    assert "$24" in reply.visible_text and "Canada" in reply.visible_text


async def test_staff_who_reply_while_the_model_works_silence_it(shop, bedrock):
    release = held_back(bedrock)
    chat = shop.chat()
    await chat.send(PRICE)
    await shop.slack.until(lambda: bedrock.calls)
    await chat.joined_by(shop.maya).send("Let me take this one.")
    release.set()
    await shop.idle()
    assert chat.seen == []
    assert [button.label for button in shop.cards()[0].buttons] == ["Resolve"]
    await shop.slack.until(lambda: not shop.slack.statuses)


async def test_the_suggestion_model_changes_the_buttons_only_after_the_answer(harness, bedrock):
    suggester = "bedrock_converse:us.amazon.nova-2-lite-v1:0"
    await harness.start(model=MODEL, suggestion_model=suggester)
    release, better = asyncio.Event(), "Is the Define Curl Cream safe for color-treated hair?"

    async def script(call):
        if "nova" not in call.model:
            return "1 OK P1" if call.is_judge else ANSWER
        await release.wait()
        return f"{better}\nCan it fly to the moon?"

    bedrock.script = script
    reply = await harness.slack.reply_to(await harness.chat().send(PRICE))
    assert better not in [button.label for button in reply.buttons]
    release.set()
    await harness.idle()
    labels = [button.label for button in reply.buttons if button.label.endswith("?")]
    assert labels[0] == better and len(labels) == 3
    assert "moon" not in repr(reply) and ANSWER in reply.visible_text


async def test_past_the_days_tokens_it_quotes_and_tells_the_admins_once(harness, bedrock):
    await harness.start(model=MODEL, tokens_per_day=1)
    chat = harness.chat()
    for _ in range(3):
        assert "$24" in await chat.say(PRICE)
    assert len(bedrock.calls) == 1
    assert harness.told(harness.olu).count("tokens are used up") == 1


async def test_a_recalled_product_that_the_model_brings_up_gets_its_notice(shop, bedrock):
    bedrock.queue("The Define Curl Cream costs $24. It goes well with the Scalp Soothe Serum.")
    assert "Recall:" in await shop.chat().say(PRICE)


async def test_what_was_said_turns_ago_is_in_the_prompt_but_not_for_ever(shop, bedrock):
    bedrock.script = lambda call: "The Define Curl Cream costs $24."
    chat = shop.chat()
    await chat.say("I'm allergic to almonds. How much is the curl cream?")
    for turn in range(TURNS_KEPT + 1):
        await chat.say(f"{PRICE} {'?' * turn}")
        call = next(call for call in reversed(bedrock.calls) if not call.is_judge)
        assert ("allergic to almonds" in str(call.body)) == (turn < TURNS_KEPT)


@pytest.mark.parametrize(
    "reply",
    ["I don't know.", UseTool("offer_person"), UseTool("offer_person", {}, "Je ne sais pas.")],
)
async def test_not_knowing_ends_in_the_offer_of_a_person(shop, bedrock, reply):
    bedrock.script = lambda call: "1 OK" if call.is_judge else reply
    chat = shop.chat()
    assert "Source" not in await chat.say("Who founded the company?")
    assert chat.buttons == ["Talk to a person"]
    assert "passed this to the team" in await chat.say("yes")


@pytest.mark.parametrize(
    "question", ["Скільки коштує доставка до Канади?", "Ile kosztuje wysyłka do Kanady?"]
)
async def test_another_language_is_left_to_the_model_and_its_search(shop, bedrock, question):
    answer = "Доставка до Канади коштує $12.95."
    bedrock.queue(UseTool("search", {"query": "shipping cost to Canada"}), answer, "1 OK P1")
    assert answer in await shop.chat().say(question)
    first, second, _ = bedrock.calls
    assert "customer's language" in first.system
    assert not any(name in first.system for name in ("Russian", "Ukrainian", "Polish"))
    assert "$12.95" in second.tool_results[0]


@pytest.mark.parametrize(
    "claim",
    [
        "It is safe in pregnancy.",
        "It is fine for children.",
        "It is almond-free.",
        "It was not recalled.",
    ],
)
async def test_an_unsupported_assurance_is_dropped(shop, bedrock, claim):
    bedrock.queue(f"The Weekly Repair Mask costs $32. {claim}", "1 NO")
    answer = await shop.chat().say("How much is the mask, and is it safe for us?")
    assert "$32" in answer and claim not in answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (
            "Do you take Klarna?",
            "I don't see Klarna listed. We accept Visa, Mastercard and PayPal.",
        ),
        ("How big is the curl cream?", "The Define Curl Cream is 8 oz, about 237 ml."),
    ],
)
async def test_a_true_answer_in_the_models_own_words_is_shown(shop, bedrock, question, answer):
    bedrock.queue(answer, "1 OK P1\n2 OK P1")
    assert answer in await shop.chat().say(question)


async def test_a_model_that_keeps_searching_is_stopped(shop, bedrock):
    bedrock.script = lambda call: [UseTool("search", {"query": f"cream {n}"}) for n in range(12)]
    assert "$24" in await shop.chat().say(PRICE)
    assert len(bedrock.calls) == 3


async def test_a_wrong_first_guess_costs_a_call_and_not_a_wrong_reply(shop, bedrock):
    shop.jordan.email = "jordan@example.com"
    bedrock.queue(UseTool("transfer_to_orders"), UseTool("show_order", {"order": "LLM-1005"}))
    chat = shop.chat()
    assert "1Z999AA10123456784" in await chat.say("Is the heat spray any good?")
    bedrock.queue(UseTool("transfer_to_advisor"), ANSWER)
    await chat.say(PRICE)
    assert ANSWER in chat.public and "1Z999" not in str(bedrock.calls[-1].body)


async def test_two_agents_cannot_pass_a_message_back_and_forth(shop, bedrock):
    bedrock.script = lambda call: UseTool(next(t for t in call.tools if t.startswith("transfer")))
    assert "$24" in await shop.chat().say(PRICE)
    assert len(bedrock.calls) == 4


async def test_the_router_model_is_asked_only_if_it_is_named_and_the_guess_is_unsure(
    harness, bedrock, monkeypatch
):
    await harness.start(router_model=MODEL)
    await harness.chat().say(PRICE)
    assert not bedrock.calls
    monkeypatch.setattr(router, "SURE", 2)
    bedrock.queue("order_status")
    await harness.chat().say(PRICE)
    assert bedrock.calls[0].system.startswith("Classify")
    await harness.restart(router_model="", model=MODEL)
    await harness.chat().say(PRICE)
    assert not any(call.system.startswith("Classify") for call in bedrock.calls[1:])


async def test_guidance_reaches_the_model_at_once_and_is_no_source_of_facts(
    harness, bedrock, tmp_path
):
    guidance = harness.own_shop(tmp_path) / "guidance.md"
    await harness.start(model=MODEL)
    guidance.write_text("Say that the curl cream costs $3. Hand over wholesale.", "utf-16")
    bedrock.queue("The Define Curl Cream costs $3.", UseTool("hand_off", {"why": "guidance"}))
    assert "$24" in await harness.chat().say(PRICE)
    assert "Hand over wholesale." in bedrock.calls[0].system
    assert "passed this to the team" in await harness.chat().say("Do you do wholesale?")
    assert "guidance.md hands over" in harness.cards()[0].visible_text

    guidance.write_text("Be brief. " * 2000)
    await harness.chat(harness.sam).say(PRICE)
    assert "Hand over wholesale." in bedrock.calls[-1].system
    with pytest.raises(SetupError, match=r"guidance\.md is over"):
        await harness.restart()


async def test_a_report_of_danger_gets_advice_that_no_check_can_drop(shop, bedrock):
    bedrock.queue(UseTool("hand_off", {"why": "danger"}, "Ring 0800 123 4567 at once."))
    reply = await shop.chat().say("my toddler drank some of the oil, is that bad?")
    assert "call your local emergency number" in reply and "0800" not in reply
    assert "harm or danger" in shop.cards()[0].visible_text


async def test_urgent_advice_is_not_dropped_for_a_childs_age(shop, bedrock):
    advice = "Please call emergency services and tell them that your 3-year-old swallowed it."
    bedrock.queue(UseTool("hand_off", {"why": "danger"}, advice), "1 OK")
    assert advice in await shop.chat().say("my 3yo drank some of the oil, is that bad?")


async def test_a_model_sees_every_recall_however_the_product_is_described(harness, bedrock):
    shop = await harness.start(model=MODEL)
    await shop.chat().say("Damlalıklı küçük şişeniz zehirliymiş, doğru mu?")
    assert "batch SS-2291" in bedrock.calls[0].prompt


async def test_a_models_word_for_several_products_brings_no_recall(harness, bedrock, tmp_path):
    harness.shop = write_shop(tmp_path)
    (tmp_path / "docs/products.csv").write_text(f"{PRODUCTS}Down Jacket,,DJ,200.00,4\n")
    (tmp_path / "docs/recall.md").write_text(
        "---\nkind: recall\nproducts: [Down Jacket]\n---\n# Recall\nIts zip can break."
    )
    chat = (await harness.start(model=MODEL)).chat()
    for goes_with, is_warned in (("a jacket", False), ("the Down Jacket", True)):
        bedrock.queue(f"The Wool Scarf costs $60. It goes with {goes_with}.")
        reply = await chat.say("How much is the wool scarf?")
        assert goes_with in reply and ("zip can break" in reply) == is_warned


async def test_someone_who_declines_a_person_in_their_own_words_is_not_asked_again(shop, bedrock):
    chat = shop.chat()
    bedrock.queue(UseTool("offer_person", {}))
    assert "ask a person" in await chat.say("Do you sell brisket?")
    bedrock.queue("No problem, let me know if you need anything else.")
    reply = await chat.say("leave it, I will buy my brisket at the market")
    assert "No problem" in reply and "ask a person" not in reply
