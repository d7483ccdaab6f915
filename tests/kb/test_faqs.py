import pytest

FILES = {
    "instalments.md": """---
also_asked: [can I pay monthly, do you do finance, buy now pay later, split the cost, EMI options]
---
# Instalments

Orders of $300 or more can be spread over six months.
""",
    "showroom.md": """---
also_asked: [where can I try one, is there a shop near me, can I visit, see it myself, any stores]
---
# Showroom

We are at 4 Mill Lane, Leeds.
""",
    "help.txt": """DELIVERY

Parcels usually arrive in two to three working
days. We only deliver within the UK.

Q: Do you take Visa cards?
A: Yes.

CONTACT

Ring 0117 496 0123 on weekdays.
""",
}


@pytest.mark.parametrize(
    ("question", "source"),
    [
        ("is finanse possible, paying monthly?", "instalments.md"),
        ("a store I can visit", "showroom.md"),
    ],
)
async def test_also_asked_teaches_a_question_in_other_words(shop_with, question, source):
    found = await shop_with(FILES).find(question)
    assert (found.sources, found.taught) == ((source,), True)
    assert found.passages[0].text == found.quote


async def test_what_no_phrasing_resembles_is_not_answered(shop_with):
    assert not (await shop_with(FILES).find("are you hiring drivers?")).answerable


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("how long does delivery take", "two to three working days"),
        ("do you ship to France?", "only deliver within the UK"),
        ("what's your phone number", "0117 496 0123"),
    ],
)
async def test_a_plain_text_file_answers(shop_with, question, fact):
    assert fact in await shop_with(FILES).quote(question)


async def test_a_limit_is_not_taken_for_a_price(shop_with):
    shop = shop_with({"faq.md": "## Can I pay on delivery?\n\nYes, on orders up to $300."})
    assert await shop.quote("how much is delivery") == ""


async def test_a_bare_yes_is_given_only_to_the_question_that_it_answers(shop_with):
    shop = shop_with(FILES)
    assert await shop.quote("Do you take Visa cards?") == "Yes."
    assert await shop.quote("Do you take prepaid Visa cards?") in (
        "",
        "On “Do you take Visa cards?”: Yes.",
    )
