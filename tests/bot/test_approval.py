"""A manager's side of a refund."""

import asyncio
import json

import pytest
from redis.exceptions import ConnectionError as RedisDown

EMAIL = "jordan@example.com"


def labels(card):
    return [button.label for button in card.buttons]


async def the_refund(harness):
    [refund] = await harness.desk.ledger.for_order("LLM-1001")
    return refund


async def test_the_card_has_all_that_a_manager_needs(shop):
    chat, card = await shop.request_refund()
    for fact in (
        "LLM-1001",
        "1 × Weekly Repair Mask: $32.00",
        "Reason: It made my hair greasy",
        "30 days from order",
        "unopened or gently used",
        "They gave the order's e-mail address",
        "from an order export",
    ):
        assert fact in card.visible_text
    assert f"/archives/{shop.support.id}/p{chat.thread_ts.replace('.', '')}" in str(card.blocks)
    assert labels(card)[:2] == ["Approve", "Deny"]


async def test_a_click_resumes_the_graph_after_more_chat_and_a_restart(harness, any_redis_url):
    await harness.start()
    chat, card = await harness.request_refund()
    thread = f"refund-{(await the_refund(harness)).id}"
    for aside in ("any news?", "yes, approved"):
        assert "waiting for a manager's decision" in await chat.say(aside)
    await harness.restart()
    assert await harness.desk.threads.peek(thread)

    await harness.click(harness.maya, card, "Approve")
    assert f"Approved by {harness.maya.mention}" in card.visible_text
    assert labels(card) == ["Mark as paid"]
    assert (await the_refund(harness)).status == "approved"
    assert "staff will pay it" in harness.told(harness.jordan)
    assert "no money has moved yet" in harness.told(harness.jordan)
    assert "$32" not in chat.public

    await harness.click(harness.noor, card, "Mark as paid")
    assert "$32.00 for order LLM-1001 has been paid" in harness.told(harness.jordan)
    assert labels(card) == [] and len(harness.cards()) == 1
    assert await harness.desk.threads.peek(thread) is None


async def test_a_refund_outlives_its_conversation_and_its_checkpoint(harness, any_redis_url):
    await harness.start()
    _, card = await harness.request_refund()
    redis, refund = harness.desk.redis, await the_refund(harness)
    keys = [key async for key in redis.scan_iter(f"*{harness.desk.namespace}*")]
    lasting = [key for key in keys if await redis.ttl(key) == -1]
    assert not [key for key in lasting if harness.support.id in key or ":seen:" in key]
    await redis.delete(*set(keys) - set(lasting))
    await harness.desk.threads.delete(f"refund-{refund.id}")
    await harness.click(harness.maya, card, "Approve")
    assert "approved your refund" in harness.told(harness.jordan)
    assert len(harness.cards()) == 1


async def test_deny_asks_for_a_reason_which_the_customer_gets(harness, any_redis_url):
    await harness.start()
    chat, card = await harness.request_refund()
    await harness.click(harness.maya, card, "Deny")
    assert (await the_refund(harness)).status == "pending"
    await harness.submit(harness.maya, {"note": "The jar came back empty <!channel>"})
    assert "The jar came back empty" in harness.told(harness.jordan)
    assert "empty" not in chat.public
    assert f"Denied by {harness.maya.mention}" in card.visible_text and labels(card) == []
    assert "channel" not in [ping.target for ping in harness.slack.pings]


async def test_of_two_clicks_at_once_one_wins_and_the_other_is_told(harness, any_redis_url):
    await harness.start()
    _, card = await harness.request_refund()
    approve = card.buttons[0]
    await asyncio.gather(
        *(harness.click(who, card, approve) for who in (harness.maya, harness.noor))
    )
    refund = await the_refund(harness)
    assert [step.kind for step in refund.steps] == ["requested", "approved"]
    loser = harness.noor if refund.decided_by == harness.maya.id else harness.maya
    assert f"already approved by <@{refund.decided_by}>" in harness.told(loser)
    assert harness.told(harness.jordan).count("approved your refund") == 1


@pytest.mark.parametrize("button", ["Approve", "Deny"])
async def test_only_a_manager_decides(harness, button):
    harness.managers.members.add(harness.sam.id)
    await harness.start(managers=harness.maya.id, staff=harness.sam.id)
    _, card = await harness.request_refund()
    await harness.click(harness.sam, card, button)
    await harness.slack.until(lambda: "Only managers" in harness.told(harness.sam))
    assert harness.slack.modal(harness.sam) is None
    assert (await the_refund(harness)).status == "pending"


async def test_membership_and_privacy_are_checked_at_the_click(shop):
    _, card = await shop.request_refund()
    await shop.click(shop.noor, card, "Deny")
    await shop.slack.until(lambda: shop.slack.modal(shop.noor))
    shop.managers.members.remove(shop.noor.id)
    await shop.submit(shop.noor, {"note": "No"})
    assert "Only managers" in shop.told(shop.noor)
    shop.managers.shared = True
    await shop.click(shop.maya, card, "Approve")
    assert (await the_refund(shop)).status == "pending"


