"""From a customer's buttons in Slack to a changed order in Shopify."""

import pytest

from tests.bot.outfitters import EMAIL, orders, write_shop
from tests.standins.shopify import Shopify


@pytest.fixture
async def shopify(harness, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    async with Shopify(prefix="OF-") as standin:
        standin.add_order(orders()[0])
        for size, price in {"Small": "100.00", "Medium": "100.00", "Large": "110.00"}.items():
            standin.add_variant(f"RJ-{size[0]}", price, "Rain Jacket", size)
        await harness.start(**standin.settings)
        yield standin


async def approved_exchange(harness):
    chat = harness.chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    await chat.click("Large")
    await chat.say("yes")
    await harness.click(harness.maya, harness.cards()[-1], "Approve")
    return harness.cards()[-1]


async def test_approve_makes_the_exchange_and_shopify_sends_the_invoice(harness, shopify):
    card, order = await approved_exchange(harness), shopify.orders["OF-2001"]
    assert "We've made the exchange" in harness.told(harness.jordan) and not card.buttons
    assert (order.contents[-1], order.balance, len(order.events)) == (("RJ-L", 1), 10, 1)


async def test_without_the_scope_the_card_says_so_and_staff_mark_it_as_done(harness, shopify):
    shopify.scopes.remove("write_returns")
    card = await approved_exchange(harness)
    assert "write_returns" in card.visible_text and "RJ-L" in card.visible_text
    assert "The change could not be made" in card.visible_text and "payout" not in card.visible_text
    assert "We've made the exchange" not in harness.told(harness.jordan)
    await harness.click(harness.maya, card, "Mark as done")
    assert "We've made the exchange" in harness.told(harness.jordan)
