"""Products and orders whose names look like contact details, or like each other."""

import json
from datetime import UTC, datetime

import pytest

from tests.standins.bedrock import MODEL
from tools.text import mask_cards

EMAIL = "jordan@example.com"
PRODUCTS = """name,price,sku,description
Aero 700c Carbon Road Wheel,249,AW-7,A light wheel for racing.
Aero 650b Gravel Wheel,199,AW-6,A tough wheel for tracks.
Tempo Road Bike,899,TRB,A quick bike for the mountain and the road.
Park Avenue Pannier,60,PAP,A bag for the town.
RTX 2080 Trainer,500,RT,An indoor trainer.
Dune Buggy,79,DB-1,A toy car with 4 wheel drive.
The Repair Book,19,4006381333931,A guide to repairs. ISBN 978-0-14-103614-4.
"""


@pytest.fixture
def bike_shop(harness, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "products.csv").write_text(PRODUCTS)
    wheel = {"name": "Aero 700c Carbon Road Wheel", "quantity": 1, "price": "249"}
    order = {"email": EMAIL, "placed_at": datetime.now(UTC).isoformat(), "items": [wheel]}
    (tmp_path / "orders").mkdir()
    (tmp_path / "orders" / "orders.json").write_text(
        json.dumps([order | {"number": n, "status": "shipped"} for n in ("2080", "100000123")])
    )
    harness.shop = tmp_path
    return harness


async def test_a_product_that_looks_like_an_address_is_found_without_a_model(bike_shop):
    await bike_shop.start()
    assert "$249" in await bike_shop.chat().say("How much is the Aero 700c carbon road wheel?")
    assert "$19" in await bike_shop.chat().say("How much is 4006381333931?")


async def test_a_model_reads_the_shops_own_words_and_no_contact_details(bike_shop, bedrock):
    await bike_shop.start(model=MODEL)
    for words in ("a 21 speed road bike", "4 wheel drive", "978-0-14-103614-4", "4006381333931"):
        bedrock.calls.clear()
        await bike_shop.chat().say(f"Do you have anything with {words}?")
        assert any(f"with {words}?" in call.prompt for call in bedrock.calls)
    for words in ("12 Mountain Road", "4 Wheel Lane", "740 Park Avenue", "978-555-0142"):
        bedrock.calls.clear()
        await bike_shop.chat().say(f"Does the road bike suit the hills here? I'm at {words}.")
        assert bedrock.calls and not any(words in call.prompt for call in bedrock.calls)


async def test_a_model_reads_an_order_number_as_long_as_a_phones(bike_shop, bedrock):
    bike_shop.jordan.email = EMAIL
    await bike_shop.start(model=MODEL)
    await bike_shop.chat().say("Where is order 100000123? Call me on 202 555 0142")
    assert "Where is order 100000123? Call me on [number]" in bedrock.calls[0].prompt


async def test_a_number_in_a_products_name_is_no_order(bike_shop):
    await bike_shop.start()
    assert "$500" in await bike_shop.chat().say("How much is the RTX 2080?")
    assert "$500" not in await bike_shop.chat().say("Where is order 2080?")
    assert "order 2080" in await bike_shop.chat(bike_shop.sam).say("Return 2080, RTX is too loud")


async def test_the_manager_reads_the_product_in_a_reason(bike_shop):
    bike_shop.jordan.email = EMAIL
    await bike_shop.start()
    chat, reason = bike_shop.chat(), "I needed a smaller one than this 700c carbon road wheel"
    for words in ("I want to return order 2080", reason, "yes"):
        await chat.say(words)
    assert reason in bike_shop.cards()[0].visible_text


def test_a_phones_serial_number_is_no_card():
    assert mask_cards("356938035643809 378282246310005") == "356938035643809 [card number]"
