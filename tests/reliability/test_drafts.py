"""A draft reaches the customer once, whoever clicks where and whenever a worker dies."""

import asyncio
import hashlib

import pytest

from bot.standin import payloads
from tests.bot.admin.conftest import Admin
from tests.processes import Replica
from tests.standins.bedrock import MODEL

pytestmark = pytest.mark.timeout(400)

PRICE = "How much is the curl cream?"
WAITING = "The team has your question"
PATIENCE = 120


def sent_to(slack, user, question):
    """All that the bot has posted for them: under their question, or directly."""
    messages = {*slack.thread(question.channel, question.ts), *slack.dm(user).by_ts.values()}
    return [m.visible_text for m in sorted(messages, key=lambda m: m.ts) if m.from_bot]


def card_of(harness, user):
    [card] = [card for card in harness.cards() if user.id in str(card.blocks)]
    return card


async def until_idle(harness, redis):
    async def is_idle():
        return not await redis.zcard(f"{harness.settings['namespace']}:lanes:due")

    await harness.slack.until(is_idle, PATIENCE)


async def test_two_staff_send_a_draft_at_once_on_two_replicas(harness, redis):
    slack, staff = harness.slack, (harness.maya, harness.noor)
    # Over HTTP, so that each click reaches the replica that it is meant for.
    http = {"slack_app_token": "", "slack_signing_secret": slack.signing_secret}
    settings = harness.settings | http

    async def send(replica, user, card, button):
        slack.deliver_to(f"{replica.url}/slack/events")
        return await slack.sender.send("interactive", payloads.click(slack, user, card, button))

    async with Replica(harness.shop, settings) as one, Replica(harness.shop, settings) as other:
        slack.deliver_to(f"{one.url}/slack/events")
        slack.sender.ack_timeout = PATIENCE
        await slack.command(harness.olu, harness.support, "/deskhand", "mode draft")
        await until_idle(harness, redis)
        for number in range(10):
            user = slack.add_user(f"Customer {number}")
            question = await slack.say(user, (harness.support, slack.dm(user))[number % 2], PRICE)
            await until_idle(harness, redis)
            card, before = card_of(harness, user), len(slack.messages)
            replicas = (one, other) if number < 5 else (other, one)
            clicks = [
                send(*each, card, card.buttons[0]) for each in zip(replicas, staff, strict=True)
            ]
            assert all(click.acked for click in await asyncio.gather(*clicks))
            await until_idle(harness, redis)

            waiting, answer = sent_to(slack, user, question)
            assert WAITING in waiting and "$24" in answer
            [refusal] = [message for message in slack.messages[before:] if message.ephemeral]
            [winner] = set(staff) - {refusal.only_for}
            assert "dealt with already" in refusal.visible_text
            assert f"Sent unchanged by {winner.mention}" in str(card.blocks) and not card.buttons

    await harness.start()
    slack.deliver_to()
    assert "(10 of 10)" in await Admin(harness).run("stats")


@pytest.mark.parametrize("way", ["in a channel", "directly", "edited", "about an order"])
async def test_a_crash_at_any_step_ends_with_one_card_and_one_answer(
    harness, redis, bedrock, reaper, way
):
    """From the customer's question to the answer that staff have sent."""
    slack, admin, words, expected = harness.slack, Admin(harness), PRICE, [WAITING, "$24"]
    if way == "about an order":
        bedrock.script = lambda call: "1 OK" if call.is_judge else "It has been delivered."
        words = "Has order LLM-1001 come?"
        expected = [WAITING, "in a direct message", "has been delivered"]
    elif way == "edited":
        expected = [WAITING, "$20"]
    await harness.start(**{"model": MODEL} if way == "about an order" else {})
    await admin.run("mode draft")

    async def ask(number, fatal):
        user = slack.add_user(f"Customer {number}", "jordan@example.com")
        channel = slack.dm(user) if way == "directly" else harness.support
        question = await slack.say(user, channel, words, deliver=False)
        asked = f"{channel.id}:{question.ts}"
        talk = channel.id if way == "directly" else asked
        card = f"out:draft:{hashlib.sha256(f'{asked}:reply'.encode()).hexdigest()[:10]}"
        reaper.watch(user, fatal, inbox=f"in:{talk}", replies=f"out:{talk}", card=card)
        await slack.deliver(question)
        return user, question

    async def see_through(cases):
        await until_idle(harness, redis)
        for user, question in cases:
            [waiting] = sent_to(slack, user, question)
            assert WAITING in waiting, reaper.deaths.get(user)
            await slack.click(
                harness.maya, card_of(harness, user), "Edit" if way == "edited" else "Send"
            )
            if way == "edited":
                await slack.submit(harness.maya, {"reply": "It is $20 this week."})
        await until_idle(harness, redis)
        return cases

    cases = []
    for number in range(2):
        cases += await see_through([await ask(number, None)])
    steps = reaper.steps(*(user for user, _ in cases))
    cases += await see_through([await ask(n, step) for n, step in enumerate(steps, start=2)])

    assert {step.lane for step in steps} == {"inbox", "replies", "card"}
    assert [reaper.deaths.get(user) for user, _ in cases[2:]] == steps
    for user, question in cases:
        step, told = reaper.deaths.get(user), sent_to(slack, user, question)
        assert len(told) == len(expected), step
        assert all(part in text for part, text in zip(expected, told, strict=True)), step
        ending = "Edited and sent" if way == "edited" else "Sent unchanged"
        assert ending in card_of(harness, user).visible_text, step
    assert not harness.told(harness.olu) and not harness.told(harness.maya)
    unchanged = 0 if way == "edited" else len(cases)
    assert f"({unchanged} of {len(cases)})" in await admin.run("stats")