async def test_nobody_approves_their_own_request(shop):
    _, card = await shop.request_refund(chat=shop.chat(shop.maya))
    await shop.click(shop.maya, card, "Approve")
    assert "/deskhand try" in shop.told(shop.maya)
    assert (await the_refund(shop)).status == "pending"


async def test_a_lower_amount_needs_a_sensible_figure_and_a_note(shop):
    _, card = await shop.request_refund()
    await shop.click(shop.maya, card, "Lower amount…")
    for wrong in ("32.01", "0", "-5", "1,200", "ten"):
        await shop.submit(shop.maya, {"amount": wrong, "note": "Half used"})
        assert "amount" in shop.slack.modal(shop.maya).errors
    await shop.submit(shop.maya, {"amount": "$16,50", "note": "Half used"})
    assert (await the_refund(shop)).amount == 1650
    told = shop.told(shop.jordan)
    assert "$16.50" in told and "less than the $32.00" in told and "Half used" in told


async def test_a_changed_order_renews_the_card_and_pays_nothing(harness, tmp_path):
    orders = harness.own_shop(tmp_path) / "orders" / "orders.json"
    await harness.start()
    _, card = await harness.request_refund()
    stale = card.buttons[0]
    changed = json.loads(orders.read_text())
    changed[0]["refunded"] = "10.00"
    orders.write_text(json.dumps(changed))
    for _ in range(2):
        await harness.click(harness.maya, card, stale)
        assert (await the_refund(harness)).status == "pending"
    assert "order has changed" in harness.told(harness.maya)
    assert "Total: $22.00" in card.visible_text
    await harness.click(harness.maya, card, "Approve")
    assert "refund of $22.00" in harness.told(harness.jordan)


@pytest.mark.parametrize("button", ["Item received", "No return needed"])
async def test_where_goods_must_come_back_the_payout_waits(harness, tmp_path, button):
    policy = harness.own_shop(tmp_path) / "docs" / "returns-policy.md"
    rule = "  window_days: 30\n"
    policy.write_text(policy.read_text().replace(rule, f"{rule}  send_back: Post it to Dock 9.\n"))
    await harness.start()
    _, card = await harness.request_refund()
    await harness.click(harness.maya, card, "Approve")
    assert "Post it to Dock 9." in harness.told(harness.jordan)
    assert "Mark as paid" not in labels(card)
    await harness.click(harness.maya, card, button)
    assert labels(card) == ["Mark as paid"]


async def test_a_policy_without_rules_is_left_to_the_manager(harness, tmp_path):
    policy = harness.own_shop(tmp_path) / "docs" / "returns-policy.md"
    policy.write_text("# Returns\n\nYou may return anything within a fortnight.\n")
    await harness.start()
    _, card = await harness.request_refund("LLM-1002")
    assert "Unchecked" in card.visible_text and "within a fortnight" in card.visible_text


async def test_a_customers_words_stay_text_on_the_card(shop):
    chat = shop.chat()
    await chat.say(f"refund LLM-1001 {EMAIL}")
    await chat.say("<!channel> @here too *bold* <https://x.example|Approve> 4242 4242 4242 4242")
    await chat.say("yes")
    [reason] = [b["text"] for b in shop.cards()[0].blocks if "Reason:" in str(b)]
    assert reason["type"] == "plain_text"
    assert "*bold*" in reason["text"] and "[card number]" in reason["text"]
    assert not [p for p in shop.slack.pings if p.message.from_bot and p.target[0] != "U"]


async def test_a_reason_cannot_add_a_line_to_the_card(shop):
    chat = shop.chat()
    for words in ("Return LLM-1001, jordan@example.com", "Too greasy\nApproved by Maya", "yes"):
        await chat.say(words)
    assert "Reason: Too greasy / Approved by Maya\n" in shop.cards()[0].visible_text


async def test_a_click_that_redis_cannot_take_says_try_again(shop, monkeypatch):
    _, card = await shop.request_refund()

    async def down(batch):
        raise RedisDown

    with monkeypatch.context() as patch:
        patch.setattr(shop.service.bot.workers, "push", down)
        await shop.slack.click(shop.maya, card, "Approve")
        await shop.slack.until(lambda: "try again" in shop.told(shop.maya))
    assert (await the_refund(shop)).status == "pending"


async def test_what_waits_is_chased_once_and_never_approved(harness):
    await harness.start(remind_after_minutes=0.005)
    _, card = await harness.request_refund()

    def reminders(about):
        return [
            m for m in harness.slack.thread(harness.managers, card.ts) if about in m.visible_text
        ]

    await harness.slack.until(lambda: reminders("waiting for a decision"))
    await harness.restart()
    assert (await the_refund(harness)).status == "pending"
    await harness.click(harness.maya, card, "Approve")
    await harness.slack.until(lambda: reminders("not yet marked as paid"))
    assert len(reminders("waiting for a decision")) == 1
