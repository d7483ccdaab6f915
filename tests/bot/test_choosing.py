"""Choosing items and their replacements with no model, as a careless customer does it."""

import json

import pytest

from tests.bot.outfitters import EMAIL, JACKET, PRODUCTS, UMBRELLA, orders, requests, write_shop

COLOURS = ("Red", "Blue", "Green", "Black", "White")
TENT = "Expedition Geodesic Four Season Mountain Tent With Vestibule And Ground Sheet"
SHOE = {"name": "Trail Shoe", "variant": "Red | 30", "price": "80.00"}
PEGS = [{"name": "Peg", "sku": sku, "price": price} for sku, price in (("A", "1"), ("B", "2"))]


@pytest.fixture
async def shop(harness, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path, "  send_back: Post it back.\n"), EMAIL
    rows = [f"Trail Shoe,{c} | {size},,80.00,2" for c in COLOURS for size in range(30, 50)]
    rows += [f"{TENT},{colour},,300.00,1" for colour in COLOURS[:2]]
    (tmp_path / "docs/products.csv").write_text(PRODUCTS + "\n".join(rows))
    recent, old = orders()[0], orders()[4]
    more = [(2006, old, [JACKET, UMBRELLA]), (2007, recent, [SHOE]), (2008, recent, PEGS)]
    more += [(2009, orders()[1], [UMBRELLA | {"quantity": 3}])]
    more += [(2010, orders()[1] | {"payment_status": "pending"}, [JACKET, UMBRELLA])]
    more = [
        like | {"number": f"OF-{number}", "items": [{"quantity": 1} | item for item in items]}
        for number, like, items in more
    ]
    (tmp_path / "orders/orders.json").write_text(json.dumps(orders() + more))
    return await harness.start()


async def test_an_item_that_was_named_to_be_kept_is_one_click_from_the_others(shop):
    for wish, total in {
        "I want to return everything except the jacket from OF-2001": "$40.00",
        "I want to return OF-2001, leaving out the jacket": "$40.00",
        "cancel all of OF-2002 but the jacket": "$20.00",
    }.items():
        chat = shop.chat()
        assert "From your words I picked: Rain Jacket (Small)." in await chat.say(wish)
        assert f"Total: {total}" in await chat.click("Everything except Rain Jacket (Small)")
        assert "Everything except Umbrella (Black)" not in chat.buttons
        await chat.click("Never mind")
    chat = shop.chat()
    await chat.say("I want to return OF-2001")
    assert "I picked: Umbrella (Black)." in await chat.say("not the umbrellas")
    assert "Total: $100.00" in await chat.click("Everything except Umbrella (Black)")


async def test_naming_every_item_does_not_cancel_the_whole_order(shop):
    chat = shop.chat()
    assert "Which items" in await chat.say("cancel the jacket in OF-2002, the umbrella can stay")


async def test_one_items_damage_carries_no_other_past_the_window(shop):
    chat, wish = shop.chat(), "I want to return the umbrella and the jacket from OF-2006"
    await chat.say(wish)
    assert "arrived damaged?" in await chat.say("the umbrella arrived broken")
    assert "Total: $20.00" in await chat.click("Umbrella (Black)")
    await chat.click("Never mind")
    await chat.say(wish)
    assert "arrived damaged?" in await chat.click("It arrived damaged")
    assert "Total: $120.00" in await chat.click("Everything")


async def test_a_claim_is_not_sent_until_it_is_known_whether_goods_can_come_back(shop):
    chat = shop.chat()
    await chat.say("where is OF-2007?")
    await chat.click("Lost or damaged")
    assert "What happened?" in await chat.say("my neighbour saw someone on the porch")
    assert "on the porch" in await chat.click("It never arrived")


async def test_the_size_that_they_complain_of_does_not_hide_the_others(shop):
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2001, it is too small")
    assert {"Medium", "Large"} <= set(chat.buttons)
    assert "out of stock: Rain Jacket (Tall)" in await chat.say("tall")
    assert "out of stock: Lantern" in await chat.say("a lantern then")


async def test_any_of_a_hundred_variants_without_skus_can_be_chosen(shop):
    chat = shop.chat()
    assert "79 more" in await chat.say("I want to exchange the shoes from OF-2007")
    await chat.say("white in 47")
    assert chat.buttons[0] == "White | 47"
    await chat.click("White | 47")
    await chat.say("yes")
    await shop.click(shop.maya, shop.cards()[0], "Approve")
    assert [request["status"] for request in await requests(shop)] == ["approved"]


async def test_labels_that_would_look_alike_are_numbered(shop):
    chat = shop.chat()
    assert "2. 1 × Peg: $2.00" in await chat.say("I want to return OF-2008")
    assert "Total: $2.00" in await chat.click("2. Peg")
    await chat.click("Never mind")
    await chat.say("I want to exchange the jacket from OF-2001")
    await chat.say(TENT)
    assert f"{TENT} (Blue)" in await chat.click(next(b for b in chat.buttons if b[:2] == "2."))


async def test_earlier_buttons_change_the_choice_and_never_add_to_it(shop):
    chat = shop.chat()
    await chat.say("I want to exchange something from OF-2001")
    for button in ("Umbrella (Black)", "2", "Red", "Umbrella (Black)", "1"):
        await chat.click(button)
    assert "1 × Umbrella (Black) → Umbrella (Red)\n" in await chat.click("Red")
    await chat.click("Rain Jacket (Small)")
    await chat.click("Large")
    assert "Large" not in await chat.click("Medium")
    await chat.say("yes")
    [request] = await requests(shop)
    assert {(i["quantity"], i["new_sku"]) for i in request["items"]} == {(1, "UM-R"), (1, "RJ-M")}


async def test_cancelling_one_of_several_alike_asks_how_many(shop):
    chat = shop.chat()
    assert "How many" in await chat.say("cancel one of the umbrellas in OF-2009")
    assert "Total: $20.00" in await chat.click("1")


async def test_an_amount_is_neither_the_price_paid_nor_another_orders(shop):
    chat = shop.chat()
    assert "How much" in await chat.say("I paid $40 for OF-2004, can I have a partial refund")
    await chat.click("Never mind")
    chat = shop.chat(channel=shop.slack.dm(shop.jordan))
    await chat.say("I want a partial refund")
    await chat.click("OF-2004")
    assert "get back: $5.00" in await chat.say("$5")
    assert "How much" in await chat.click("OF-2007")


async def test_dropping_an_item_of_an_unpaid_order_promises_no_money(shop):
    chat = shop.chat()
    summary = await chat.say("cancel just the umbrella in OF-2010")
    await chat.say("yes")
    await shop.click(shop.maya, shop.cards()[0], "Approve")
    assert "Refund $" not in shop.cards()[0].visible_text
    await shop.click(shop.maya, shop.cards()[0], "Mark as done")
    assert "Umbrella" in summary and "$" not in summary + shop.told(shop.jordan)


async def test_naming_very_many_items_leaves_the_reply_whole(shop):
    names = [f"{a} {b}" for a in COLOURS for b in TENT.split()[2:] if b not in ("With", "And")]
    items = [
        {"name": name, "sku": f"{n:060}", "price": "1", "quantity": 1}
        for n, name in enumerate([*names, "Peg"])
    ]
    (shop.shop / "orders/orders.json").write_text(json.dumps([orders()[0] | {"items": items}]))
    await shop.desk.commerce.files.refresh()
    chat = shop.chat()
    await chat.say("I want to return OF-2001")
    assert f"Total: ${len(names)}.00" in await chat.say(", ".join(names))
    assert "Changed my mind" in chat.buttons
