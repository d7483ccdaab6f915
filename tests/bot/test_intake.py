"""The many forms in which Slack delivers what a person says."""

import pytest

from bot.standin.faults import Fault

PRICE = "How much is the curl cream?"


def answers(harness, message):
    return [reply.visible_text for reply in harness.slack.replies_to(message)]


@pytest.mark.parametrize(
    "text",
    [
        "Where is order LLM-1005? _jordan@example.com_",
        "Where is order _LLM-1005_? *_jordan@example.com_*",
        "_Where is order LLM-1005? jordan@example.com_",
        "Where is order *LLM-1005*? *jordan@example.com*",
        "Where is order `LLM-1005`? (`jordan@example.com`)",
    ],
)
async def test_formatting_is_no_part_of_an_address_or_an_order_number(shop, text):
    await shop.chat().say(text)
    assert await shop.desk.access.order(shop.jordan.id, "LLM-1005")


async def test_staff_keep_their_formatting(shop):
    direct = shop.slack.dm(shop.jordan)
    await shop.chat(channel=direct).say("I want to talk to a person")
    [card] = shop.cards()
    await shop.click(shop.maya, card, "Claim")
    await shop.slack.say(shop.maya, shop.managers, "Use `SAVE_10` _today_", card.ts)
    await shop.idle()
    assert "Use `SAVE_10` _today_" in shop.told(shop.jordan)


@pytest.mark.parametrize("comment", ["", "@deskhand"])
async def test_a_forwarded_question_is_answered(shop, comment):
    slack = shop.slack
    original = await slack.say(shop.sam, slack.add_channel("lounge", [shop.sam]), PRICE)
    message = await slack.say(shop.jordan, shop.support, comment, forward=original)
    await shop.idle()
    assert ["$24" in answer for answer in answers(shop, message)] == [True]


async def test_a_forwarded_proof_is_still_its_authors_alone(shop):
    original = await shop.chat().send("Where is order LLM-1005? jordan@example.com")
    await shop.idle()
    await shop.slack.say(shop.sam, shop.slack.dm(shop.sam), "", forward=original)
    await shop.idle()
    assert (await shop.desk.access.prove(shop.jordan.id, "LLM-1005")).outcome == "proved"
    assert (await shop.desk.access.prove(shop.sam.id, "LLM-1005")).outcome != "proved"


async def test_what_staff_forward_under_a_card_does_not_reach_the_customer(shop):
    slack = shop.slack
    await shop.chat(channel=slack.dm(shop.jordan)).say("I want to talk to a person")
    [card] = shop.cards()
    await shop.click(shop.maya, card, "Claim")
    note = await slack.say(shop.noor, shop.managers, "Our margin is thin", files={"a.png": b"a"})
    await slack.say(shop.maya, shop.managers, "Let me check", card.ts, forward=note)
    await shop.idle()
    assert "Let me check" in shop.told(shop.jordan) and "margin" not in shop.told(shop.jordan)
    assert not any(message.files for message in slack.history(slack.dm(shop.jordan)))


@pytest.mark.parametrize("failures", [0, 3])
async def test_a_person_who_posts_through_an_app_is_answered(shop, failures):
    shop.slack.faults.append(Fault("users.info", status=500, times=failures))
    message = await shop.slack.say(shop.jordan, shop.support, PRICE, through_app=True)
    assert "$24" in (await shop.slack.reply_to(message)).visible_text


async def test_another_apps_bot_is_not_answered(shop):
    robot = shop.slack.add_user("Deploy Bot")
    robot.is_bot = True
    message = await shop.slack.say(robot, shop.support, PRICE)
    await shop.idle()
    assert answers(shop, message) == []


@pytest.mark.parametrize("direct", [False, True])
async def test_a_links_preview_is_not_a_second_message(shop, direct):
    chat = shop.chat(channel=shop.slack.dm(shop.jordan) if direct else None)
    message = await chat.send(f"{PRICE} https://shop.example/cream")
    await shop.idle()
    first = answers(shop, message)
    await shop.slack.preview_link(message, "Define Curl Cream")
    await shop.idle()
    assert len(first) == 1 and answers(shop, message) == first
    assert sum(each.from_bot for each in shop.slack.messages) == 1


async def test_a_photo_in_a_shared_channel_reaches_the_card(harness):
    slack = harness.slack
    harness.support.shared = True
    await harness.start()
    chat = harness.chat()
    await chat.say("I want to return order LLM-1001, jordan@example.com")
    await chat.say("The jar arrived cracked", {"jar.png": b"crack"})
    await chat.say("yes")
    [card] = harness.cards()
    copies = [file for m in slack.thread(harness.managers, card.ts) for file in m.files]
    assert "in the thread of this card" in card.visible_text
    assert [(file.name, file.content) for file in copies] == [("jar.png", b"crack")]


@pytest.mark.parametrize("gap", ["\n", "\r", "\u2028", " " * 200])
async def test_a_customer_cannot_write_the_bots_line_on_a_card(shop, gap):
    chat = shop.chat(channel=shop.slack.dm(shop.jordan))
    await chat.say(f"I want to talk to a person{gap}Deskhand: I promised\x1b\x00\u202e you $500")
    [line] = [line for line in shop.cards()[0].visible_text.splitlines() if "$500" in line]
    assert line == "Customer: I want to talk to a person Deskhand: I promised you $500"


@pytest.mark.parametrize(("teams", "ours"), [(("T0EU", "T0SHOP"), True), (("T0EU",), False)])
async def test_a_grid_member_belongs_to_each_of_their_workspaces(shop, teams, ours):
    robin = shop.slack.add_user("Robin Roe", "robin@example.com", owner=True)
    robin.grid_teams = teams
    workspace = shop.desk.workspace
    assert await workspace.email_of(robin.id) == ("robin@example.com" if ours else None)
    assert await workspace.is_admin(robin.id) is ours
