import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.money import format_money, from_minor, to_minor
from kb.reading.documents import read_document
from tests.kb.shops import SAMPLE, sample_files

EXPORT = """\
Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Status,Option1 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Price,Cost per item
storm,Storm Jacket,<p>Fully waterproof.</p>,Acme,Jackets,"rain, clearance",true,active,Small,SJ-S,\
shopify,3,120.00,41.41
storm,,,,,,,,Large,SJ-L,shopify,0,130.00,41.41
storm,,,,,,,,,,,,,
mint-26,Mint,<p>Warm.</p>,Acme,Boots,,TRUE,active,Default Title,,,0,90.00,
mint-25,Mint,<p>Warm.</p>,Acme,Boots,,TRUE,active,Default Title,,,0,70.00,
zephyr,Zephyr Kite,<p>A secret.</p>,Acme,Kites,,false,active,Default Title,,,1,55.00,
nimbus,Nimbus Kite,<p>A secret.</p>,Acme,Kites,,true,draft,Default Title,,,1,55.00,
"""

ROOMS = """name,price,type
Oak Chair,100,Chair
Oak Table,400,Table
Oak Bench,200,Bench
Linen Sofa,900,Sofa
Bunk Bed,500,Bed
Bunk Bed Ladder,40,Part
Gift Card,50,Gift
"""


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (
            "how much is the storm jaket",
            "The Storm Jacket costs $120.00 for Small, or $130.00 for Large.",
        ),
        ("is the storm jacket in stock in large?", "The Storm Jacket is out of stock in Large."),
        ("what sizes does the jacket come in", "The Storm Jacket comes in Small and Large."),
        ("do you have the jacket in petite?", "The Storm Jacket comes in Small and Large."),
        ("is the storm jacket waterproof?", "Storm Jacket: Fully waterproof."),
        ("how much is Mnt", "The Mint (26) costs $90.00. The Mint (25) costs $70.00."),
        ("is the Mint in stock?", ""),
        ("how much is the Zephyr Kite", ""),
        ("do you sell kites?", ""),
    ],
)
async def test_an_export_gives_prices_variants_and_stock(shop_with, question, reply):
    assert await shop_with({"products.csv": EXPORT}).quote(question) == reply


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("what colours does the tee come in", "The Tee comes in Navy and Rust."),
        ("do you have the tee in purple?", "The Tee comes in Navy and Rust."),
        ("what sizes does the tee come in", "The Tee comes in S and XL."),
        ("what options are there for the tee", "The Tee comes in S / Navy and XL / Rust."),
        ("what colours does the belt come in", ""),
        ("what sizes does the scarf come in", ""),
    ],
)
async def test_colours_and_sizes_are_told_apart(shop_with, question, reply):
    export = (
        "Handle,Title,Body (HTML),Option1 Value,Option2 Value,Variant Price\n"
        "a,Tee,Soft cotton.,S,Navy,20\na,,,XL,Rust,20\n"
        "c,Belt,Has a steel buckle.,32,,25\nc,,,34,,25\n"
        "d,Scarf,Hand wash only.,Charcoal,,15\nd,,,Moss,,15\n"
    )
    assert await shop_with({"products.csv": export}).quote(question) == reply


async def test_unpublished_products_and_costs_stay_private(shop_with):
    (document,) = (await shop_with({"products.csv": EXPORT}).library()).documents
    assert "Storm Jacket" in document.text
    assert not any(secret in document.text for secret in ("Zephyr", "Nimbus", "secret", "41.41"))


async def test_an_order_line_finds_its_tags_by_name_or_sku(shop_with):
    library = await shop_with({"products.csv": EXPORT}).library()
    assert library.tags_for("Storm Jacket - Small") == ("rain", "clearance", "Jackets")
    assert library.tags_for("Renamed", "sj-l") == ("rain", "clearance", "Jackets")
    assert library.tags_for("Storm Hat") == ()


