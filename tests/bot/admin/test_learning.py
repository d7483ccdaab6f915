import pytest

from bot.insights import gaps
from bot.queue.lanes import Batch

WRAPPING = ("Do you offer gift wrapping?", "Is gift wrapping available?", "can you gift wrap it?")
ANSWERED = "How much is the Define Curl Cream?"


async def test_gaps_are_grouped_by_meaning_and_an_answer_closes_one(shop, admin):
    await shop.chat().say("Are you hiring <!channel> warehouse staff?")
    for question in WRAPPING:
        await shop.chat(shop.sam).say(question)
        if question == WRAPPING[0]:
            await shop.restart()
    listed = await admin.run("gaps")
    assert "2 gaps" in listed
    assert listed.index("3 times unanswered") < listed.index("hiring")

    await admin.click("Answer this")
    assert (await admin.form())["also_asked"].splitlines() == list(WRAPPING)
    assert await shop.desk.added.all() == []
    assert "gets this answer" in await admin.submit({"Answer": "Yes, for $3 an order."})
    for question in (*WRAPPING, "Do you do gift wrapping?"):
        assert "$3" in await shop.chat().say(question)
    listed = await admin.run("gaps")
    assert "1 gap," in listed and "wrap" not in listed
    await admin.click("Dismiss")
    assert "No gaps" in await admin.run("gaps")


async def test_a_phrasing_that_the_admin_takes_out_stays_a_gap(shop, admin, monkeypatch):
    monkeypatch.setattr(gaps, "SAME_MEANING", -1)
    asked = ["Do you offer gift wrapping?", "Are you hiring warehouse staff?"]
    for question in asked:
        await shop.chat().say(question)
    assert "1 gap," in await admin.run("gaps")
    await admin.click("Answer this")
    await admin.submit({"Answer": "Wrapping is $3 an order.", "Also asked as": asked[0]})
    listed = await admin.run("gaps")
    assert asked[1] in listed and asked[0] not in listed


async def test_a_person_has_one_vote_on_an_answer_and_may_change_it(shop, admin):
    chat = shop.chat()
    await chat.say(ANSWERED)
    assert "Thanks for the feedback" in await chat.click("👎")
    await chat.click("👎")
    await chat.joined_by(shop.sam).click("👍")
    assert "👍 1 · 👎 1" in await admin.run("stats")
    listed = await admin.run("gaps")
    assert ANSWERED in listed and "1 time voted down" in listed

    await chat.click("👍")
    assert "👍 2 · 👎 0" in await admin.run("stats")
    assert "No gaps" in await admin.run("gaps")


async def test_an_answer_that_was_voted_down_can_be_replaced(shop, admin):
    question, chat = "How long does shipping take?", shop.chat(channel=shop.slack.dm(shop.jordan))
    await chat.say(question)
    await chat.click("👎")
    await admin.run("gaps")
    await admin.click("Answer this")
    await admin.submit({"Answer": "Parcels now arrive within 9 days."})
    assert "9 days" in await shop.chat().say(question)
    assert "No gaps" in await admin.run("gaps")


async def test_a_resolved_reply_becomes_an_faq_without_personal_details(shop, admin):
    shop.managers.members.add(shop.olu.id)
    chat = shop.chat()
    await chat.say("Jordan Lee asking: do you offer gift wrapping? Mail jordan@example.com")
    await chat.say("yes")
    await chat.joined_by(shop.maya).say(
        "Hi Jordan, we gift wrap any order for $3. I have added it to LLM-1001 and will ring "
        "415-555-0134."
    )
    [card] = shop.cards()
    await shop.click(shop.maya, card, "Resolve")
    await shop.slack.click(shop.maya, card, "Save the reply as an FAQ")
    await shop.slack.until(lambda: "Only Deskhand's admins" in shop.told(shop.maya))
    assert shop.slack.modal(shop.maya) is None

    await admin.click("Save the reply as an FAQ", card)
    await admin.submit()
    [saved] = await shop.desk.added.all()
    for detail in ("Jordan", "Lee", "example.com", "1001", "555"):
        assert detail.lower() not in repr(saved).lower().replace(saved.by.lower(), "")
    assert "$3" in await shop.chat(shop.sam).say("Do you offer gift wrapping?")
    assert "No gaps" in await admin.run("gaps")


@pytest.fixture
def stored_gaps(shop):
    office = shop.service.office

    async def file(text, now, replica=None):
        await (replica or gaps.Gaps(office)).file(batch := Batch(), text, gaps.Ask(text, "U"), now)
        await office.workers.push(batch)
        return {gap.id: gap.count for gap in await gaps.Gaps(office).commonest(10)}

    return file


async def test_the_rarest_gap_makes_room_and_an_old_one_expires(shop, stored_gaps, monkeypatch):
    monkeypatch.setattr(gaps, "MOST_GAPS", 2)
    office, now = shop.service.office, (await shop.desk.ledger.now()).timestamp()
    replica = gaps.Gaps(office)
    await stored_gaps("Are you hiring?", now, replica)
    await stored_gaps(WRAPPING[0], now + 1)
    await stored_gaps(WRAPPING[1], now + 2, replica)
    assert await stored_gaps("Who owns you?", now + 3) == {WRAPPING[0]: 2, "Who owns you?": 1}

    await replica.expire(batch := Batch(), now + 2.5 + gaps.KEPT_SECONDS)
    await office.workers.push(batch)
    assert await stored_gaps(WRAPPING[1], now + 4, replica) == {WRAPPING[1]: 1, "Who owns you?": 1}
