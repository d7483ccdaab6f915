"""`stats` against what customers saw and did in Slack."""

import random
import re
from collections import Counter
from datetime import UTC, datetime

import orjson
import pytest

from bot.insights.figures import Figures
from bot.insights.results import RESULTS
from tests.bot.admin.conftest import results_in

DAY = 24 * 3600
ANSWERED = (
    "How much is the Define Curl Cream?",
    "How long does shipping take?",
    "What is your return policy?",
)
UNANSWERED = "Are you hiring warehouse staff?"
PERSON = "I want to talk to a human"
STATUS = "Where is my order LLM-1005? jordan@example.com"
RETURN = "I want to return order LLM-1001, jordan@example.com"
REQUEST = [RETURN, "It made my hair greasy", "yes"]


async def play(chat, steps):
    """A step in brackets presses the latest button whose label begins so."""
    for step in steps:
        if step.startswith("["):
            labels = (button.label for m in reversed(chat.seen) for button in m.buttons)
            await chat.click(next(label for label in labels if label.startswith(step[1:-1])))
        else:
            await chat.say(step)


@pytest.mark.parametrize(
    ("steps", "result", "listed"),
    [
        ([ANSWERED[0]], "answered", ""),
        ([ANSWERED[0], "How much is the Silk Conditioner?"], "answered", ""),
        ([ANSWERED[0], "great, thanks"], "answered", ""),
        ([ANSWERED[0], "lovely, many thanks", "[👍]"], "resolved", ""),
        ([UNANSWERED, "great, thanks"], "failed", "Unanswered"),
        ([ANSWERED[0], "thanks, but that's not my question"], "failed", "Voted down"),
        ([ANSWERED[1], "what about express?"], "answered", ""),
        ([ANSWERED[0], "thanks, I'll shop elsewhere"], "answered", ""),
        ([ANSWERED[0], "yes"], "resolved", ""),
        ([ANSWERED[0], "no"], "failed", "Voted down"),
        ([ANSWERED[0], "[👎]", "thanks"], "failed", "Voted down"),
        ([ANSWERED[0], "[👎]", "[👍]"], "resolved", ""),
        ([ANSWERED[1], "but how long will shipping take"], "failed", "Asked again"),
        ([ANSWERED[1], ANSWERED[1], "[👍]"], "resolved", ""),
        ([UNANSWERED, "thanks"], "failed", "Unanswered"),
        ([UNANSWERED, ANSWERED[0], "[👍]"], "failed", "Unanswered"),
        (["lol"], "failed", "Unanswered"),
        ([STATUS], "answered", ""),
        ([STATUS, "[👍]"], "resolved", ""),
        ([STATUS, "where is LLM-1005??"], "failed", "Asked again"),
        ([RETURN, ANSWERED[1]], "failed", "Left in the middle"),
        (REQUEST, "handed over", ""),
        ([RETURN, "that didn't help", "yes"], "handed over", ""),
        ([*REQUEST, "[Withdraw]"], "answered", ""),
        ([ANSWERED[0], "[👍]", PERSON], "handed over", ""),
    ],
)
async def test_how_a_conversation_is_counted(shop, admin, steps, result, listed):
    await play(chat := shop.chat(), steps)
    assert +Counter(results_in(await admin.run("stats"))) == {result: 1}
    await admin.run("gaps")
    links = re.findall(r"/archives/\w+/p([^|]+)\|([\w ]+)>: ", repr(admin.new[0].blocks))
    assert [what for _, what in links] == [listed] * bool(listed)
    assert all(chat.thread_ts.replace(".", "") in link.replace(".", "") for link, _ in links)


async def test_it_asks_once_whether_it_helped_and_shows_the_subjects(shop, admin):
    chat = shop.chat()
    await play(chat, ["hello", *ANSWERED])
    assert ["Did this help?" in m.visible_text for m in chat.seen] == [False, True, False, False]
    await shop.chat(shop.sam).say(ANSWERED[0])
    assert "*Commonest subjects*\n• Define Curl Cream: 2\n" in await admin.run("stats")


async def age(shop, conversation, seconds):
    """As if the last message there had been written that much earlier."""
    key = shop.service.bot.key("talk", conversation)
    record = orjson.loads(await shop.desk.redis.get(key))
    record["session"]["active"] -= seconds
    await shop.desk.redis.set(key, orjson.dumps(record), keepttl=True)


async def test_a_direct_message_after_a_days_silence_counts_on_its_own_day(
    shop, admin, monkeypatch
):
    chat, day_of = shop.chat(channel=shop.slack.dm(shop.jordan)), Figures.day_of
    with monkeypatch.context() as earlier:
        earlier.setattr(Figures, "day_of", lambda self, moment: day_of(self, moment - 2 * DAY))
        await chat.say(PERSON)
        await shop.click(shop.maya, shop.cards()[-1], "Resolve")
    await age(shop, chat.channel.id, 2 * DAY)
    await chat.say(ANSWERED[0])
    await age(shop, chat.channel.id, DAY - 60)
    await chat.say(PERSON)
    assert "1, with 1 hand-off" in await admin.run("stats 1")
    stats = await admin.run("stats")
    assert "2, with 2 hand-offs" in stats and results_in(stats)["handed over"] == 2


async def test_a_request_is_resolved_only_once_it_is_carried_out(shop, admin):
    chat, card = await shop.request_refund(chat=shop.chat(channel=shop.slack.dm(shop.jordan)))
    await age(shop, chat.channel.id, 2 * DAY)
    await chat.say(ANSWERED[0])
    await shop.click(shop.maya, card, "Approve")
    assert +Counter(results_in(await admin.run("stats"))) == {"handed over": 1, "answered": 1}
    await shop.click(shop.maya, card, "Mark as paid")
    assert +Counter(results_in(await admin.run("stats"))) == {"resolved": 1, "answered": 1}