async def test_a_price_list_saved_in_europe_is_read(shop_with):
    shop = shop_with({"list.csv": "Our list\n\nNAME;PRICE\nOak Desk;1.299,50\n"}, currency="EUR")
    assert await shop.quote("price of the oak desk?") == "The Oak Desk costs €1,299.50."


async def test_a_price_with_strings_attached_keeps_its_wording(shop_with):
    shop = shop_with({"club.md": "# Bean Club\n\nIt costs $15 per month."})
    assert await shop.quote("how much is the bean club") == "Bean Club: It costs $15 per month."


async def test_the_heading_above_a_product_is_its_category(shop_with):
    text = "# Our range\n\n## Candles\n\n### Fireside\nBurns 45 hours. $12\n\n### Dusk\n$30"
    shop = shop_with({"range.md": text})
    assert await shop.quote("what candles do you have under $20") == "We have Fireside ($12.00)."


@pytest.fixture
def summer(shop_with):
    return shop_with(sample_files() | {"sale.md": (SAMPLE / "summer-sale-2026.md").read_text()})


async def test_a_valid_promotion_sets_prices_comparisons_and_filters(summer):
    summer.now = datetime(2026, 6, 25, tzinfo=UTC)
    found = await summer.find("How much is the curl cream?")
    assert found.quote == (
        "The Define Curl Cream is on sale through 4 July 2026 at $12.00 (usually $24.00)."
    )
    assert found.sources == ("products/define-curl-cream.md", "sale.md")
    assert "$4.00 cheaper" in await summer.quote("which is cheaper, the curl cream or the mask?")
    assert "Curl Cream ($12.00" in await summer.quote("any creams under $15?")
    assert await summer.quote("how much is the gift card") == "The Gift Card costs $50.00."
    assert (await summer.library()).check() == []


async def test_a_promotion_starts_and_ends_at_the_shops_midnight(summer):
    await summer.knowledge.refresh()
    for moment, on_sale in [
        ("2026-06-20T06:59Z", False),
        ("2026-06-20T07:00Z", True),
        ("2026-07-05T06:59Z", True),
        ("2026-07-05T07:00Z", False),
    ]:
        summer.now = datetime.fromisoformat(moment)
        price = await summer.knowledge.library.find("How much is the curl cream?")
        sale = await summer.knowledge.library.find("Is there a summer sale?")
        assert ("$12" in price.quote) == sale.answerable == on_sale
        assert any(passage.source == "sale.md" for passage in sale.passages) == on_sale


@pytest.mark.parametrize(
    ("promotion", "jacket", "boots"),
    [
        ("percent_off: 10\n---\nThe Storm Jacket is reduced. The Mint is not included.", 108, 70),
        ("percent_off: 10\nproducts: [Boots]\n---\nLike a Storm Jacket for feet.", 120, 63),
        ("prices: {storm jacket: 99}\n---\nA bargain.", 99, 70),
    ],
)
async def test_a_promotion_covers_only_its_products(shop_with, promotion, jacket, boots):
    shop = shop_with({"products.csv": EXPORT, "offer.md": f"---\n{promotion}"})
    assert f" ${jacket}.00" in await shop.quote("how much is the small storm jacket")
    assert f" ${boots}.00" in await shop.quote("how much is the Mint")


async def test_a_plain_recall_covers_what_it_names_even_if_delisted(shop_with):
    notice = "# Recall\n\nThe Storm Jacket and Gale Hood can tear. The Mint is not affected."
    library = await shop_with({"products.csv": EXPORT, "notice.md": notice}).library()
    assert library.recall_for("Storm Jacket - Large") and library.recall_for("Gale Hood")
    assert library.recall_for("Mint") is None


async def test_a_recall_covers_nothing_whose_name_is_only_a_part_of_anothers(shop_with):
    products = "name,price\nAero Gravel Wheel,199\nGravel Wheel,99\nTrack Pump,30\n"
    notice = (
        "# Recall\n\nThe Aero Gravel Wheel can crack, and so can Zephyrs, Carbon Forks and "
        "part ZX-44102."
    )
    library = await shop_with({"products.csv": products, "notice.md": notice}).library()
    for name, sku in [("Aero Gravel Wheel", ""), ("Zephyr", ""), ("Carbon Fork - Red", "")]:
        assert library.recall_for(name, sku)
    assert library.recall_for("Track Pump", "zx44102")
    for name in ("Gravel Wheel", "Gravel Wheel - 650b", "Track Pump"):
        assert library.recall_for(name) is None


