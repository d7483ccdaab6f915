import pytest

SHIPPING = "## How long does shipping take?\n\nParcels arrive in 3 to 5 working days.\n"
GOODS = ("Alder Stool", "Birch Shelf", "Cedar Chest", "Damson Bowl", "Elm Bench")


def product_pages(text, names=GOODS):
    return {f"products/{name}.md": f"# {name}\n\nPrice: $20\n\n{text}" for name in names}


async def test_an_faq_that_product_pages_repeat_is_quoted_once(shop_with):
    shop = shop_with(product_pages(SHIPPING) | {"faq.md": f"# FAQ\n\n{SHIPPING}"})
    found = await shop.find("How long does shipping take?")
    assert (found.quote, found.sources) == ("Parcels arrive in 3 to 5 working days.", ("faq.md",))
    assert "3 to 5" in await shop.quote("How long does shipping take for the Elm Bench?")


async def test_a_policy_that_stands_only_on_every_products_page_answers(shop_with):
    quote = await shop_with(product_pages(SHIPPING)).quote("How long does shipping take?")
    assert quote.count("3 to 5") == 1


async def test_what_some_products_share_is_not_said_of_only_one(shop_with):
    pages = product_pages("Keep it dry.") | product_pages("It can stay outdoors.", GOODS[:2])
    assert await shop_with(pages).quote("What can stay outdoors?") == ""


@pytest.mark.parametrize(
    ("opening", "goes_on"),
    [("We want you to love what you buy.", True), ("Return anything within 60 days.", False)],
)
async def test_an_intro_brings_its_first_subsection(shop_with, opening, goes_on):
    page = (
        f"# Help\n\n## Return policy\n\n{opening}\n\n### Timing\n\nYou have a month from delivery."
        "\n\n### Gifts\n\nThe giver is not told."
    )
    quote = await shop_with({"help.md": page}).quote("What is your return policy?")
    assert opening in quote and "giver" not in quote
    assert quote.count("Timing: You have a month") == goes_on


async def test_a_lists_lead_in_is_said_once(shop_with):
    items = (
        "Bottles that have been opened or whose seal has been broken in any way. Sorry.",
        "Anything that was engraved or made to measure at your own request.",
    )
    other = "Goods that reached you broken, if you send us a photo of the parcel."
    page = "# Returns\n\nWe cannot take back:\n\n- {}\n- {}\n\nWe always take back:\n\n- {}"
    shop = shop_with({"returns.md": page.format(*items, other)})
    assert await shop.reach("Which things can you not take back as returns?") == (
        f"We cannot take back: {items[0]} {items[1]} We always take back: {other}"
    )


@pytest.mark.parametrize("reranked", [False, True])
async def test_a_section_on_another_subject_does_not_ride_beside_the_right_one(
    shop_with, request, reranked
):
    files = {
        "shipping.md": "# Shipping policy\n\nWe bake to order and send all deliveries on Mondays, "
        "so they arrive the next day.",
        "refunds.md": "# Refund policy\n\n## Refunds\n\nIf anything is wrong, write within a day "
        "of receiving your delivery. You are refunded within 10 business days. It can take some "
        "time for your bank to post the refund.",
    }
    shop = shop_with(files, reranker=request.getfixturevalue("reranker") if reranked else None)
    assert "refund" not in await shop.quote("How long does delivery take?")
    assert "next day" in await shop.reach("How long does delivery take?")


@pytest.mark.parametrize("title", ["A few words from us", "Notes From The Old Mill"])
async def test_a_page_with_a_chatty_title_is_no_product(shop_with, title):
    page = f"# {title}\n\n## Warranty\n\nAll our furniture has a five-year warranty."
    shop = shop_with(product_pages("Made of oak.") | {"notes.md": page})
    assert "five-year" in await shop.reach("Does the Elm Bench have a warranty?")


async def test_the_page_of_a_named_product_is_not_crowded_out_of_the_buttons(shop_with):
    topics = "Postage", "Tax", "Assembly", "Storage"
    rates = "".join(f"## {each} rate\n\nThe rate for {each.lower()} varies.\n\n" for each in topics)
    shop = shop_with(product_pages("Made of oak.") | {"faq.md": f"# FAQ\n\n{rates}"})
    found = await shop.find("rate of the elm bench")
    assert "Elm Bench" in [offer.title for offer in found.offers or found.instead]
