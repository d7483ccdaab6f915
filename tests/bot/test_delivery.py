"""Messages are taken once and answered once, whatever Slack and Redis do."""

import pytest
from redis.exceptions import ConnectionError as RedisDown

from bot.standin.faults import Fault

PRICE = "How much is the curl cream?"
FOUR_DAYS = 4 * 24 * 3600


async def test_a_mention_and_its_retries_are_one_turn(shop):
    chat = shop.chat()
    message = await chat.send(f"{shop.slack.bot.mention} {PRICE}")
    await shop.slack.deliver(message, retry=1)
    await shop.idle()
    await shop.slack.deliver(message, retry=2)
    await shop.idle()
    assert len(chat.seen) == 1


async def test_a_retry_whose_original_never_came_is_answered(shop):
    message = await shop.slack.say(shop.jordan, shop.support, PRICE, deliver=False)
    await shop.slack.deliver(message, retry=1)
    assert "$24" in (await shop.slack.reply_to(message)).visible_text


@pytest.mark.parametrize(
    "fault",
    [{"cut": True}, {"status": 500}, {"status": 429}, {"error": "internal_error"}],
    ids=str,
)
async def test_a_post_that_goes_wrong_arrives_exactly_once(shop, fault):
    shop.slack.faults.append(Fault("chat.postMessage", **fault))
    chat = shop.chat()
    assert "$24" in await chat.say(PRICE)
    assert len(chat.seen) == 1


async def test_a_card_and_a_notice_that_are_cut_off_arrive_exactly_once(shop):
    cut = Fault("chat.postMessage", cut=True, times=None)
    cut.when = lambda call: call.args["channel"] != shop.support.id
    shop.slack.faults.append(cut)
    _, card = await shop.request_refund()
    await shop.click(shop.maya, card, "Approve")
    assert len(shop.cards()) == 1 and "Approved by" in card.visible_text
    assert shop.told(shop.jordan).count("approved your refund") == 1


async def test_blocks_that_slack_rejects_fall_back_to_text(shop):
    shop.slack.faults.append(Fault("chat.postMessage", error="invalid_blocks"))
    assert "$24" in await shop.chat().say(PRICE)


async def test_a_private_reply_that_cannot_be_whispered_comes_directly(shop):
    shop.slack.faults.append(Fault("chat.postEphemeral", error="user_not_in_channel"))
    chat = shop.chat()
    await chat.say("refund LLM-1001, jordan@example.com")
    assert "$32.00" in shop.told(shop.jordan) and "$32" not in chat.public
    await shop.click(shop.jordan, shop.slack.history(shop.slack.dm(shop.jordan))[0], "Never mind")
    assert "Nothing was requested" in chat.seen[-1].visible_text


async def test_a_message_that_redis_cannot_take_is_not_acknowledged(shop, monkeypatch):
    async def down(route, at_once):
        raise RedisDown

    message = await shop.slack.say(shop.jordan, shop.support, PRICE, deliver=False)
    with monkeypatch.context() as patch:
        patch.setattr(shop.service.bot.workers, "route", down)
        [delivery] = await shop.slack.deliver(message)
    assert not delivery.acked
    assert "$24" in (await shop.slack.reply_to(message)).visible_text


async def test_a_turn_whose_commit_was_lost_is_not_applied_twice(
    harness, any_redis_url, monkeypatch
):
    await harness.start()
    chat = harness.chat()
    await chat.say("refund LLM-1001 jordan@example.com")
    await chat.click("Changed my mind")
    workers, commit = harness.service.bot.workers, harness.service.bot.workers.commit

    async def fail_once(*arguments):
        monkeypatch.setattr(workers, "commit", commit)
        raise RuntimeError

    monkeypatch.setattr(workers, "commit", fail_once)
    assert "manager, who will decide" in await chat.say("yes")
    assert len(chat.new) == 1 and len(harness.cards()) == 1


