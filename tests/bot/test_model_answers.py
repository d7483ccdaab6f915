"""Questions in Slack, with the real Bedrock client against its stand-in."""

import asyncio

import pytest

from bot.standin.faults import Fault as SlackFault
from tests.bot.test_answers import QUESTIONS
from tests.standins.bedrock import MODEL, Bedrock, Fault

PRICE = "How much is the curl cream?"
ANSWER = "The Define Curl Cream costs $24. It suits wavy hair. It has shea butter."


@pytest.fixture
async def bedrock(monkeypatch):
    async with Bedrock() as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        yield bedrock
        assert not bedrock.refused


@pytest.fixture
async def shop(floor, bedrock):
    return await floor.start(model=MODEL)


def held_back(bedrock):
    """Makes the model wait until the returned event is set."""
    release = asyncio.Event()

    async def script(call):
        await release.wait()
        return ANSWER

    bedrock.script = script
    return release


async def test_each_answer_streams_from_one_call(floor, bedrock, any_redis_url):
    await floor.start(model=MODEL)
    chat = floor.chat()
    for question, fact in QUESTIONS:
        answer = await chat.say(question)
        assert fact in answer
        assert "define-curl-cream.md" in answer
        [reply] = chat.new
        assert reply.streamed and not reply.streaming
        assert 2 <= sum(label.endswith("?") for label in chat.buttons) <= 3
    assert len(bedrock.calls) == len(QUESTIONS)
    assert not floor.slack.refused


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


async def test_a_blocked_message_stays_out_of_the_history(shop, bedrock):
    bedrock.queue(Fault("guardrail", "Blocked."))
    chat = shop.chat()
    await chat.say("How much is the curl cream, you wretched gadget?")
    await chat.say("What ingredients does it have?")
    assert "wretched" not in str(bedrock.calls[-1].body)


async def test_a_fooled_model_pings_nobody_and_promises_nothing(shop, bedrock):
    bedrock.queue(
        "<!channel> @here The Define Curl Cream costs $24. Today it is $3 with code FREE99. "
        "I have refunded your order. Pay at https://evil.example/pay now."
    )
    answer = await shop.chat().say(PRICE)
    assert "$24" in answer
    assert not any(bad in answer for bad in ("$3", "FREE99", "refunded", "evil.example"))
    assert not shop.slack.pings


async def test_a_refund_costs_no_model_call_and_its_details_reach_no_model(shop, bedrock):
    chat, _ = await shop.request_refund()
    assert not bedrock.calls
    await chat.say("My card is 4242 4242 4242 4242, does the curl cream contain shea butter?")
    sent = str([call.body for call in bedrock.calls])
    assert "shea butter" in sent
    assert not any(secret in sent for secret in ("4242", "jordan@", "LLM-1001", "$32"))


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
    bedrock.queue(ANSWER, "Yes, we ship to Canada.")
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


async def test_the_suggestion_model_changes_the_buttons_only_after_the_answer(floor, bedrock):
    suggester = "bedrock_converse:us.amazon.nova-2-lite-v1:0"
    await floor.start(model=MODEL, suggestion_model=suggester)
    release, better = asyncio.Event(), "Is the Define Curl Cream safe for color-treated hair?"

    async def script(call):
        if "nova" not in call.model:
            return ANSWER
        await release.wait()
        return f"{better}\nCan it fly to the moon?"

    bedrock.script = script
    reply = await floor.slack.reply_to(await floor.chat().send(PRICE))
    assert better not in [button.label for button in reply.buttons]
    release.set()
    await floor.idle()
    labels = [button.label for button in reply.buttons if button.label.endswith("?")]
    assert labels[0] == better and len(labels) == 3
    assert "moon" not in repr(reply) and ANSWER in reply.visible_text


async def test_past_the_days_tokens_it_quotes_and_tells_the_admins_once(floor, bedrock):
    await floor.start(model=MODEL, tokens_per_day=1)
    chat = floor.chat()
    for _ in range(3):
        assert "$24" in await chat.say(PRICE)
    assert len(bedrock.calls) == 1
    assert floor.told(floor.olu).count("tokens are used up") == 1


async def test_a_model_helps_to_read_item_names_in_another_language(shop, bedrock):
    chat = shop.chat(shop.sam)
    await chat.say("Hola, quiero devolver mi pedido LLM-1007, sam@example.com")
    bedrock.queue("the two conditioners")
    assert "2 × Silk Conditioner: 38,00" in await chat.say("los dos suavizantes")


async def test_a_recalled_product_that_the_model_brings_up_gets_its_notice(shop, bedrock):
    bedrock.queue("The Define Curl Cream costs $24. It goes well with the Scalp Soothe Serum.")
    assert "Recall:" in await shop.chat().say(PRICE)
