"""What customers, managers and the owner read of rules that differ by product."""

import json

import pytest

from kb.errors import KnowledgeError
from kb.return_rules import Rules
from tests.bot.outfitters import EMAIL, HOME, JACKET, PRODUCTS, UMBRELLA, orders, write_shop
from tests.standins.bedrock import MODEL, UseTool

RULES = "  products: {jackets: 100, kayaks: 7}\n"


@pytest.fixture
async def shop(harness, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path, RULES), EMAIL
    with (tmp_path / "docs/returns-policy.md").open("a") as policy:
        policy.write("Jackets have a 100-night trial. Pet hair voids it.\n\n")
        policy.write("Ask <!channel> & us. " * 700)
    old = orders()[-1] | {"items": [item | {"quantity": 1} for item in (JACKET, UMBRELLA)]}
    (tmp_path / "orders/orders.json").write_text(json.dumps([old]))
    return await harness.start()


async def test_the_summary_and_the_card_say_which_rule_applied_to_what(shop):
    chat = shop.chat()
    await chat.say("I want to return order OF-2005")
    await chat.click("Everything")
    summary = await chat.click("Changed my mind")
    assert "Total: $100.00" in summary and "100-night trial" in summary
    assert "Rain Jacket (Small): within the 100-day" in summary
    assert "Umbrella (Black): outside the 30-day" in summary
    await chat.say("yes")
    card = shop.cards()[0].visible_text
    assert "100 days from order for “jackets”; this is day 70" in card
    assert "30 days from order; this is day 70, so it is left out" in card
    assert "Pet hair voids it." in card and "The policy goes on: read returns-policy.md" in card
    assert "Approve does not wait for the goods" in card


async def test_a_refusal_names_the_late_item_and_offers_the_others(shop):
    chat = shop.chat()
    refusal = await chat.say("I want to return the umbrella from OF-2005")
    assert "Umbrella (Black): outside the 30-day" in refusal and "Jacket" not in refusal
    assert "Choose other items" in chat.buttons


async def test_an_exchange_follows_the_items_window(shop):
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2005")
    assert "within the 100-day" in await chat.click("Medium")


async def test_an_exchange_does_not_quote_the_refund_window_as_the_rule_on_postage(
    harness, tmp_path
):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    (tmp_path / "docs/returns-policy.md").write_text(
        "---\nreturns:\n  window_days: 30\n---\n# Returns\n\n"
        "You can return any items of a delivered order within 30 days, for a full refund.\n"
    )
    chat = (await harness.start()).chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    summary = await chat.click("Medium")
    assert "within the 30-day" in summary and "full refund" not in summary


@pytest.mark.parametrize("final_sale", ["Umbrella", "Rain Jacket"])
async def test_too_late_to_cancel_offers_a_return_only_if_one_is_possible(
    harness, tmp_path, final_sale
):
    harness.shop = write_shop(tmp_path, f"  final_sale: [{final_sale}]\n")
    harness.jordan.email = EMAIL
    chat = (await harness.start()).chat()
    assert "too late to cancel" in await chat.say("Please cancel order OF-2003")
    assert ("Start a return" in chat.buttons) == (final_sale == "Umbrella")


