import re
from collections import Counter
from datetime import date, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.admin.stats import chart
from bot.insights.figures import Day
from bot.insights.results import RESULTS
from tests.bot.admin.conftest import results_in
from tests.standins.bedrock import Bedrock

QUESTION = "Is the Define Curl Cream safe for color-treated hair?"


async def test_stats_count_each_conversation_once_and_show_the_money(shop, admin):
    answered, lost = shop.chat(), shop.chat(shop.sam)
    await answered.say(QUESTION)
    await answered.say("How much is it?")
    await lost.say("Are you hiring warehouse staff?")
    await lost.say("Do you offer gift wrapping?")
    await shop.chat(shop.sam).say("Who won the world cup in 1998?")
    _, card = await shop.request_refund()
    await shop.click(shop.maya, card, "Approve")
    await shop.click(shop.maya, card, "Mark as paid")
    [refund] = await shop.desk.ledger.for_order("LLM-1001")

    figures = await admin.run("stats 30")
    assert "4, with 1 hand-off" in figures and results_in(figures) == dict.fromkeys(RESULTS, 1)
    assert refund.amount == 3200 and "$32.00 paid, $32.00 approved" in figures
    assert "█████▓▓▓▓▓▒▒▒▒▒░░░░░ 4" in figures


async def test_why_explains_a_reply_from_its_link_or_the_customers(shop, admin):
    for channel in (shop.support, shop.slack.dm(shop.jordan)):
        chat = shop.chat(channel=channel)
        asked = await chat.send(QUESTION)
        reply = await shop.slack.reply_to(asked)
        explained = await admin.run(f"why {shop.slack.permalink(reply)}")
        assert "classify → product advisor" in explained and "define-curl-cream.md" in explained
        assert await admin.run(f"why {shop.slack.permalink(asked)}") == explained

    follow_up = reply.buttons[-1].label
    await chat.click(follow_up)
    assert follow_up in await admin.run(f"why {shop.slack.permalink(chat.new[-1])}")
    await shop.chat().say("I want to talk to a human")
    assert "no record" in await admin.run(f"why {shop.slack.permalink(shop.cards()[0])}")
    assert "Copy link" in await admin.run("why not")


async def test_a_models_calls_and_dropped_sentences_are_shown(harness, admin, monkeypatch):
    answer = "Yes, it is safe for color-treated hair. It costs $987."
    async with Bedrock(lambda call: answer) as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        shop = await harness.start(model="bedrock_converse:us.amazon.nova-2-lite-v1:0")
        reply = await shop.slack.reply_to(await shop.chat().send(QUESTION))
    explained = await admin.run(f"why {shop.slack.permalink(reply)}")
    assert "nova-2-lite" in explained and "Dropped `It costs $987.`" in explained
    assert f"*Model calls*\n{len(bedrock.calls)}" in await admin.run("stats")
    await shop.click(shop.jordan, reply, "👍")
    stats = await admin.run("stats")
    used = sum(map(int, re.search(r"(\d+) in (\d+) out", stats.replace(",", "")).groups()))
    assert used > 0 and f"per resolved conversation*\n{used:,}" in stats
    assert "tokens used today" in await admin.run("status")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 366), st.lists(st.integers(0, 10**6), min_size=1, max_size=9))
def test_the_chart_loses_no_conversation_and_always_fits(length, counts):
    totals = (counts * length)[:length]
    split = [Counter(resolved=t // 3, failed=t - t // 3) for t in totals]
    days = [Day(date(2026, 1, 1) + timedelta(n), results) for n, results in enumerate(split)]
    lines = chart(days).splitlines()
    assert sum(int(line.split()[-1].replace(",", "")) for line in lines) == sum(totals)
    assert len(lines) <= 15 and all(line.count("█") + line.count("░") <= 20 for line in lines)


async def test_money_that_is_called_off_is_no_longer_approved(harness, admin, tmp_path):
    policy = harness.own_shop(tmp_path) / "docs" / "returns-policy.md"
    policy.write_text(policy.read_text().replace("send_back: no", "send_back: Post it to us."))
    shop = await harness.start()
    _, card = await shop.request_refund()
    await shop.click(shop.maya, card, "Approve")
    assert "$0.00 paid, $32.00 approved" in await admin.run("stats")
    await shop.slack.click(shop.maya, card, "Call off")
    await shop.submit(shop.maya, {"Reason": "It never came back"})
    assert "$0.00 paid, $0.00 approved" in await admin.run("stats")
