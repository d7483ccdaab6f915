from datetime import UTC, datetime

import pytest

from kb.errors import KnowledgeError
from kb.reading.documents import read_document

WOO = """\
ID,Type,SKU,Name,Published,Visibility in catalog,Short description,Description,In stock?,Stock,\
Sale price,Regular price,Categories,Parent,Attribute 1 value(s),Date sale price ends
1,simple,MUG,Moss Mug,1,visible,A green mug.,Stoneware.\\nIt holds a pint.,1,,15,20,Home > Cups,,,
2,"simple, virtual",JUG,Slate Jug,1,visible,,A jug.,0,,,30,Kitchen,,,
4,variation,APR-S,Field Apron - Small,1,visible,,,1,,,40,,APR,,
3,variable,APR,Field Apron,1,visible,,It is waxed linen.,1,,,,Textiles,,"Small, Large",
5,variation,,Field Apron - L,1,visible,,,backorder,,33,44,,id:3,Large,2026-06-01 23:59:59
6,variation,,Field Apron - XL,0,visible,,,1,,,48,,id:3,XL,
7,simple,NEW,Clay Bowl,-1,visible,,A bowl.,1,,,18,Kitchen,,,
8,simple,VIP,Staff Bowl,1,hidden,,A bowl.,1,,,1,Kitchen,,,
"""


def read(text):
    return read_document("sheet.csv", text.encode(), "USD")


def offers(document):
    return {x.name: [(v.label, v.price, v.in_stock) for v in x.variants] for x in document.listings}


def answers(document):
    return {s.headings[0]: " ".join(x.text for x in s.lines) for s in document.sections}


def test_woocommerces_export_loads_as_it_is():
    document = read(WOO)
    assert offers(document) == {
        "Moss Mug": [("", 1500, True)],
        "Slate Jug": [("", 3000, False)],
        "Field Apron": [("Small", 4000, True), ("Large", 3300, None)],
    }
    assert answers(document)["Moss Mug"] == "A green mug. Stoneware. It holds a pint."
    assert answers(document)["Field Apron"] == "It is waxed linen."
    assert [listing.type for listing in document.listings] == ["Cups", "Kitchen", "Textiles"]


async def test_a_scheduled_sale_price_ends_on_its_day(shop_with):
    shop = shop_with({"products.csv": WOO})
    assert "$33.00" in await shop.quote("How much is the field apron?")
    shop.now = datetime(2026, 6, 2, 12, tzinfo=UTC)
    quote = await shop.quote("How much is the field apron?")
    assert "$44.00" in quote and "$33.00" not in quote


async def test_a_promotion_is_not_taken_off_a_price_that_holds_it(shop_with):
    sale = "---\npercent_off: 25\nproducts: [Moss Mug]\n---\nA quarter off."
    shop = shop_with({"products.csv": WOO, "sale.md": sale})
    assert "$15.00" in await shop.quote("How much is the moss mug?")


@pytest.mark.parametrize(
    "last", ["Total,,30", ",Grand total:,30", ",,30", "TOTALS,2 products,=SUM(C2:C3)", "Sum,,30"]
)
@pytest.mark.parametrize("first", ["Handle", "SKU"])
def test_a_totals_row_is_no_product(first, last):
    document = read(f"{first},Title,Price\na,Total Wash,10\nb,Mug,20\n{last}\n")
    assert offers(document) == {"Total Wash": [("", 1000, None)], "Mug": [("", 2000, None)]}


@pytest.mark.parametrize("header", ["Question,Answer", "Title,Comment", "name,body_text", "Q,A"])
def test_a_sheet_of_questions_is_an_faq(header):
    document = read(f'{header}\nGift wrap,"<p>It costs <b>$3</b>.</p>"\nDo you ship?,Yes\n')
    assert answers(document) == {"Gift wrap": "It costs $3.", "Do you ship?": "Yes"}
    assert (document.kind, document.listings) == ("faq", ())


def test_macros_lose_their_greetings_and_keep_what_is_private():
    document = read(
        "Title,Body,Active,Internal\n"
        'Shipping::Canada,"Hi {{first_name}},\n\nIt takes 8 days.\n\nBest,\n{{agent}}",true,\n'
        'Refund sent,"We refunded {{order.total}}. It takes 5 days.",true,\n'
        "Old rates,It is $2.,false,\n"
        "Angry customers,Offer STAFF50.,true,yes\n"
    )
    assert answers(document) == {"Shipping: Canada": "It takes 8 days."}


@pytest.mark.parametrize("header", ["Subject,Body,Requester", "Name,Message,Day", "Q,A,Email"])
def test_a_sheet_of_customers_messages_is_refused(header):
    with pytest.raises(KnowledgeError, match="no customers"):
        read(f"{header}\nJo,I live at 4 Elm Road.,x\n")


def test_a_sheet_whose_names_are_all_missing_is_refused():
    with pytest.raises(KnowledgeError, match="no row with both a Title and a Price"):
        read_document("products.csv", b"Name,SKU,Price\n,M-1,8.00\n", "USD")
