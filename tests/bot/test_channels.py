"""Channels that are shared, made public or replaced."""

import pytest

from bot.slack import workspace
from bot.standin.faults import Fault
from bot.support import moved_cards

WHERE = "Where is order LLM-1005? jordan@example.com"


def share(channel, slack):
    channel.shared = True


def make_public(channel, slack):
    channel.kind = "public"


def hide_from_the_bot(channel, slack):
    fault = Fault("conversations.info", status=500, times=None)
    fault.when = lambda call: call.args["channel"] == channel.id
    slack.faults.append(fault)


@pytest.mark.parametrize("shared", [False, True])
async def test_a_customer_channel_is_private_unless_it_is_shared(harness, shared):
    own = harness.slack.add_channel("jordan", [harness.jordan], private=True, shared=shared)
    await harness.start(customer_channels="jordan")
    chat = harness.chat(channel=own)
    await chat.say(WHERE)
    assert any(message.ephemeral for message in chat.new) is shared


@pytest.mark.parametrize("change", [share, make_public, hide_from_the_bot])
async def test_a_customer_channel_that_opens_up_gets_no_more_details(harness, change):
    own = harness.slack.add_channel("jordan", [harness.jordan], private=True)
    await harness.start(customer_channels="jordan")
    chat, card = await harness.request_refund(chat=harness.chat(channel=own))
    before = len(chat.seen)
    change(own, harness.slack)
    await harness.click(harness.maya, card, "Approve")
    assert "$32.00" in harness.told(harness.jordan)
    assert not any("$32" in message.visible_text for message in chat.seen[before:])
    later = harness.chat(channel=own)
    await later.say(WHERE)
    assert any(message.ephemeral for message in later.new)


async def test_cards_wait_while_the_managers_channel_is_shared(shop, monkeypatch):
    monkeypatch.setattr(workspace, "MANAGERS_CHANNEL_SECONDS", 0)
    shop.managers.shared = True
    await shop.chat().send("I want to talk to a person")
    await shop.slack.until(lambda: "no longer private" in shop.told(shop.olu))
    assert shop.cards() == []
    shop.managers.shared = False
    await shop.slack.until(shop.cards)


async def move_managers(harness):
    harness.managers = harness.slack.add_channel("approvals", [harness.maya], private=True)
    await harness.restart(managers_channel="approvals")
    await harness.idle()


@pytest.mark.parametrize("bot_has_left", [False, True])
async def test_open_cards_follow_the_managers_to_a_new_channel(shop, bot_has_left):
    slack, direct = shop.slack, shop.chat(shop.sam, shop.slack.dm(shop.sam))
    await shop.request_refund()
    await direct.say("I want to talk to a person")
    await direct.say("My parcel is lost")
    old = shop.cards()
    if bot_has_left:
        shop.managers.members.remove(slack.bot.id)
    await move_managers(shop)
    await moved_cards.bring_cards(shop.service.bot)
    await shop.idle()

    refund, handoff = sorted(shop.cards(), key=lambda card: "needs a person" in card.text)
    assert "My parcel is lost" in handoff.visible_text
    assert [bool(card.buttons) for card in old] == [bot_has_left] * 2
    await shop.click(shop.maya, refund, "Approve")
    assert "Approved by" in refund.visible_text
    await shop.click(shop.maya, handoff, "Claim")
    await slack.say(shop.maya, shop.managers, "I have found it", handoff.ts)
    await shop.idle()
    assert "I have found it" in shop.told(shop.sam)


async def test_a_card_that_the_old_channel_refused_is_posted_in_the_new_one(shop):
    shop.managers.archived = True
    await shop.chat().say("I want to talk to a person")
    assert shop.cards() == []
    await move_managers(shop)
    assert len(shop.cards()) == 1


async def test_a_closed_card_stays_where_it_is(shop):
    _, card = await shop.request_refund()
    await shop.slack.click(shop.maya, card, "Deny")
    await shop.submit(shop.maya, {"note": "It was used"})
    await move_managers(shop)
    assert shop.cards() == [] and "It was used" in card.visible_text
