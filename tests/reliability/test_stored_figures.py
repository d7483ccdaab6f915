"""Figures, votes and gaps from earlier formats are kept, and not passed off as resolved."""

import json
import re
import shutil
from datetime import date

import pytest

from bot.insights import gaps
from bot.insights.figures import Figures
from bot.standin.slack import SlackStandIn
from tests.bot.admin.conftest import Admin, results_in
from tests.desk import Chat
from tests.redis_servers import redis_server
from tests.reliability.stored_data import STORED, load, stored_harness


@pytest.fixture
async def upgraded(request, tmp_path, monkeypatch):
    """The desk on that data, on the day when it was stored."""
    folder = STORED / request.param
    keys = " ".join(json.loads((folder / "plain.json").read_text("utf-8"))["redis"])
    day = date.fromisoformat(re.search(r"figures:([\d-]+)", keys)[1])
    monkeypatch.setattr(Figures, "day_of", lambda self, moment: day)
    monkeypatch.setattr(gaps, "KEPT_SECONDS", 10**9)
    with redis_server() as server:
        async with SlackStandIn() as slack:
            harness = stored_harness(
                slack, shutil.copytree(folder / "shop", tmp_path / "s"), server.url
            )
            harness.support.members.add(harness.olu.id)
            load(folder / "plain.json", slack, server.url)
            await harness.start()
            yield harness
            await harness.stop()


@pytest.mark.parametrize("upgraded", ["format-1", "format-2"], indirect=True)
async def test_an_earlier_conversation_that_goes_on_is_counted_once(upgraded):
    thread = upgraded.slack.history(upgraded.support)[-1]
    await Chat(upgraded, upgraded.sam, upgraded.support, thread.ts).say("It is too long for me")
    await upgraded.chat().say("I want to talk to a human")
    stats = await Admin(upgraded).run("stats")
    assert "result unknown*\n2 (67%)" in stats and "3, with 1 hand-off" in stats
    assert results_in(stats) == {"resolved": 0, "answered": 0, "handed over": 1, "failed": 0}


@pytest.mark.parametrize("upgraded", ["format-2/figures"], indirect=True)
async def test_earlier_votes_and_gaps_carry_on(upgraded):
    admin = Admin(upgraded)
    stats = await admin.run("stats")
    assert "result unknown*\n3 (100%)" in stats and "3, with 1 hand-off" in stats
    assert "👍 1 · 👎 1" in stats and "3 asked, 1 unanswered" in stats
    await upgraded.chat().say("Is gift wrapping available?")
    listed = await admin.run("gaps")
    assert "2 gaps" in listed and "2 times unanswered" in listed and "1 time voted down" in listed

    voted_down = upgraded.slack.history(upgraded.support)[1]
    await Chat(upgraded, upgraded.jordan, upgraded.support, voted_down.ts).click("👍")
    assert "👍 2 · 👎 0" in await admin.run("stats") and "1 gap," in await admin.run("gaps")


@pytest.mark.parametrize("upgraded", ["format-1", "format-2"], indirect=True)
async def test_forget_takes_the_reason_off_an_earlier_card(upgraded):
    [card] = upgraded.cards()
    assert "greasy" in card.visible_text
    await Admin(upgraded).run(f"forget {upgraded.jordan.mention}")
    assert upgraded.cards() == [card] and "greasy" not in card.visible_text


@pytest.mark.parametrize("upgraded", ["format-2/figures"], indirect=True)
async def test_an_earlier_hand_offs_thread_is_sent_on_only_once_its_card_says_so(upgraded):
    [card] = upgraded.cards()
    under_card = Chat(upgraded, upgraded.maya, upgraded.managers, card.ts)
    assert "Asked for a person" in await Admin(upgraded).run("pending")
    await under_card.say("A known time-waster")
    await upgraded.click(upgraded.maya, card, "Claim")
    assert "is sent to the customer" in card.visible_text and "a human" in card.visible_text
    await under_card.say("Hello Sam")
    said = [m.visible_text for m in upgraded.slack.messages if m.channel is upgraded.support]
    assert "Hello Sam" in said[-1] and "time-waster" not in "".join(said)
