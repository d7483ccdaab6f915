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
    monkeypatch.setattr(gaps, "differ_in_subject", lambda *_: False)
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


async def test_a_gap_and_its_answer_keep_to_their_product(shop, admin):
    async def ask(product, question="Is it safe to take on a plane?"):
        await (chat := shop.chat(shop.sam)).say(f"How much is the {product}?")
        reply = await chat.say(question)
        await shop.desk.redis.delete(shop.service.bot.key("asked", shop.support.id, shop.sam.id))
        return chat, reply

    chat, _ = await ask("hair oil")
    assert "About Moonlight Hair Oil" in await admin.run("gaps")
    assert f"p{chat.thread_ts.replace('.', '')}|Open the thread" in repr(admin.new[0].blocks)
    await admin.click("Answer this")
    assert "gets this answer" in await admin.submit({"Answer": "Yes, in hand luggage."})
    assert "hand luggage" in (await ask("hair oil"))[1]
    assert "hand luggage" in (await ask("comb", "Can I take the hair oil on a plane?"))[1]
    chat, reply = await ask("heat shield spray")
    assert "hand luggage" not in reply and "plane" not in " ".join(chat.buttons)

    assert "About Heat Shield Spray" in await admin.run("gaps")
    await admin.click("Answer this")
    await admin.submit({"Answer": "No, it is flammable."})
    assert "flammable" in (await ask("heat shield spray"))[1]
    assert "hand luggage" in (await ask("hair oil"))[1]
    assert not {"flammable.", "luggage."} & set((await ask("comb"))[1].split())


@pytest.mark.parametrize(
    "questions",
    [
        (
            "Do you have discounts?",
            "Do you have a student discount?",
            "Is there a senior discount?",
        ),
        ("Does the mask contain nuts?", "Does the mask contain gluten?"),
        ("Do you have a store in Paris?", "Do you have a store in London?"),
    ],
)
async def test_questions_that_need_different_answers_are_different_gaps(
    shop, stored_gaps, questions
):
    now = (await shop.desk.ledger.now()).timestamp()
    for number, question in enumerate(questions):
        filed = await stored_gaps(question, now + number)
    assert len(filed) >= 2 and filed[questions[-1]] == 1


async def test_the_unanswered_half_of_a_message_is_a_gap(shop, admin):
    assert "$24" in await shop.chat().say(f"{ANSWERED} {WRAPPING[0]}")
    listed = await admin.run("gaps")
    assert WRAPPING[0] in listed and ANSWERED not in listed and "1 failed conversation" in listed


async def test_a_gap_stays_if_its_saved_answer_is_not_given(shop, admin):
    await shop.chat().say(WRAPPING[0])
    await admin.run("gaps")
    await admin.click("Answer this")
    saved = await admin.submit({"Answer": "For $3.", "Only for these products": "Unicorn"})
    assert "did not give this answer" in saved and "1 gap," in await admin.run("gaps")


@pytest.fixture
def stored_gaps(shop):
    bot = shop.service.bot

    async def file(text, now, replica=None):
        await (replica or gaps.Gaps(bot)).file(
            batch := Batch(), text, gaps.GapQuestion(text, "U"), now
        )
        await bot.workers.push(batch)
        return {gap.id: gap.count for gap in await gaps.Gaps(bot).commonest(10)}

    return file


async def test_the_rarest_gap_makes_room_and_an_old_one_expires(shop, stored_gaps, monkeypatch):
    monkeypatch.setattr(gaps, "MOST_GAPS", 2)
    bot, now = shop.service.bot, (await shop.desk.ledger.now()).timestamp()
    replica = gaps.Gaps(bot)
    await stored_gaps("Are you hiring?", now, replica)
    await stored_gaps(WRAPPING[0], now + 1)
    await stored_gaps(WRAPPING[1], now + 2, replica)
    assert await stored_gaps("Who owns you?", now + 3) == {WRAPPING[0]: 2, "Who owns you?": 1}

    await replica.expire(batch := Batch(), now + 2.5 + gaps.KEPT_SECONDS)
    await bot.workers.push(batch)
    assert await stored_gaps(WRAPPING[1], now + 4, replica) == {WRAPPING[1]: 1, "Who owns you?": 1}