@given(st.integers(0, 10**9), st.sampled_from(["USD", "JPY", "KWD"]))
def test_minor_units_survive_a_round_trip(minor, currency):
    assert to_minor(from_minor(minor, currency), currency) == minor


def test_money_is_shown_with_its_currencys_decimals():
    assert [format_money(2400, code) for code in ("USD", "JPY")] == ["$24.00", "¥2,400"]


@pytest.mark.parametrize("name", ["ab roller", "roller wheel", "ab roller with elbow support"])
async def test_a_long_title_is_known_by_a_few_of_its_words(shop_with, name):
    page = "# Torvik Ab Roller Wheel Automatic Rebound With Elbow Support\n\nPrice: $69\n"
    assert "$69.00" in await shop_with({"products/a.md": page}).quote(f"how much is the {name}?")


async def test_names_that_differ_only_in_unsaid_words_all_fit(shop_with):
    names = ("Alba Oak Lamp", "Brin Oak Lamp", "Cove Steel Lamp", "Dune Oak Desk")
    shop = shop_with({f"products/{name}.md": f"# {name}\n\nPrice: $20\n" for name in names})
    assert (await shop.find("how much is the oak lamp")).choices == names[:2]
    assert (await shop.find("how much is the brin lamp")).focus == names[1:2]


TITLES = """\
Name,Type,Vendor,Price
Calm + Clear,,,11
Salt & Cedar,,,12
Lumo Gold – Fresh Every Day,,,13
Lumo Gold Extra Power – Our Strongest Clean Ever Made,,,14
Lumo Gold Powder,,,15
Harlow Cotton Bath Towels - 2 Pieces,Bath Towels,Fine Towels,16
Harlow Cotton Bath Sheets - 3 Pieces,Bath Towels,Fine Towels,9
Norrland Home Mattress Protector Hypoallergenic Waterproof Vinyl-Free (Super King),,,17
Norrland Home Mattress Protector Hypoallergenic Waterproof Vinyl-Free (King),,,18
1 Litre (2 LBS) Acme Premium Green Scented Lamp Oil Refill Bottle,,,19
5 Litre (9 LBS) Acme Premium Green Scented Lamp Oil Refill Can,,,20
1 Litre (2 LBS) Acme Premium Clear Unscented Lamp Oil Refill Bottle,,,21
Twelve Long Stem Red Roses Hand Tied Standard Bouquet - Next Day Delivery,,,22
"""


@pytest.mark.parametrize(
    ("question", "prices"),
    [
        ("How much is calm and clear?", [11]),
        ("price of calm & clear", [11]),
        ("how much is salt+cedar", [12]),
        ("How much is Lumo Gold?", [13]),
        ("Hello, what would the Lumo Gold cost?", [13]),
        ("How much is Lumo Gold powder?", [15]),
        ("Price of the Harlow bath towels?", [16]),
        ("What is the cheapest Harlow bath towel?", [9]),
        ("How much is the super king mattress protector?", [17]),
        ("Do you sell the super king mattress protector?", [17]),
        ("How much is a litre of clear lamp oil?", [21]),
        ("How much is a litre of blue lamp oil?", []),
        ("How much is next day delivery?", []),
        ("How much is standard delivery?", []),
    ],
)
async def test_a_product_is_known_by_what_a_customer_calls_it(shop_with, question, prices):
    quote = await shop_with({"list.csv": TITLES}).quote(question)
    assert [int(price) for price in re.findall(r"\$(\d+)", quote)] == prices


async def test_several_titles_that_hold_every_word_are_a_choice(shop_with):
    found = await shop_with({"list.csv": TITLES}).find("How much is a litre of green lamp oil?")
    assert [name.split()[-1] for name in found.choices] == ["Bottle", "Can"]


