"""Kinds of question that invite a wrong quote, and what is shown when the search is unsure."""

import itertools
import re
from datetime import UTC, datetime

import pytest

from kb.findings import Passage
from tests.kb.shops import SAMPLE, reach, sample_files

CREAM, MASK = "Define Curl Cream", "Weekly Repair Mask"


@pytest.mark.parametrize("form", ["{}", "btw {}", "{} lol", "Hi! Quick one before I buy. {}?"])
@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("do i qualify for free shipping", "over $50"),
        ("what is your return policy", "30 days"),
        ("I'm thinking of purchasing something and wanted to know your return policy", "30 days"),
        ("how much is the comb", "$12.00"),
    ],
)
async def test_stray_words_do_not_lose_the_answer(sample_library, form, question, fact):
    assert fact in (await sample_library.find(form.format(question))).quote


@pytest.mark.parametrize(
    ("question", "opposite"),
    [
        ("which products are nut free", "Mask"),
        ("anything without almond oil?", "Mask"),
        ("what do you have with no gluten", "Mousse"),
        ("something that doesn't contain sulfates", "Clarifying"),
        ("I'm allergic to nuts, what can I use?", "Mask"),
        ("I have a nut allergy. What is good for bleached and heat-damaged hair?", "Mask"),
        ("anything unscented", "smells"),
    ],
)
async def test_what_is_to_be_avoided_is_neither_quoted_nor_offered(
    sample_library, question, opposite
):
    assert opposite not in await reach(sample_library, question)


async def test_a_product_that_says_so_itself_is_reached(sample_library):
    assert "unscented" in await reach(sample_library, "anything unscented")


@pytest.mark.parametrize("safe", ["safe", "not safe"])
async def test_which_of_two_suits_gets_the_own_words_of_both(sample_library, safe):
    found = await sample_library.find(f"which shampoo is {safe} for colored hair")
    assert "Clarifying Shampoo is not recommended" in found.quote
    assert "Hydrate Shampoo is safe" in found.quote


@pytest.mark.parametrize("case", ["kids", "pregnant women", "my dog", "eczema"])
async def test_safe_for_one_thing_is_not_quoted_for_another(sample_library, case):
    assert not (await sample_library.find(f"is the mask safe for {case}?")).answerable


async def test_a_wish_with_a_budget_is_offered_sections_within_it(sample_library):
    found = await sample_library.find("what do you have under $20 for dry hair?")
    named = {offer.title.partition(" › ")[0] for offer in found.offers}
    assert named == {"Hydrate Shampoo", "Silk Conditioner"}


@pytest.mark.parametrize("state", ["texas", "Ohio", "california", "new york"])
async def test_a_state_gets_the_rule_for_home(sample_library, state):
    assert "all 50" in await reach(sample_library, f"do you ship to {state}")


@pytest.mark.parametrize(
    ("question", "sources"),
    [
        ("is the conditioner a leave in", {"products/silk-conditioner.md"}),
        ("is the comb plastic", {"products/wide-tooth-comb.md"}),
        ("is the mask recalled", set()),
        ("test", set()),
        ("online", set()),
        ("use the card on file", set()),
        ("can I get it engraved", set()),
        ("I would like to apply for the job vacancy", set()),
    ],
)
async def test_a_shared_word_is_no_answer(sample_library, question, sources):
    assert set((await sample_library.find(question)).sources) <= sources


async def test_returning_sale_items_gets_the_rule_and_not_the_postage(sample_library):
    assert "return shipping" not in (await sample_library.find("can i return sale items")).quote


@pytest.mark.parametrize(
    "text",
    [
        "my serum dropper cracked",
        "the scalp stuff, the soothe serum, stings",
        "is batch SS-2291 recalled?",
        "my bottle says ss2291",
        "it has SS 2291 underneath",
    ],
)
async def test_a_recall_comes_up_with_a_loose_name_or_its_batch(sample_library, text):
    for recalls in (sample_library.recalls_in(text), (await sample_library.find(text)).recalls):
        assert [recall.source for recall in recalls] == ["recall-scalp-soothe-serum.md"]


