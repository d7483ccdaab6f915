"""Contact details are kept from models, and products that look like them are not."""

import pytest

from tests.standins.bedrock import MODEL

PRODUCTS = """name,price,sku,description
Aero 700c Carbon Road Wheel,249,AW-7,A light wheel for racing.
Aero 650b Gravel Wheel,199,AW-6,A tough wheel for tracks.
Tempo Road Bike,899,TRB,A quick bike for the mountain and the road.
Dune Buggy,79,DB-1,A toy car with 4 wheel drive.
The Repair Book,19,4006381333931,A guide to repairs. ISBN 978-0-14-103614-4.
"""


@pytest.fixture
def bike_shop(harness, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "products.csv").write_text(PRODUCTS)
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
    for words in ("12 Mountain Road", "4 Wheel Lane", "978-555-0142"):
        bedrock.calls.clear()
        await bike_shop.chat().say(f"Does the road bike suit the hills here? I'm at {words}.")
        assert bedrock.calls and not any(words in call.prompt for call in bedrock.calls)