@pytest.mark.parametrize(
    ("lead", "names"),
    [
        ("Shipping costs:", ["Oak Tray"]),
        ("Our beans, with delivery:", ["Kenya", "Costa Rica", "Oak Tray"]),
    ],
)
@pytest.mark.parametrize("bullet", ["- ", "\n"])
def test_delivery_rates_are_no_products(lead, names, bullet):
    rates = f"{bullet}Kenya: $22\n{bullet}Costa Rica: $31"
    page = f"# Our range\n\n{lead}\n\n{rates}\n\nWe also make these.\n\nOak Tray: $40"
    assert [each.name for each in read_document("a.md", page.encode(), "USD").listings] == names


async def test_the_end_of_anothers_name_is_no_product(shop_with):
    shop = shop_with({"list.csv": "Name,Price\nExpress Coffee Pot,30"})
    assert (await shop.find("Do you take American Express?")).focus == ()
    assert (await shop.find("How much is the Express?")).focus == ("Express Coffee Pot",)


@pytest.mark.parametrize(
    ("notice", "name", "sku"),
    [
        ("We are recalling the Oak Chair, Oak Table and Oak Bench.", "Oak Table", ""),
        ("It affects part number 0 986 494 123.", "Brake Pad", "0986494123"),
        ("The Power Bank 10000 can overheat.", "PowerBank 10000", ""),
        ("Our tahini may contain salmonella.", "Tahini", ""),
        ("The Bunk Bed ladder can come loose. Do not use the bed.", "Bunk Bed", ""),
    ],
)
async def test_a_recall_misses_nothing_that_it_names(shop_with, notice, name, sku):
    library = await shop_with({"products.csv": ROOMS, "a.md": f"# Recall\n\n{notice}"}).library()
    assert library.recall_for(name, sku) and not library.recall_for("Linen Sofa")


@pytest.mark.parametrize(
    ("text", "product", "usual"),
    [
        ("20% off the Bunk Bed. Free delivery on all orders.", "Linen Sofa", 900),
        ("20% off everything. Not valid on gift cards.", "Gift Card", 50),
        ("20% off all products in the Oak range.", "Linen Sofa", 900),
        ("20% off everything when you spend $200.", "Oak Chair", 100),
        ("20% off everything.\n\n## Exclusions\n\n- Oak Table\n- Gift Card", "Oak Table", 400),
        ("20% off our seating.\n\n## Exclusions\n\n- Oak Bench", "Oak Bench", 200),
    ],
)
async def test_a_sale_that_needs_a_reader_is_quoted_beside_the_usual_price(
    shop_with, text, product, usual
):
    sale = f"---\npercent_off: 20\n---\n# Spring sale\n\n{text}"
    shop = shop_with({"products.csv": ROOMS, "sale.md": sale})
    quote = await shop.quote(f"How much is the {product}?")
    assert f"${usual}.00" in quote and f"${usual * 8 // 10}.00" not in quote
    assert all(line.strip("#- ") in quote for line in text.splitlines())
    assert any("name its products" in str(each) for each in (await shop.library()).check())


@pytest.mark.parametrize(
    ("sale", "sofa"),
    [
        ("---\n# Sale\n\n20% off the Oak Chair, Oak Table and Oak Bench.", 900),
        ("---\n# Sale\n\n20% off everything except the Linen Sofa, until Sunday.", 900),
        ("---\n# Sale\n\n20% off everything.\n\n## Terms\n\nWhile it lasts.", 720),
        ("products: everything\n---\n# Sale\n\n20% off, even on the Bunk Bed.", 720),
    ],
)
async def test_a_plain_sale_changes_the_prices(shop_with, sale, sofa):
    shop = shop_with({"products.csv": ROOMS, "sale.md": f"---\npercent_off: 20\n{sale}"})
    assert "$320.00" in await shop.quote("How much is the Oak Table?")
    assert f"${sofa}.00" in await shop.quote("How much is the Linen Sofa?")
