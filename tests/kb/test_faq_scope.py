"""How far a taught FAQ reaches: across its subject, or to its one case alone."""

import json

import pytest

from tests.kb.shops import sample_files


def faq(title, answer, *phrasings):
    return f"---\nalso_asked: {json.dumps(phrasings)}\n---\n# {title}\n\n{answer}\n"


def service(title, phrasings):
    return faq(title, f"See our page on {title.lower()}.", *phrasings.split(", "))


SERVICES = {
    "tracking.md": service(
        "Tracking", "Track my order, Order status, Where is my parcel, Has it shipped, Late order"
    ),
    "contact.md": service(
        "Contact", "Call me back, Talk to an agent, Phone number, Customer service, Live chat"
    ),
    "repairs.md": service(
        "Repairs", "Book a repair, It is broken, Not working, Service request, Send a technician"
    ),
    "finance.md": service(
        "Finance", "Instalments, Pay monthly, Buy now pay later, Interest free, Payment plan"
    ),
    "offers.md": service("Offers", "Discounts, Any sale on, Coupon code, Current deals, Promo"),
    "shops.md": service("Shops", "Showroom, Store near me, Can I visit, Address, Outlets"),
}


@pytest.mark.parametrize(
    ("message", "source"),
    [
        ("my package still hasnt turned up", "tracking.md"),
        ("i dont want a bot, get me somebody", "contact.md"),
        ("can i spread it over 6 months", "finance.md"),
        ("is there any branch in my town", "shops.md"),
    ],
)
async def test_a_broad_faq_answers_its_subject_in_words_it_was_not_taught(
    shop_with, message, source
):
    assert (await shop_with(SERVICES).find(message)).sources == (source,)


@pytest.mark.parametrize(
    "message", ["any job vacancy in your store", "worst company", "I need a tax invoice", "hold on"]
)
async def test_a_usual_subject_that_the_shop_did_not_teach_gets_no_answer(shop_with, message):
    assert not (await shop_with(SERVICES).find(message)).answerable


CASES = {
    "paypal": (
        ("Do you accept PayPal?", "PayPal"),
        ("can I pay with paypal", "is paypal ok", "paypal checkout"),
        ("i only have paypal", "do u take pay pal"),
        ("do you accept bitcoin", "can I pay with amex", "is apple pay ok"),
    ),
    "canada": (
        ("Do you ship to Canada?", "Shipping to Canada"),
        ("delivery to Canada", "can you send to Toronto", "I live in Canada can I order"),
        ("shipping to canada possible?",),
        ("do you ship to Australia", "can you send to Berlin", "I live in Japan can I order"),
    ),
    "nuts": (
        ("Are your products nut free?", "Nut allergy"),
        ("nut allergy", "do they contain nuts", "any almond or peanut in it"),
        ("are there nuts in these",),
        ("are your products gluten free", "do they contain soy", "I have a latex allergy"),
    ),
    "saturdays": (
        ("Do you deliver on Saturdays?", "Saturday delivery"),
        ("saturday delivery", "can it come on saturday"),
        ("need it delivered saturday",),
        ("do you deliver on sundays", "can it come on christmas day"),
    ),
}


@pytest.mark.parametrize("others", [{}, SERVICES], ids=["alone", "among others"])
@pytest.mark.parametrize("answer", ["Yes, always.", "That suits us well."])
@pytest.mark.parametrize("case", CASES)
async def test_a_narrow_faq_answers_for_its_own_case_only(shop_with, case, answer, others):
    titles, phrasings, same, siblings = CASES[case]
    for title in titles:
        shop = shop_with(others | {"case.md": faq(title, answer, *phrasings)})
        reached = [q for q in same + siblings if "case.md" in (await shop.find(q)).sources]
        assert reached == list(same), title


async def test_a_yes_keeps_to_its_case_however_many_phrasings_it_has(shop_with):
    phrasings = [f"{start} paypal" for start in ("pay by", "use", "take", "accept", "with", "via")]
    shop = shop_with(SERVICES | {"case.md": faq("PayPal", "Yes, we do.", *phrasings, "paypal")})
    assert await shop.quote("do you accept bitcoin") == ""
    assert await shop.quote("do you accept paypal") == "Yes, we do."


async def test_the_page_of_the_product_under_discussion_comes_before_a_general_faq(shop_with):
    general = service("Ingredients", "Ingredients, What is in it, Ingredient list, What's inside")
    shop = shop_with(sample_files() | {"general.md": general})
    found = await shop.find("what ingredients does it have?", "Define Curl Cream")
    assert "shea butter" in found.quote
