"""From a customer's request in Slack to the money, with the real Stripe and Shopify clients."""

import json
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

import pytest

from bot import parts

PAID = "$32.00 for order LLM-1001 has been paid"


@dataclass
class Bank:
    service: object
    cents_paid: object


@pytest.fixture(params=["stripe", "shopify"])
async def bank(request, harness, stripe, shopify, tmp_path, monkeypatch):
    """The desk is running, and pays through it."""
    monkeypatch.setattr(parts, "open_commerce", partial(parts.open_commerce, timeout=4))
    if request.param == "shopify":
        await harness.start(**shopify.settings)
        return Bank(shopify, lambda: shopify.paid() * 100)
    export = harness.own_shop(tmp_path) / "orders" / "orders.json"
    export.write_text(json.dumps([json.loads(export.read_text())[0] | {"payment_id": "pi_1"}]))
    stripe.add_payment("pi_1", 100_000)
    await harness.start(**stripe.settings)
    return Bank(stripe, stripe.paid)


async def approved(harness):
    _, card = await harness.request_refund()
    await harness.click(harness.maya, card, "Approve")
    return card


async def ends_paid(harness, card, notice=PAID):
    await harness.slack.until(lambda: notice in harness.told(harness.jordan), timeout=60)
    await harness.idle()
    assert harness.told(harness.jordan).count("has been paid") == 1
    assert "Paid through" in card.visible_text and not card.buttons


async def test_approve_pays_and_tells_the_customer(harness, bank):
    _, card = await harness.request_refund()
    assert bank.cents_paid() == 0
    await harness.click(harness.maya, card, "Approve")
    await ends_paid(harness, card)
    assert bank.cents_paid() == 3200


async def test_a_pending_payout_is_called_paid_only_once_it_is(harness, bank):
    bank.service.script = ["pending"]
    card = await approved(harness)
    assert "being processed" in harness.told(harness.jordan) and PAID not in harness.told(
        harness.jordan
    )
    assert "Waiting for the payment service" in card.visible_text
    bank.service.settle()
    await ends_paid(harness, card)
    assert bank.cents_paid() == 3200


@pytest.mark.parametrize("fault", ["fail", "pending"], ids=["at once", "after pending"])
async def test_a_failed_payout_goes_back_to_the_managers_and_retry_pays_it(harness, bank, fault):
    bank.service.script = [fault]
    card = await approved(harness)
    bank.service.settle(succeed=False)
    await harness.slack.until(lambda: "The payout failed" in card.visible_text, timeout=60)
    await harness.idle()
    assert "didn't go through" in harness.told(harness.jordan) and bank.cents_paid() == 0
    assert (
        "needs a manager again" in harness.slack.thread(harness.managers, card.ts)[-1].visible_text
    )
    await harness.click(harness.noor, card, "Retry")
    await ends_paid(harness, card)
    assert bank.cents_paid() == 3200


@pytest.mark.parametrize("fault", ["timeout", "cut", "error"])
async def test_a_payout_without_an_answer_is_made_once_even_a_day_later(harness, bank, fault):
    bank.service.script = [fault]
    card = await approved(harness)
    bank.service.forget_keys()
    await ends_paid(harness, card)
    assert bank.cents_paid() == 3200


async def test_a_payment_that_comes_back_reopens_the_card_and_the_customer_is_told(harness, bank):
    card = await approved(harness)
    await ends_paid(harness, card)
    bank.service.reverse()
    await harness.slack.until(lambda: "sent it back" in harness.told(harness.jordan), timeout=90)
    await harness.idle()
    assert (
        "needs a manager again" in harness.slack.thread(harness.managers, card.ts)[-1].visible_text
    )
    await harness.click(harness.noor, card, "Retry")
    await harness.slack.until(lambda: harness.told(harness.jordan).count(PAID) == 2, timeout=60)
    assert bank.cents_paid() == 3200


async def test_staff_are_stopped_when_the_next_export_shows_the_refund(harness, tmp_path):
    export = harness.own_shop(tmp_path) / "orders" / "orders.json"
    await harness.start()
    card = await approved(harness)
    export.write_text(json.dumps([json.loads(export.read_text())[0] | {"status": "refunded"}]))
    await harness.slack.until(lambda: "Do not pay the $32.00" in card.visible_text, timeout=60)
    await harness.idle()
    assert "Do not pay" in harness.slack.thread(harness.managers, card.ts)[-1].visible_text
    assert "Mark as paid" not in card.visible_text and await harness.desk.ledger.open() == []
    await harness.click(harness.maya, card, "Staff had already paid")
    await harness.slack.until(lambda: PAID in harness.told(harness.jordan), timeout=60)


