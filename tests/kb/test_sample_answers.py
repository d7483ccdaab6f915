import pytest
from hypothesis import given
from hypothesis import strategies as st

CREAM = "Define Curl Cream"


async def test_a_thread_keeps_its_product_in_focus(sample_library):
    focus = ()
    for question, fact in [
        ("Is the curl cream safe for color-treated hair?", "safe for color-treated hair"),
        ("How much is the divine curl cream?", "$24"),
        ("How long does shipping take?", "3 to 5 business days"),
        ("What ingredients does it have?", "shea butter, flaxseed extract and glycerin"),
        ("What about wavy hair, can I use it for that?", "suits wavy"),
    ]:
        found = await sample_library.find(question, focus)
        focus = found.focus
        assert fact in found.quote
        assert any(fact in passage.text for passage in found.passages)
        assert (focus, len(found.quote) < 400) == ((CREAM,), True)
    assert found.sources == ("products/define-curl-cream.md",)


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("wat ingrediants are in the curl creme", "shea butter"),
        ("hw much is teh silk conditoner", "$19.00"),
        ("can I use the curl cream on dyed hair", "color-treated"),
        ("is the clarifying shampoo ok for colored hair", "not recommended"),
        ("how often should I use the mask", "once a week"),
        ("What's your return policy?", "30 days"),
        ("Can I return a gift card?", "final sale"),
        ("when will I get my refund", "5 to 10 business days"),
        ("How much is shipping?", "$5.95"),
        ("do you ship to Germany?", "only to Canada"),
        ("Which is cheaper, the curl cream or the repair mask?", "Curl Cream is $8.00 cheaper"),
        ("how much is the mask and is it safe for colored hair?", "$32.00. It is safe"),
        ("what is the cheapest shampoo", "Hydrate Shampoo ($18.00)"),
        ("Is the curl cream safe for dyed hair?", "The Define Curl Cream is safe for color"),
        ("Is the Define Curl Cream on sale?", "$24.00."),
        ("is the scalp serum ok?", "stop using it"),
        ("any recalls?", "SS-2291"),
        ("whats in the curl cream", "shea butter"),
        ("how much is the mask? do you ship to Canada", "$32.00. Outside the United States"),
        ("how much is the mask and is it flammable?", "$32.00."),
        ("anything under $5?", "The cheapest is"),
    ],
)
async def test_what_the_documents_say_is_answered(sample_library, question, fact):
    assert fact in (await sample_library.find(question)).quote


@pytest.mark.parametrize(
    "question",
    [
        "What is the capital of France?",
        "How much is a Tesla?",
        "How much is the beard oil?",
        "how much is the dry shampoo",
        "Do you sell hair dryers?",
        "Is the curl cream safe during pregnancy?",
        "Is the curl cream safe on keratin treated hair?",
        "Does the curl cream help with hair loss?",
        "Is the curl cream in stock?",
        "why do you need my email?",
    ],
)
@pytest.mark.parametrize("focus", [(), (CREAM,)])
async def test_what_they_do_not_say_is_not_guessed(sample_library, question, focus):
    found = await sample_library.find(question, focus)
    assert (found.answerable, found.quote, found.sources, found.choices) == (False, "", (), ())


async def test_two_products_that_fit_equally_are_offered_as_choices(sample_library):
    found = await sample_library.find("How much is the shampoo?")
    assert (found.answerable, found.choices) == (False, ("Clarifying Shampoo", "Hydrate Shampoo"))
    assert "$18" in (await sample_library.find("How much is the shampoo?", found.choices[1:])).quote


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("what is the shampoo made of?", "aloe vera"),
        ("which is cheaper, the shampoo or the mask?", "Hydrate Shampoo is $14.00 cheaper"),
    ],
)
async def test_a_choice_settles_the_question_that_raised_it(sample_library, question, fact):
    chosen = "Hydrate Shampoo"
    assert chosen in (await sample_library.find(question)).choices
    assert fact in (await sample_library.find(f"{question} ({chosen})", [chosen])).quote


@pytest.mark.parametrize(
    "question",
    ["how much is the serum", "anything for an itchy scalp?", "Is the scalp serum flammable?"],
)
async def test_a_recall_comes_with_every_mention_of_its_product(sample_library, question):
    (recall,) = (await sample_library.find(question)).recalls
    assert "SS-2291" in recall.text


async def test_a_recall_is_known_for_order_lines_and_free_text(sample_library):
    assert "SS-2291" in sample_library.recall_for("Serum", "sss").text
    assert sample_library.recalls_in("Try the Scalp Soothe Serum.")
    assert sample_library.recall_for("Weekly Repair Mask", "WRM") is None
    assert (await sample_library.find("how much is the curl cream")).recalls == ()


async def test_suggestions_are_answerable_and_never_repeat(sample_library):
    asked, focus, sources = ["What ingredients are in the curl cream?"], (CREAM,), ()
    for _ in range(12):
        suggestions = sample_library.suggest(focus, sources, asked)
        assert 2 <= len(suggestions) <= 3
        for suggestion in reversed(suggestions):
            found = await sample_library.find(suggestion, focus)
            assert found.answerable and len(suggestion) <= 75
            assert suggestion not in asked and "ingredients" not in suggestion
        asked, focus, sources = [*asked, suggestions[0]], found.focus, found.sources
    assert CREAM in asked[1]


def test_a_comb_has_a_material_and_no_ingredients(sample_library):
    suggested = " ".join(sample_library.suggest(["Wide-Tooth Comb"], (), ()))
    assert "Comb made of" in suggested and "ingredients" not in suggested


async def test_what_the_last_answer_gave_is_not_suggested(sample_library):
    question = "Tell me about the curl cream"
    found = await sample_library.find(question)
    suggested = sample_library.suggest(found.focus, found.sources, [question], 9)
    assert "$24" in found.quote and "vanilla" in found.quote
    assert not [text for text in suggested if CREAM in text and ("much" in text or "smell" in text)]


async def test_a_question_about_one_product_hides_no_suggestion_for_the_next(sample_library):
    question = "And how much is that one?"
    await sample_library.find(question, [CREAM])
    suggested = sample_library.suggest(["Hydrate Shampoo"], (), [question])
    assert "How much is the Hydrate Shampoo?" in suggested


def test_the_catalogue_gives_a_model_the_facts(sample_library):
    (card,) = sample_library.catalogue("price", [CREAM])
    assert card.text == "The Define Curl Cream costs $24.00."


def test_the_sample_shop_has_nothing_to_report(sample_library):
    assert sample_library.check() == []
    assert sample_library.policy().returns["window_days"] == 30


PIECES = "how much is the it curl cream shampoo under $ 20 1.2.3 between and or cheaper ? , ½ ß"


@given(st.text(max_size=80) | st.lists(st.sampled_from(PIECES.split()), max_size=9).map(" ".join))
async def test_any_text_gets_consistent_findings(sample_library, text):
    found = await sample_library.find(text, [CREAM, "No Such Product"])
    assert found.answerable == bool(found.quote) == bool(found.sources)
    assert found.answerable + bool(found.choices) + bool(found.offers) <= 1
    assert all(sample_library.section(offer.id).answerable for offer in found.offers)
    scores = [passage.score for passage in found.passages]
    assert scores == sorted(scores, reverse=True)
    assert set(found.sources) <= {document.path for document in sample_library.documents}