async def test_a_summary_says_why_it_is_less_than_the_items(harness, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    (tmp_path / "orders/orders.json").write_text(json.dumps([orders()[1] | {"refunded": "4.00"}]))
    summary = await (await harness.start()).chat().say("Please cancel order OF-2002")
    assert "Already refunded, or not paid: -$4.00" in summary and "Total: $116.00" in summary


async def test_a_policy_that_is_silent_on_postage_is_not_quoted_for_it(harness, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    (tmp_path / "docs/returns-policy.md").write_text(
        "---\nreturns:\n  window_days: 30\n---\n# Returns\n\n"
        "You can return any unworn item of a delivered order.\n"
    )
    chat = (await harness.start()).chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    summary = await chat.click("Medium")
    assert "within the 30-day" in summary and "worn" not in summary


@pytest.mark.parametrize(
    ("country", "days"), [("ES", 90), ("Spain", 90), ("no", 80), ("GB", 30), ("", 30)]
)
async def test_the_country_that_an_order_went_to_can_lengthen_its_window(
    harness, tmp_path, country, days
):
    rules = "  countries: {EU: 90, NO: 80, United Kingdom: 7}\n"
    harness.shop, harness.jordan.email = write_shop(tmp_path, rules), EMAIL
    policy = tmp_path / "docs/returns-policy.md"
    policy.write_text(policy.read_text() + "In the EU you can return it within 90 days.\n")
    old = orders()[-1] | {"address": HOME | {"country": country}}
    (tmp_path / "orders/orders.json").write_text(json.dumps([old]))
    chat = (await harness.start()).chat()
    reply = await chat.say("I want to return the jacket from OF-2005")
    if days > 30:
        reply = await chat.click("Changed my mind")
    assert f"{'within' if days > 30 else 'outside'} the {days}-day return window" in reply
    assert ("In the EU" in reply) == (days == 90)


def test_an_unknown_country_in_the_rules_is_named():
    with pytest.raises(KnowledgeError, match=r"returns\.countries: Eurpoe is no country"):
        Rules.read({"window_days": 7, "countries": {"Eurpoe": 14}})


async def test_instructions_that_say_who_pays_need_no_paragraph_beside_them(harness, tmp_path):
    rules = "  send_back: Post it to 4 Mill Road. You pay the return postage.\n"
    harness.shop, harness.jordan.email = write_shop(tmp_path, rules), EMAIL
    policy = tmp_path / "docs/returns-policy.md"
    policy.write_text(policy.read_text() + "## Refunds\nOriginal shipping is not refunded.\n")
    chat = (await harness.start()).chat()
    await chat.say("I want to return the jacket from OF-2001")
    summary = await chat.click("Changed my mind")
    assert "You pay the return postage" in summary and "Original shipping" not in summary


async def test_a_recall_is_given_whole_and_a_model_overrules_a_chance_word(
    harness, bedrock, tmp_path
):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    banks = "Mini Power Bank,,MB,20.00,4\nSolar Power Bank,,SB,30.00,4\n"
    (tmp_path / "docs/products.csv").write_text(PRODUCTS + banks)
    (tmp_path / "docs/recall.md").write_text(
        "---\nkind: recall\nproducts: [Mini Power Bank]\n---\n# Recall\nIt can overheat. "
        "Stop using it. We refund it.\n\nNever post it: take it to a recycling point."
    )
    shop = await harness.start(model=MODEL)
    bedrock.queue(UseTool("show_order", {"order": "OF-2001"}))
    assert "overheat" not in await shop.chat().say("Where is OF-2001? I'm calling my bank")
    assert "Never post it" in bedrock.calls[0].prompt
    bedrock.queue(UseTool("show_order", {"order": "OF-2001"}))
    assert "Never post it" in await shop.chat().say("Where is OF-2001? And my Mini Power Bank?")


async def test_a_loose_name_beside_an_order_is_that_orders_product(harness, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    (tmp_path / "docs/products.csv").write_text(f"{PRODUCTS}Down Jacket,,DJ,200.00,4\n")
    (tmp_path / "docs/recall.md").write_text(
        "---\nkind: recall\nproducts: [Down Jacket]\n---\n# Recall\nIts zip can break."
    )
    shop = await harness.start()
    assert "zip can break" in await shop.chat().say("how do I wash my jacket?")
    reply = await shop.chat().say("I want to return my jacket from OF-2001")
    assert "Rain Jacket" in reply and "zip can break" not in reply
    reply = await shop.chat().say("Where is order OF-2004? Also the zip on my jacket broke.")
    assert "Lantern" in reply and "zip can break" in reply
