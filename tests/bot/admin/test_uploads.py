"""What an admin adds from Slack takes effect, or the reply says what stands against it."""

import json
import re

import pytest

SALE = {"Or text": "All products are 20% off.", "Title": "Winter"}


async def add_text(admin, answers):
    await admin.run("kb add")
    return await admin.submit(answers)


@pytest.mark.parametrize("percent", ["", "0", "120", "a fifth", "0.2"])
async def test_a_promotion_must_give_its_percentage(shop, admin, percent):
    await add_text(admin, SALE | {"Percent off": percent})
    assert list(shop.slack.modal(shop.olu).errors) == ["percent_off"]
    assert await shop.desk.added.all() == []


@pytest.mark.parametrize(("products", "price"), [("", "$19.20"), ("Wide-Tooth Comb", "$24")])
async def test_a_promotion_lowers_the_prices_of_its_products(shop, admin, products, price):
    added = await add_text(admin, SALE | {"Percent off": "20%", "Products": products})
    assert "promotion" in added and "warning" not in added
    assert price in await shop.chat().say("How much is the curl cream?")
    assert "$9.60" in await shop.chat().say("Is the comb on sale?")


@pytest.mark.parametrize(
    ("title", "text", "rival"),
    [
        ("Shipping", "Standard shipping costs $7.95.", "$5.95"),
        ("Delivery news", "Shipping is free on orders over $75.", "over $50"),
        ("Shipping policy", "Express delivery takes 4 working days.", "1 to 2 business days"),
        ("Returns", "You can return anything within 60 days.", "within 30 days"),
        ("New rules", "We accept returns for two weeks after purchase.", "within 30 days"),
        ("Gift cards", "Gift cards can be returned for a refund.", "final sale"),
        ("Shipping", "We no longer ship to Canada.", "Canada"),
        ("Shipping", "Express shipping costs $14.95.", ""),
        ("Returns", "Returns are accepted for 30 days.", ""),
        ("Gift wrapping", "We offer gift wrapping for $3 an order.", ""),
        ("Loyalty", "Points expire after 90 days. Membership costs $10.", ""),
    ],
)
async def test_a_clash_with_the_shops_own_policy_is_shown(shop, admin, title, text, rival):
    for reply in (
        await add_text(admin, {"Or text": text, "Title": title}),
        await admin.run("kb check"),
    ):
        clash = re.search(r"-policy\.md says “(.*)”", reply)
        assert rival in clash[1] if rival else "says" not in reply


async def test_uploads_are_listed_and_say_which_orders_lost(shop, admin):
    async def upload(name, **facts):
        order = {"number": "UP-77", "email": "a@example.com", "placed_at": "2026-01-05"}
        order |= {"items": [{"name": "Comb", "quantity": 1, "price": "4.50"}]} | facts
        await admin.run("orders add")
        return await admin.submit({"File": {name: json.dumps([order]).encode()}})

    await upload("first.json", status="shipped")
    second = await upload("second.json", status="delivered")
    assert "warning" not in second
    third = await upload("third.json", status="processing")
    assert re.search(r"`UP-77` stays as in `\w+/second.json`", third)
    assert re.findall(r"(\w+)\.json`, 1 order", await admin.run("orders list")) == [
        "third",
        "second",
        "first",
    ]

    await admin.run(re.search(r"orders remove \w+", second)[0])
    assert "shipped" in await admin.run("order UP-77")
    assert "2 uploaded exports" in await admin.run("orders list")
