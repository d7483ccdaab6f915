"""Pages as owners write them, and questions as customers put them."""

import pytest

PLANTS = """# Our catalogue

## Monstera Deliciosa — $35
Water once a week.

## Calathea Orbifolia — $28 (sold out)
Striped leaves.

## Terracotta Pot
* 12 cm: $7
* 24 cm: $19 - out of stock

## Plant Food
$9 for 500 ml. Made from seaweed. Dilute 5 ml in a litre of water.

## Beeswax Candles — $8
Unscented.

## Havn Lantern
Price: $60

Charges over USB-C in 4 hours.
"""
HELP = """Q: How long will my plants take to get here?
A: Two to four working days.

WORKSHOPS
We run a terrarium workshop on the first Saturday of each month. Tickets are $45 each.

NEW ZEALAND
Postage is $24.95.

PRIVACY
We use your email address only to send order updates.

BUYING
We take Visa and Amex.
"""
FILES = {
    "catalogue.md": PLANTS,
    "help.txt": HELP,
    "gift-wrapping.md": "# Gift wrapping\n\nWe offer gift wrapping for $3 an order.",
    "returns-policy.md": "# Returns\n\nYou have 14 days from delivery to return pots.",
    "cream.md": "# Curl Cream\n\nPrice: $24\n\n## Hair types\nWavy, curly and coily (2A-4C).\n\n"
    "## Directions\nScrunch into damp hair. On wavy hair use half as much.",
    "mask.md": "# Repair Mask\n\nPrice: $32\n\nA deep treatment for dry, damaged hair.",
    "harness.md": "# Dog Harness\n\nPrice: $54\n\n## Sizing\n- S: 40-55 cm\n- M: 55-70 cm",
    "export.csv": "Handle,Title,Type,Variant Price\na,Classic,Beanies,24\nb,Classic,Goggles,40\n",
}
DESK = {"desk.md": "# Oak Desk\n\nA solid oak desk, yours for only $200. It has two drawers."}
SALE = "---\nvalid_until: 2026-07-04\npercent_off: 50\n---\n# Summer sale\nEverything is reduced!"


@pytest.mark.parametrize(
    ("question", "focus", "fact"),
    [
        ("Do you offer gift wrapping?", "", "$3 an order"),
        ("how much is the terrarium workshop", "", "$45"),
        ("how much is a monstera", "", "$35.00"),
        ("is the calathea available", "", "out of stock"),
        ("how much are the candles", "", "Candles cost $8.00"),
        ("how do I use the plant food", "", "Dilute"),
        ("how long does shipping take", "", "Two to four"),
        ("how much is postage to NZ", "", "$24.95"),
        ("What payment methods do you take?", "", "Visa"),
        ("why do you need my email?", "", "order updates"),
        ("do you sell goggles?", "", "Classic costs $40.00"),
        ("and the 12 cm?", "Terracotta Pot", "costs $7.00 for 12 cm."),
        ("is the 24 cm one available?", "Terracotta Pot", "is out of stock in 24 cm"),
        ("how much is the big one?", "Terracotta Pot", "$19.00 for 24 cm"),
        ("what sizes do you have?", "Dog Harness", "55-70 cm"),
        ("What about wavy hair, can I use it for that?", "Curl Cream", "Wavy, curly"),
    ],
)
async def test_what_the_pages_say_is_answered_or_offered(shop_with, question, focus, fact):
    assert fact in await shop_with(FILES).reach(question, focus)


@pytest.mark.parametrize(
    ("question", "focus", "wrong"),
    [
        ("what do you have under $8?", "", "wrapping"),
        ("how do you charge it", "Havn Lantern", "$60"),
        ("is it safe for color-treated hair?", "Repair Mask", "treatment"),
        ("is the plant food made in New Zealand", "", "Postage"),
    ],
)
async def test_a_shared_word_is_not_taken_for_an_answer(shop_with, question, focus, wrong):
    assert wrong not in await shop_with(FILES).quote(question, focus)


async def test_a_page_on_several_products_is_reached_by_any_of_their_names(shop_with):
    page = (
        "# The collection\n\nThe Reed Brooch is cast in bronze, and costs $60.\n\n"
        "The Moss Locket is $80, and opens to hold two photographs.\n\n"
        "The Quay Bangle is $140 and bends gently to fit any wrist."
    )
    shop = shop_with({"collection.md": page, "shipping.md": "# Shipping\n\nIt takes two days."})
    found = await shop.find("is the bangle adjustable")
    assert any("any wrist" in passage.text for passage in found.passages)
    assert "two photographs" in await shop.reach("how many pictures go in the locket")


@pytest.mark.parametrize("question", ["is the desk solid oak?", "tell me about the desk"])
async def test_a_sale_comes_before_a_price_in_prose(shop_with, question):
    quote = await shop_with(DESK | {"sale.md": SALE}).quote(question)
    assert quote.startswith("The Oak Desk is on sale through 4 July 2026 at $100.00")


