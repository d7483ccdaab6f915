"""Proof by a mailed code, in whole conversations, with a real SMTP server on loopback."""

import re

import pytest
from structlog.testing import capture_logs

from bot.commands.rehearsal import open_rehearsal
from bot.settings import load_settings
from bot.standin.mail import MailCatcher
from bot.storage.backup import backup, restore
from tests.standins.bedrock import MODEL, UseTool
from tools.mail import MailFailed
from tools.proof.codes import CODES_FOR_A_USER, CODES_FOR_AN_ADDRESS

EMAIL = "jordan@example.com"


@pytest.fixture
async def mail(harness):
    async with (catcher := MailCatcher()).running():
        harness.settings |= {"smtp_url": catcher.url, "mail_from": "help@shop.example"}
        yield catcher


@pytest.fixture
async def shop(harness, mail):
    return await harness.start()


def last_code(mail):
    return re.search(r"\d{6}", mail.mails[-1].text)[0]


def another_than(code):
    return f"{(int(code) + 1) % 10**6:06}"


async def waiting_for_code(shop, user=None, channel=None):
    chat = shop.chat(user, channel)
    assert "e-mailed a six-digit code" in await chat.say(f"Where is order LLM-1001? {EMAIL}")
    return chat


async def owns(shop, user):
    return bool(await shop.desk.access.recent(user.id))


async def everything_stored(shop):
    redis, read = shop.desk.redis, {}
    commands = {"string": ["GET"], "hash": ["HGETALL"], "set": ["SMEMBERS"]}
    commands |= {"list": ["LRANGE", 0, -1], "zset": ["ZRANGE", 0, -1], "ReJSON-RL": ["JSON.GET"]}
    for key in await redis.keys(f"*{shop.desk.namespace}*"):
        if command := commands.get(await redis.type(key)):
            reply = await redis.execute_command(command[0], key, *command[1:], NEVER_DECODE=[])
            read[key] = repr(reply)
    return read


async def test_a_code_proves_the_address_and_the_card_says_so(shop, mail):
    chat = shop.chat()
    assert "I'll send a code" in await chat.say("I want to return order LLM-1001")
    assert "I'll send a code" in await chat.say("Jordan Lee, 94107")
    assert "Mask" not in await chat.say("It's Jordan@Example.com")
    assert [each.to for each in mail.mails] == [EMAIL]
    assert "$32.00" in await chat.say(last_code(mail))
    await chat.click("Changed my mind")
    await chat.say("yes")
    assert "code mailed to the order's" in shop.cards()[0].visible_text
    access = shop.desk.access
    order = await access.order(shop.jordan.id, "LLM-1004")
    assert await access.is_strongly_proved(shop.jordan.id, order)


async def test_the_form_takes_both_and_finds_orders_without_a_number(shop, mail):
    chat = shop.chat()
    assert "order number" in await chat.say("Where is my order?")
    for typed in (lambda: EMAIL, lambda: last_code(mail)):
        await chat.click("Enter it privately")
        reply = await chat.submit({"details": typed()})
    assert "LLM-1001" in reply and "LLM-1005" in reply and "LLM-1007" not in reply
    assert "LLM-" not in chat.public


async def test_a_code_may_be_entered_in_a_direct_message(shop, mail):
    await waiting_for_code(shop)
    direct = shop.chat(channel=shop.slack.dm(shop.jordan))
    assert "LLM-1001" in await direct.say(f"my code is {last_code(mail)}, thanks")


async def test_an_address_without_orders_is_treated_alike(shop, mail, monkeypatch):
    async def by_email(*_):
        raise AssertionError("looking up orders would show in the time taken")

    monkeypatch.setattr(shop.desk.commerce.source, "by_email", by_email)
    replies = [
        await shop.chat(user).say(f"Where is order LLM-1001? {address}")
        for user, address in ((shop.jordan, EMAIL), (shop.sam, "nobody@example.com"))
    ]
    assert replies[0] == replies[1] and "six-digit code" in replies[0]
    assert [each.to for each in mail.mails] == [EMAIL, "nobody@example.com"]


async def test_proving_ones_own_address_opens_nobody_elses_order(shop, mail):
    chat = shop.chat(shop.sam)
    await chat.say("Where is order LLM-1001? sam@example.com")
    reply = await chat.say(last_code(mail))
    assert "wasn't placed with that" in reply and "Mask" not in reply


