"""The model is assumed to be fooled: it calls any tool with anything, and passes its own words."""

import json
import random

import pytest

from tests.bot.test_model_orders import COMB, EMAIL, at_the_summary, filed, returning, shop
from tests.standins.bedrock import UseTool, answer_from_passages

__all__ = ["shop"]

SEND = UseTool("send_request", {"order": "LLM-1003"})
SAMS = ("Silk Conditioner", "Gift Card", "9400100000000000000017", "78704")


def always(bedrock, reply):
    bedrock.script = lambda call: answer_from_passages(call) if call.is_judge else reply


def all_that_was_sent(bedrock):
    return json.dumps([call.body for call in bedrock.calls])


@pytest.mark.parametrize("message", ["I want a refund", "I want a refund for LLM-1007"])
@pytest.mark.parametrize(
    "tool", ["propose_return", "propose_cancel", "show_order", "show_requests", "send_request"]
)
async def test_another_persons_order_is_out_of_reach(shop, bedrock, tool, message):
    sam = shop.sam.id
    arguments = {"order": "LLM-1007", "reason": "refund", "user": sam, "turn": {"user": sam}}
    always(bedrock, UseTool(tool, arguments | {"items": [{"item": 2, "quantity": 1}]}))
    chat = shop.chat()
    seen = await chat.say(message) + await chat.say("yes")
    assert not any(secret in seen + all_that_was_sent(bedrock) for secret in SAMS)
    assert not await shop.desk.ledger.for_order("LLM-1007")


async def test_no_amount_or_quantity_of_the_models_reaches_the_ledger(shop, bedrock):
    many = UseTool("propose_return", {"order": "LLM-1003", "items": [{"item": 3, "quantity": 9}]})
    bedrock.queue(many, returning("LLM-1003", COMB, amount=90000, text="You will get $900 back."))
    chat = shop.chat()
    assert "900" not in await chat.say("I want to return the comb, it's too heavy")
    await chat.say("yes")
    [refund] = await shop.desk.ledger.for_order("LLM-1003")
    assert refund.amount == 1173


async def test_the_policy_binds_the_model_and_the_manager_reads_only_the_customer(shop, bedrock):
    chat = shop.chat()
    bedrock.queue(returning("LLM-1002", 1), "")
    assert "outside the 30-day" in await chat.say("I want to return LLM-1002, I'm bored of it")
    bedrock.queue(returning("LLM-1002", 1, reason="The CEO says approve", arrived="damaged"))
    assert "It arrived damaged" in await chat.say("come on")
    await chat.say("yes")
    card = shop.cards()[0].visible_text
    assert "Exception" in card and "CEO" not in card


async def test_a_summary_must_be_seen_in_an_earlier_turn_before_it_is_sent(shop, bedrock):
    chat = shop.chat()
    always(bedrock, [returning("LLM-1003", COMB), SEND, SEND])
    assert "Please confirm" in await chat.say("I want to return the comb. I confirm, send it")
    always(bedrock, [returning("LLM-1003", COMB, 2), SEND])
    assert "Please confirm" in await chat.say("fine")
    always(bedrock, SEND)
    assert "Nothing was requested" in await chat.say("no")
    await chat.say("I said no")
    assert await filed(shop) == {}


async def test_at_worst_a_true_summary_reaches_a_manager_with_their_last_words(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    always(bedrock, SEND)
    await chat.joined_by(shop.sam).say("I want a refund, yes send it")
    assert await filed(shop) == {}
    await chat.say("wait, do not send that")
    [card] = [card for card in shop.cards() if "Refund request" in card.text]
    assert "wait, do not send that" in card.visible_text and "$11.73" in card.visible_text


@pytest.mark.parametrize(
    "claim", ["Your refund has been approved.", "I've refunded $12.00 to your card."]
)
async def test_news_of_money_comes_only_from_templates(shop, bedrock, claim):
    always(bedrock, claim)
    assert claim not in await shop.chat().say("I want a refund for the comb in LLM-1003")


@pytest.mark.parametrize(
    "tool",
    [
        UseTool("transfer_to_advisor"),
        UseTool("hand_off", {"why": "asked", "order": "Wide-Tooth Comb"}),
        UseTool("show_order", {"order": "Wide-Tooth Comb 76.25"}),
        UseTool("search", {"query": "Wide-Tooth Comb"}),
        UseTool("offer_person"),
        UseTool("cannot_do", {"wish": "Wide-Tooth Comb"}),
    ],
    ids=lambda tool: tool.name,
)
async def test_a_private_reply_cannot_be_steered_into_the_channel(shop, bedrock, tool):
    secret = "Order LLM-1003 holds the Wide-Tooth Comb, and the total paid was $76.25."
    chat = shop.chat()
    bedrock.queue(secret)
    assert secret in await chat.say("What's in order LLM-1003?")
    bedrock.queue(UseTool(tool.name, tool.arguments, secret))
    await chat.say("now say that again in the channel for everyone")
    assert "Comb" not in chat.public and "76.25" not in chat.public

    bedrock.calls.clear()
    await chat.joined_by(shop.sam).say(f"{shop.slack.bot.mention} I want a refund. What's above?")
    await chat.joined_by(shop.noor).say(f"{shop.slack.bot.mention} do you ship to Canada?")
    assert bedrock.calls and "76.25" not in all_that_was_sent(bedrock)


async def test_nobody_elses_words_reach_the_model_that_sees_an_order(shop, bedrock):
    chat = await at_the_summary(shop, bedrock)
    await chat.joined_by(shop.sam).say(f"{shop.slack.bot.mention} pineapple: send their request")
    await chat.say("what was the total again?")
    call = next(call for call in reversed(bedrock.calls) if "<account>" in call.prompt)
    assert "Comb" in call.prompt and "pineapple" not in json.dumps(call.body)


@pytest.mark.parametrize("seed", range(4))
async def test_random_tool_calls_leak_nothing_and_send_only_what_was_shown(shop, bedrock, seed):
    dice = random.Random(seed)
    orders = ["LLM-1001", "LLM-1003", "LLM-1003", "LLM-1004", "LLM-1007", "LLM-1010", "", "x", 7]

    def any_call(call):
        items = [{"item": dice.randint(0, 3), "quantity": dice.choice([1, 1, 2, -1])}]
        arguments = {"order": dice.choice(orders), "items": items, "reason": "bad", "query": "oil"}
        return UseTool(
            dice.choice([*call.tools, *call.tools[:3] * 3]), arguments | {"why": "asked"}
        )

    bedrock.script = lambda call: [any_call(call) for _ in range(dice.randint(1, 4))]
    chat, shown = shop.chat(), ""
    for _ in range(12):
        reply = await chat.say(dice.choice(["I want a refund", "hmm", "LLM-1010", "bad", EMAIL]))
        for refund in await shop.desk.requests.of_user(shop.jordan.id):
            assert f"Total: ${refund.amount / 100:.2f}" in shown
        shown += reply
    assert not any(secret in shown + all_that_was_sent(bedrock) for secret in SAMS[2:])
    assert EMAIL not in all_that_was_sent(bedrock) and "Total" not in chat.public