@pytest.mark.parametrize("question", ["Any offers on at the moment?", "when does the sale end"])
async def test_a_sale_is_told_with_its_end_and_only_while_it_lasts(shop_with, question):
    shop = shop_with(DESK | {"sale.md": SALE})
    assert (
        await shop.quote(question) == "Everything is reduced! The offer runs through 4 July 2026."
    )
    shop.now = shop.now.replace(month=8)
    assert await shop.quote(question) == ""


STATIONERY = {
    "range.md": "## Fountain Pen: $68\nBrass.\n## Scout Rollerball: $22\nA good first pen.\n"
    "## Blue Ink: $14\nSafe for all pens.\n## Atlas Notebook: $26\nInk will not bleed through."
}


async def test_a_word_from_its_own_page_keeps_a_product_in_focus(shop_with):
    quote = await shop_with(STATIONERY).quote("does ink bleed through", "Atlas Notebook")
    assert quote == "Ink will not bleed through."


async def test_a_list_of_products_needs_no_brackets(shop_with):
    sale = "---\npercent_off: 50\nproducts: Curl Cream, Repair Mask\n---\nHalf price."
    assert "$16.00" in await shop_with(FILES | {"sale.md": sale}).quote("how much is the mask")


async def test_a_recall_is_known_by_its_words_and_shown_with_its_warning(shop_with):
    notice = "# Important\n\nDate: 1 May\n\nWe are recalling the Oak Desk. It tips. Stop using it."
    (recall,) = (await shop_with(DESK | {"a.md": notice}).find("how much is the desk")).recalls
    assert recall.text == "We are recalling the Oak Desk. It tips. Stop using it."


@pytest.mark.parametrize(
    ("body", "price"),
    [
        ("45 litres, $110, in moss or rust.", "$110"),
        ("| Price | Weight |\n|---|---|\n| $64 | 900 grams |", "$64"),
        ("## Fabric\nWaxed canvas with leather straps. $32.", "$32"),
        ("- 6-9 years: $59\n- 10-14 years: $64", "$64.00 for 10-14 years"),
    ],
)
async def test_a_detail_before_the_price_is_not_the_products_name(shop_with, body, price):
    shop = shop_with({"products/drover.md": f"# Drover Rucksack\n\n{body}\n"})
    found = await shop.find("how much is the drover rucksack")
    assert price in found.quote
    assert found.focus == ("Drover Rucksack",)


async def test_a_rule_that_many_pages_repeat_is_still_quoted(shop_with):
    rule = "You can return unworn items within 21 days of delivery."
    pages = ("returns", "terms", "help", "about", "buying", "guide", "promise", "contact")
    shop = shop_with({f"{page}.md": f"# {page.title()}\n\n{rule}\n" for page in pages})
    assert (await shop.quote("How long do I have to return something?")).count(rule) == 1


CINEMA = {
    "products.csv": "name,price,description,options,stock\n"
    'Usher Pocket Torch,"$1,200",Brass body weighing 90 grams,teal; mustard,in stock\n'
    "Matinee Popcorn Tub,$6,Holds two litres,,sold out\n"
    "Shipping Crate Seat,$75,Made of pine,,back in May\n",
    "delivery.md": "# Shipping\n\nEvery parcel travels for a flat $5.",
}


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("usher price", "costs $1,200.00"),
        ("matinee available?", "out of stock"),
        ("usher colours", "teal; mustard"),
        ("how much is shipping", "flat $5"),
        ("when is the seat back", "back in May"),
    ],
)
async def test_one_word_may_name_a_product_of_a_plain_list(shop_with, reranker, question, fact):
    assert fact in await shop_with(CINEMA, reranker=reranker).quote(question)


@pytest.mark.parametrize("question", ["do you sell pocket knives", "how much is pocket money"])
async def test_a_word_of_a_name_is_not_always_the_product(shop_with, reranker, question):
    assert not await shop_with(CINEMA, reranker=reranker).quote(question)


@pytest.mark.parametrize(
    "body",
    [
        "- Alder Red, $16. Aged in French oak.\n- Birch White, $12. Crisp, aged in steel.",
        "| Product | Price | Details |\n|---|---|---|\n| Alder Red | $16 | Aged in French oak |\n"
        "| Birch White | $12 | Crisp, aged in steel |",
    ],
)
async def test_each_line_of_a_list_describes_only_its_own_product(shop_with, body):
    quote = await shop_with({"list.md": f"# Our range\n\n{body}"}).quote("is the alder red aged")
    assert "French oak" in quote
    assert "steel" not in quote


async def test_the_word_of_a_tables_heading_picks_no_row(shop_with):
    rates = "# Shipping\n\n| To | Cost |\n|---|---|\n| Germany | €9 |\n| Sofas | No free shipping |"
    assert "€9" in await shop_with({"shipping.md": rates}).quote("How much is shipping to Germany?")


async def test_an_address_is_found_without_the_word(shop_with):
    about = {"about.md": "# Our story\n\nWe began in 1990. Write to hello@alder.example any time."}
    assert "hello@alder.example" in await shop_with(about).reach("whats your email")