async def test_a_bystander_gains_nothing_from_a_code_in_the_channel(shop, mail):
    sam = await waiting_for_code(shop, shop.sam)
    jordan = await waiting_for_code(shop)
    assert "Mask" in await jordan.say(last_code(mail))
    assert "Mask" not in await sam.say(last_code(mail))
    assert await owns(shop, shop.jordan) and not await owns(shop, shop.sam)


async def test_a_strangers_code_dies_when_the_owner_asks_about_it(shop, mail):
    sam = await waiting_for_code(shop, shop.sam)
    await shop.chat().say(f"Why did you send me {last_code(mail)}?")
    assert "no longer works" in await sam.say(last_code(mail))
    assert not await owns(shop, shop.sam)


async def test_three_tries_then_only_a_new_code_works(shop, mail):
    chat = await waiting_for_code(shop)
    first = last_code(mail)
    assert "isn't the code" in await chat.say(another_than(first))
    assert "isn't the code" in await chat.say(f"{another_than(first)}, or {first}")
    assert "no longer works" in await chat.say(another_than(first))
    assert "no longer works" in await chat.say(first)
    await chat.click("Send a new code")
    code = last_code(mail)
    assert "Mask" in await chat.say(f"{code[:3]} {code[3:]}")


async def test_a_code_expires(shop, mail):
    chat, redis = await waiting_for_code(shop), shop.desk.redis
    for key in await redis.keys(f"{shop.desk.namespace}:codes:*"):
        assert await redis.ttl(key) > 0
    [live] = await redis.keys(f"{shop.desk.namespace}:codes:live:*")
    assert await redis.ttl(live) <= 600
    await redis.delete(live)
    assert "no longer works" in await chat.say(last_code(mail))


async def test_other_numbers_are_not_taken_for_the_code(shop, mail):
    await waiting_for_code(shop)
    for text in ("order 123456", "#123456", "LLM-123456", "$123456", "415 555 1234", "1234567"):
        assert await shop.desk.access.take_code(shop.jordan.id, text) == (text, "")
    assert await shop.desk.access.take_code(shop.sam.id, "110001") == ("110001", "")


async def test_codes_are_limited_for_each_user_and_each_address(shop, mail):
    async def sent(user, address, count):
        send = shop.desk.access.codes.send
        return sum([await send(user, address, str(n), lambda c: ("", c)) for n in range(count)])

    assert await sent(shop.sam.id, EMAIL, 20) == CODES_FOR_A_USER
    assert "can't send another" in await shop.chat(shop.sam).say("Where is LLM-1001? a@example.com")
    await waiting_for_code(shop)
    await sent("U2", EMAIL, 20)
    assert await sent("U3", EMAIL, 1) == 0
    assert len(mail.mails) == CODES_FOR_AN_ADDRESS


async def test_a_mail_that_may_have_gone_counts_and_an_unreachable_server_does_not(harness):
    def fail_after_taking_it():
        raise OSError

    async with (catcher := MailCatcher(on_mail=fail_after_taking_it)).running():
        await harness.start(smtp_url=catcher.url, mail_from="help@shop.example")

    async def send():
        return await harness.desk.access.codes.send("U1", EMAIL, "m", lambda code: ("", code))

    async def fail_up_to_the_limit():
        for _ in range(CODES_FOR_A_USER):
            with pytest.raises(MailFailed):
                await send()

    await fail_up_to_the_limit()
    async with catcher.running():
        await fail_up_to_the_limit()
        assert not await send()
    assert len(catcher.mails) == CODES_FOR_A_USER


async def test_a_turn_that_is_redone_sends_and_proves_once(shop, mail):
    codes = shop.desk.access.codes
    for _ in range(2):
        assert await codes.send("U1", EMAIL, "first", lambda code: ("", code))
    assert len(mail.mails) == 1
    _, code = await codes.take_from("U1", last_code(mail))
    results = [await codes.check("U1", code, message) for message in ("second", "second", "third")]
    assert results == ["proved", "proved", "expired"]