@pytest.mark.parametrize("text", ["my comb cracked", "where is order LLM-2291", "batch SS-2290"])
def test_no_recall_comes_up_with_another_product_or_code(sample_library, text):
    assert sample_library.recalls_in(text) == ()


async def test_a_recall_comes_up_with_a_product_that_is_no_longer_listed(shop_with):
    notice = "---\nproducts: [Gale Hood]\n---\n# Recall\n\nLot 40417 can tear. Stop using it."
    library = await shop_with({"recall.md": notice}).library()
    assert library.recalls_in("I own a gale hood") and library.recalls_in("mine is 40417")


async def test_an_offer_outlives_a_restart_but_not_its_section(shop_with):
    shop = shop_with(sample_files())
    offer, *_ = (await shop.find("my package never came")).offers
    shop.restart()
    found = (await shop.library()).section(offer.id)
    assert "replacement" in found.quote and found.sources == ("shipping-policy.md",)
    (shop.docs / "shipping-policy.md").unlink()
    assert not (await shop.library()).section(offer.id).answerable


async def test_an_offer_fits_a_button(shop_with):
    page = f"# Care\n\n## {'Looking after oiled oak and walnut ' * 5}\n\nWipe it with a dry cloth."
    (offer,) = (await shop_with({"care.md": page}).find("is oak heavy?")).offers
    assert len(offer.title) <= 75 and offer.title.startswith("Looking after")


async def test_a_model_gets_prices_and_recalls_first_and_then_whole_sections(sample_library):
    found = await sample_library.find("can I take the scalp serum to Mars?")
    card, recall, *sections = found.passages
    assert "$26.00" in card.text and "SS-2291" in recall.text
    assert len(sections) > 8 and all(each.text.endswith(".") for each in sections)
    assert sum(len(each.text) for each in found.passages) <= 4000


def test_the_catalogue_describes_the_range_and_finds_by_description(sample_library):
    (overview,) = sample_library.catalogue("")
    assert "Wide-Tooth Comb ($12.00)" in overview.text
    assert sample_library.catalogue("something for frizz")[0].title == CREAM


async def test_a_sale_reaches_the_model_however_a_knowledge_base_orders_its_passages(shop_with):
    class Service:
        async def retrieve(self, question, limit):
            return list(self.passages)

    files = sample_files() | {"sale.md": (SAMPLE / "summer-sale-2026.md").read_text()}
    shop = shop_with(files, retriever=(service := Service()))
    shop.now = datetime(2026, 6, 25, tzinfo=UTC)
    paths = "products/weekly-repair-mask.md", "faq.md", "shipping-policy.md", "sale.md"
    retrieved = [Passage(path, path, files[path] * 3, 0.5) for path in paths]
    for service.passages in itertools.permutations(retrieved):
        for question in ("how much is the mask?", "what does a deep treatment cost?"):
            cards = (await shop.find(question)).passages[:2]
            assert any(each.title == MASK and "at $16.00" in each.text for each in cards)


async def test_of_a_table_only_the_rows_that_fit_are_quoted_with_the_note_below(shop_with):
    rows = "|Canada|Express|$25|\n|Mexico|Express|$31|\n|Mexico|Standard|$14|"
    page = f"# Shipping rates\n\n|To|Service|Cost|\n|-|-|-|\n{rows}\n\nDuties are extra."
    quote = await shop_with({"rates.md": page}).quote("Express shipping to Mexico?")
    assert re.findall(r"\$\d+", quote) == ["$31"] and quote.endswith("Duties are extra.")


async def test_anywhere_in_the_country_is_not_abroad(shop_with):
    shop = shop_with({"delivery.md": "Delivery anywhere in the country takes 4 days."})
    assert await shop.quote("how long is delivery to Norway?") == ""