async def test_a_message_that_keeps_failing_is_set_aside_with_a_reference(shop, monkeypatch):
    def broken(*_):
        raise RuntimeError("a bug")

    chat = shop.chat()
    with monkeypatch.context() as patch:
        patch.setattr(shop.desk.conversations.services.router, "guess", broken)
        reply = await chat.say(PRICE)
    [reference] = await shop.desk.redis.hkeys(shop.service.bot.alerts.aside_key)
    assert reference in reply and reference in shop.told(shop.olu)
    assert "passed this to the team" in reply and len(shop.cards()) == 1
    assert "$24" in await chat.say(PRICE)


async def test_a_first_start_answers_nothing_old_but_an_outage_is_caught_up(harness):
    slack = harness.slack
    old = await slack.say(harness.jordan, harness.support, PRICE, deliver=False)
    await harness.start()
    chat = harness.chat()
    await chat.say("Tell me about the curl cream")
    await harness.stop()
    missed = [
        await slack.say(harness.sam, harness.support, PRICE, deliver=False),
        await slack.say(harness.sam, slack.dm(harness.sam), PRICE, deliver=False),
        await slack.say(
            harness.jordan, harness.support, "How much is it?", chat.thread_ts, deliver=False
        ),
    ]
    await harness.start()
    await harness.idle()
    for message in missed:
        assert ["$24" in reply.visible_text for reply in slack.replies_to(message)] == [True]
    assert len(chat.seen) == 2
    assert slack.replies_to(old) == []


async def test_a_socket_whose_reconnection_fails_is_rebuilt(shop):
    refused = Fault("apps.connections.open", error="invalid_auth", times=None)
    shop.slack.faults.append(refused)
    await shop.slack.disconnect()
    shop.slack.drop_sockets()

    async def is_down():
        return not await shop.service.is_listening()

    await shop.slack.until(is_down)
    missed = await shop.slack.say(shop.jordan, shop.support, PRICE, deliver=False)
    await shop.slack.until(lambda: refused.struck >= 2)
    shop.slack.faults.clear()
    assert "$24" in (await shop.slack.reply_to(missed)).visible_text
    assert "$24" in await shop.chat(shop.sam).say(PRICE)


async def lose_what_expires(harness):
    """What Redis forgets when its clock is four days ahead for a moment."""
    redis = harness.desk.redis
    async for key in redis.scan_iter(f"{harness.desk.namespace}:*"):
        if 0 < await redis.ttl(key) < FOUR_DAYS:
            await redis.delete(key)


async def test_a_message_is_answered_once_although_the_clock_of_redis_jumped(shop):
    chat = shop.chat()
    message = await chat.send(PRICE)
    await shop.idle()
    await lose_what_expires(shop)
    await shop.restart()
    await shop.slack.deliver(message, retry=2)
    await shop.idle()
    assert len(chat.seen) == 1


async def test_an_outage_that_began_while_the_clock_was_ahead_is_caught_up(shop, redis):
    chat = shop.chat()
    await chat.say(PRICE)
    await lose_what_expires(shop)
    await shop.stop()
    await redis.hincrbyfloat(shop.service.bot.key("listening"), "last", FOUR_DAYS)
    missed = await shop.slack.say(shop.sam, shop.support, PRICE, deliver=False)
    await shop.start()
    await shop.idle()
    assert len(shop.slack.replies_to(missed)) == len(chat.seen) == 1


async def test_work_put_off_while_the_clock_was_ahead_does_not_wait_for_days(shop, redis):
    shop.slack.faults.append(down := Fault("chat.postMessage", status=500, times=None))
    message = await shop.chat().send(PRICE)
    await shop.slack.until(lambda: down.struck)
    await shop.stop()
    shop.slack.faults.clear()
    due = shop.service.bot.key("lanes", "due")
    for lane in await redis.zrange(due, 0, -1):
        await redis.zincrby(due, FOUR_DAYS, lane)
    await shop.start()
    assert "$24" in (await shop.slack.reply_to(message)).visible_text