async def test_a_code_ends_everyone_elses_claim(harness, mail):
    await harness.start(smtp_url="")
    assert "Mask" in await harness.chat(harness.sam).say(f"Where is order LLM-1001? {EMAIL}")
    await harness.restart(smtp_url=mail.url)
    assert "Mask" not in await harness.chat(harness.sam).say("Where is order LLM-1001?")
    for user in (harness.noor, harness.jordan):
        chat = await waiting_for_code(harness, user)
        assert "Mask" in await chat.say(last_code(mail))
    await harness.restart(smtp_url="")
    proofs = [
        (await harness.desk.access.prove(user.id, "LLM-1001")).method
        for user in (harness.sam, harness.noor, harness.jordan)
    ]
    assert proofs == ["", "", "code"]


async def test_a_failing_server_gets_an_honest_reply_and_an_alert(harness):
    async with (catcher := MailCatcher()).running():
        await harness.start(smtp_url=catcher.url, mail_from="help@shop.example")
    chat = harness.chat()
    assert "couldn't send the code" in await chat.say(f"Where is order LLM-1001? {EMAIL}")
    assert "Talk to a person" in chat.buttons
    assert "cannot be reached" in harness.told(harness.olu) and EMAIL not in harness.told(
        harness.olu
    )
    async with catcher.running():
        assert "six-digit code" in await chat.say(EMAIL)


async def test_no_model_log_record_or_card_gets_the_code_or_the_address(harness, mail, bedrock):
    await harness.start(model=MODEL)
    chat = harness.chat(channel=harness.slack.dm(harness.jordan))
    comb = {"order": "LLM-1003", "items": [{"item": 3, "quantity": 1}], "reason": "too heavy"}
    with capture_logs() as logs:
        bedrock.queue(UseTool("hand_off", {"why": "asked"}))
        await chat.say("Can I talk to a person?")
        bedrock.queue(UseTool("propose_return", {"reason": "too heavy"}))
        assert "six-digit code" in await chat.say(f"I want a refund. {EMAIL}")
        code = last_code(mail)
        assert "isn't the code" in await chat.say(another_than(code))
        bedrock.queue(UseTool("propose_return", comb))
        assert "Total: $11.73" in await chat.say(f"It is {code}")
        assert "LLM-1003" in bedrock.calls[-1].prompt
        await chat.say("yes")
    threads = [harness.slack.thread(harness.managers, card.ts) for card in harness.cards()]
    cards = " ".join(message.visible_text for thread in threads for message in thread)
    assert "It is [code]" in cards
    stored = await everything_stored(harness)
    assert EMAIL in stored.pop(f"{harness.desk.namespace}:proof:addresses:{harness.jordan.id}")
    for text in (repr([call.prompt for call in bedrock.calls]), repr(logs), cards, repr(stored)):
        assert EMAIL not in text and not re.search(rf"(?<![\w.]){code}\b", text)


async def test_a_side_question_and_spanish(shop, mail):
    chat = shop.chat()
    assert "seis cifras" in await chat.say(f"Hola, quiero devolver el pedido LLM-1001, {EMAIL}")
    assert "Tu código es" in mail.mails[0].text
    assert "queda confirmado" in await chat.say(last_code(mail))
    chat = await waiting_for_code(shop, shop.sam)
    reply = await chat.say("How much is the curl cream?")
    assert "$24" in reply and "enter the code" in reply


async def test_backup_keeps_the_proof_and_forget_erases_it(shop, mail, tmp_path):
    await (await waiting_for_code(shop)).say(last_code(mail))
    await shop.chat().say("Where is order LLM-1007? sam@example.com")
    desk = shop.desk
    await backup(desk.redis, desk.namespace, tmp_path / "backup")
    await desk.access.forget(shop.jordan.id)
    assert not await owns(shop, shop.jordan)
    assert "@example.com" not in repr(await everything_stored(shop))
    await restore(desk.redis, desk.namespace, tmp_path / "backup")
    assert await owns(shop, shop.jordan)


async def test_a_rehearsal_mails_nobody(harness, mail):
    async with open_rehearsal(load_settings(harness.shop, **harness.settings)) as rehearsal:
        outcome = await rehearsal.say(rehearsal.thread(), f"Where is order LLM-1001? {EMAIL}")
    assert "Mask" in outcome["text"] and mail.mails == []


async def test_nobody_who_has_entered_a_code_is_told_to_look_for_it(shop, mail):
    chat = shop.chat()
    await chat.say(f"Where is my order? {EMAIL}")
    assert "Which order" in await chat.say(last_code(mail))
    assert "spam folder" not in await chat.say("hmm what")