async def test_a_denied_request_is_not_resolved_even_after_a_thumb_up(shop, admin):
    await play(chat := shop.chat(), [ANSWERED[0], "[👍]"])
    _, card = await shop.request_refund(chat=chat)
    await shop.click(shop.maya, card, "Deny")
    await shop.slack.until(lambda: shop.slack.modal(shop.maya))
    await shop.submit(shop.maya, {"note": "It was used up."})
    assert +Counter(results_in(await admin.run("stats"))) == {"handed over": 1}


async def test_a_yes_does_not_resolve_a_draft_that_still_waits(shop, admin):
    await admin.run("mode draft")
    await play(shop.chat(), [ANSWERED[0], "yes please"])
    assert +Counter(results_in(await admin.run("stats"))) == {"failed": 1}


async def test_each_kind_of_request_is_its_own_subject(shop, admin):
    await shop.chat().say("I want to exchange order LLM-1001, jordan@example.com")
    await shop.chat(shop.sam).say("Please change the delivery address of order LLM-1002")
    await shop.chat().say("My lawyer will be in touch")
    subjects = re.findall(r"• (.+): 1", await admin.run("stats"))
    assert sorted(subjects) == [
        "Address changes",
        "Exchanges",
        "Threatens legal action or a chargeback",
    ]


async def test_after_the_offer_of_a_person_a_new_wish_is_its_own_conversation(shop, admin):
    await shop.chat().say(UNANSWERED)
    await shop.request_refund()
    assert +Counter(results_in(await admin.run("stats"))) == {"failed": 1, "handed over": 1}
    await shop.chat(shop.sam).say(UNANSWERED)
    await shop.chat(shop.sam).say("yes please")
    assert UNANSWERED in shop.cards()[-1].visible_text


async def test_a_double_click_gets_one_answer_and_a_second_vote_no_thanks(shop):
    chat = shop.chat()
    await chat.say(ANSWERED[0])
    [answer] = chat.new
    follow_up = answer.buttons[-1].label
    for label in (follow_up, follow_up, "👍", "👍", "👎"):
        await shop.slack.click(shop.jordan, answer, label)
    await shop.idle()
    seen = [message.visible_text for message in chat.seen]
    assert len(seen) == 3 and sum("Thanks for the feedback" in text for text in seen) == 1


def as_slack_saw(chat, steps):
    """The result, from the thread's messages and the customer's own actions alone."""
    replies = "\n".join(message.visible_text for message in chat.seen)
    thread = f"p{chat.thread_ts.replace('.', '')}"
    cards = [card.visible_text for card in chat.harness.cards() if thread in repr(card.blocks)]
    if any("request for" not in card for card in cards):
        return "handed over"
    votes, last = {}, None
    for step in steps:
        if step in ANSWERED:
            votes[last := step] = "again" if step in votes else ""
        elif step in ("[👍]", "[👎]"):
            votes[last] = step
    left = steps[-1].startswith("I want to return")
    if "I don't know" in replies or left or {"again", "[👎]"} & set(votes.values()):
        return "failed"
    if cards:
        return "resolved" if all("Marked as paid" in card for card in cards) else "handed over"
    return "resolved" if any(votes.values()) else "answered"


@pytest.mark.parametrize("seed", [1, 2])
async def test_stats_agree_with_what_slack_saw_of_random_traffic(harness, admin, tmp_path, seed):
    chance, count = random.Random(seed), 16
    order = {
        "email": "jordan@example.com",
        "placed_at": f"{datetime.now(UTC):%F}",
        "status": "delivered",
    }
    orders = [
        order | {"number": f"RT-{7000 + n}", "items": [{"name": "Comb", "quantity": 1, "price": n}]}
        for n in range(1, count + 1)
    ]
    (harness.own_shop(tmp_path) / "orders" / "more.json").write_bytes(orjson.dumps(orders))
    shop, scripts = await harness.start(messages_per_hour=1000), {}
    for order in orders:
        steps = [chance.choice(ANSWERED)]
        steps += chance.choices([*ANSWERED, "[👍]", "[👎]", "thanks"], k=chance.randrange(3))
        start = f"I want to return order {order['number']}, jordan@example.com"
        steps += chance.choice(
            [[], [], [UNANSWERED], [PERSON], [start], *[[start, *REQUEST[1:]]] * 2]
        )
        scripts[shop.chat()] = steps
    waiting = {chat: list(steps) for chat, steps in scripts.items()}
    while waiting := {chat: steps for chat, steps in waiting.items() if steps}:
        chat = chance.choice(list(waiting))
        await play(chat, [waiting[chat].pop(0)])
    for card in [card for card in shop.cards() if "request for" in card.visible_text]:
        for label in chance.choice([[], ["Approve"], ["Approve", "Mark as paid"]]):
            await shop.click(shop.maya, card, label)

    stats = await admin.run("stats")
    seen = Counter(as_slack_saw(chat, steps) for chat, steps in scripts.items())
    assert results_in(stats) == seen and set(seen) == set(RESULTS)
    handoffs = sum("needs a person" in card.visible_text for card in shop.cards())
    assert f"{count}, with {handoffs} hand-off" in stats
    assert f"{seen['failed']} failed conversation" in await admin.run("gaps")
    approved = paid = 0
    for text in (card.visible_text for card in shop.cards()):
        amount = sum(map(int, re.findall(r"Approved by .*? for \$(\d+)\.00", text)))
        approved, paid = approved + amount, paid + amount * ("Marked as paid" in text)
    assert f"${paid}.00 paid, ${approved}.00 approved" in stats