@pytest.mark.parametrize("change", [{"status": "part refunded"}, {"money_back": "32.00"}])
async def test_staff_wait_while_the_next_export_cannot_be_read(harness, tmp_path, change):
    export = harness.own_shop(tmp_path) / "orders" / "orders.json"
    order = json.loads(export.read_text())[0]
    await harness.start()
    card = await approved(harness)
    export.write_text(json.dumps([order | change]))
    await harness.slack.until(lambda: "Do not pay it yet" in card.visible_text, timeout=60)
    await harness.idle()
    assert "on hold" in harness.slack.thread(harness.managers, card.ts)[-1].visible_text
    export.write_text(json.dumps([order]))
    await harness.slack.until(lambda: "Pay it back" in card.visible_text, timeout=60)


async def test_a_manager_clears_up_a_doubt_and_approves_a_share(harness, tmp_path):
    export = harness.own_shop(tmp_path) / "orders" / "orders.json"
    order = json.loads(export.read_text())[0]
    order["items"][0]["quantity"] = 2
    export.write_text(json.dumps([order | {"refunded": "32.00"}]))
    await harness.start()
    _, card = await harness.request_refund()
    await harness.click(harness.maya, card, "Approve")
    await harness.click(harness.maya, card, "Mark as paid")
    order["items"][0]["quantity"] = 3
    export.write_text(json.dumps([order | {"refunded": "64.00"}]))
    await harness.desk.commerce.files.refresh()
    chat, card = await harness.request_refund()
    summary = next(m.visible_text for m in chat.seen if "Shall I send" in m.visible_text)
    assert "Total: $0.00" in summary and "the total is $32.00" in summary
    assert "If it is separate, only $0.00 is owed" in card.visible_text
    await harness.click(harness.maya, card, "Same refund")
    await harness.click(harness.maya, card, "Lower amount…")
    await harness.submit(harness.maya, {"amount": "75%", "note": "Opened"})
    assert "for $24.00" in card.visible_text


async def test_admins_are_told_while_the_orders_folder_is_away(harness, tmp_path):
    shop = harness.own_shop(tmp_path)
    await harness.start()
    (shop / "orders").rename(shop / "away")
    await harness.slack.until(
        lambda: any("orders cannot be opened" in m.visible_text for m in harness.slack.messages),
        timeout=60,
    )
    assert "$32.00" in (await harness.request_refund())[1].visible_text


async def test_retry_pays_only_the_rest_of_a_refund_that_half_failed(harness, shopify):
    form = shopify.orders["LLM-1001"].form
    shopify.orders.clear()
    shopify.add_order(form, {"gift_card": "10.00", "shopify_payments": "22.00"})
    shopify.script = ["fail"]
    await harness.start(**shopify.settings)
    card = await approved(harness)
    assert shopify.paid() == 10 and "only the rest is owed" in card.visible_text
    await harness.click(harness.maya, card, "Retry")
    await ends_paid(harness, card)
    assert shopify.paid() == 32


@pytest.mark.parametrize("script", [[], ["cut"]], ids=["smoothly", "cut off"])
async def test_an_approved_cancellation_stops_the_order_at_shopify(harness, shopify, script):
    order, shopify.script = shopify.orders["LLM-1004"], list(script)
    await harness.start(**shopify.settings)
    chat = harness.chat()
    await chat.say(f"Please cancel order LLM-1004, {order.form['email']}")
    await chat.click("Ordered by mistake")
    await chat.say("yes")
    [card] = harness.cards()
    assert not order.cancelled_at
    await harness.click(harness.maya, card, "Approve")
    await ends_paid(harness, card, "for order LLM-1004 has been paid")
    assert order.cancelled_at and shopify.paid() == order.total > Decimal(0)


async def test_an_order_that_is_only_authorised_can_be_cancelled(harness, shopify):
    form = shopify.orders["LLM-1004"].form
    shopify.orders.clear()
    order = shopify.add_order(form | {"status": "authorized"})
    await harness.start(**shopify.settings)
    chat = harness.chat()
    await chat.say(f"Please cancel order LLM-1004, {order.form['email']}")
    await chat.click("Ordered by mistake")
    await chat.say("yes")
    [card] = harness.cards()
    await harness.click(harness.maya, card, "Approve")
    await harness.slack.until(
        lambda: "has been cancelled" in harness.told(harness.jordan), timeout=60
    )
    assert order.cancelled_at and "has been paid" not in harness.told(harness.jordan)
